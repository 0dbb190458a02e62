"""These tests play the checker's part. The Go tests beside this folder run them on the joined file."""

import json
import os
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

Reply = dict[str, Any]

PYTHON = os.environ.get("KIT_PYTHON", sys.executable)
WRAPPER = """
import elect_kit

elect_kit.serve(
    lambda me, ids: elect_kit.script(f"program{{ids[-1]}}.py", me),
    leader=lambda module: getattr(module, "leader", None),
    address=lambda i: ({host}, 5000 + i),
    {options}
)
"""
PRELUDE = "import asyncio, itertools, queue, random, socket, sys, threading, time; me = int(sys.argv[1])\n"


class Refusal(Exception):
    """The kit has ended the check without a verdict."""


class Member:
    """A kit, which runs one program after another. The last of the ids says which."""

    def __init__(self, folder: Path, options: str = "", host: str = "'localhost'", wrapper: str = WRAPPER) -> None:
        self.folder, self.program, self.requests = folder, 100, 0
        (folder / "wrapper.py").write_text(wrapper.format(options=options, host=host))
        with open(folder / "stderr", "w") as stderr:
            command = [PYTHON, str(folder / "wrapper.py")]
            self.child = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, text=True, cwd=folder
            )

    def load(self, source: str, ending: str = "\nthreading.Event().wait()") -> "Member":
        self.program += 1
        (self.folder / f"program{self.program}.py").write_text(PRELUDE + textwrap.dedent(source).lstrip("\n") + ending)
        return self

    def ask(self, op: str, **fields: Any) -> Reply:
        assert self.child.stdin and self.child.stdout
        self.requests += 1  # no request is like an earlier one, so that each state is worked out anew
        print(json.dumps({"op": op, "number": self.requests, **fields}), file=self.child.stdin, flush=True)
        if line := self.child.stdout.readline():
            reply = dict(json.loads(line))
            if "refuses" in reply:
                raise Refusal(reply["refuses"])
            return reply
        raise EOFError(f"exit {self.child.wait()}: {(self.folder / 'stderr').read_text()}")

    def start(self, me: int = 1, **fields: Any) -> Reply:
        return self.ask("start", id=me, ids=[1, 2, self.program], **fields)

    def fire(self, reply: Reply) -> Reply:
        """Fires the shortest timer that a reply has set."""
        assert reply.get("set"), reply
        return self.ask("timeout", timer=min(reply["set"], key=reply["set"].get))

    def receive(self, sender: int, message: Reply) -> Reply:
        return self.ask("receive", message=message, **{"from": sender})

    def close(self) -> None:
        self.child.communicate()


@pytest.fixture(scope="module")
def member(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Member]:
    yield (member := Member(tmp_path_factory.mktemp("member")))
    member.close()


@pytest.fixture(scope="module")
def other(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Member]:
    yield (member := Member(tmp_path_factory.mktemp("other")))
    member.close()
