"""Plays each row of kit/testdata/sockets.txt on real sockets and in the kit."""

import ast
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pytest
from conftest import PYTHON, Member, Reply

# What a process does for each verb.
VERBS = """
import errno, os, socket, sys
listener = connection = None
def act(verb, text, here, there):
    global listener, connection
    if verb == "listen":
        s = socket.socket(); s.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, int(text != "noreuse"))
        s.bind(here); s.listen(); s.settimeout(0.05); listener = s
    elif verb == "udp": connection = socket.socket(type=socket.SOCK_DGRAM); connection.bind(here)
    elif verb == "unlisten": listener.close()
    elif verb == "connect": connection = socket.create_connection(there)
    elif verb == "aim": connection.connect(there)
    elif verb == "accept": connection = listener.accept()[0]
    elif verb == "write": connection.sendall(text.encode())
    elif verb == "sendto": connection.sendto(text.encode(), there)
    elif verb == "read": connection.settimeout(0.05); return connection.recv(int(text or 99)).decode() or "eof"
    elif verb == "shutdown": connection.shutdown(socket.SHUT_WR)
    elif verb == "close": connection.close()
    elif verb == "exit": os._exit(0)
    else: raise ValueError(verb)
    return "ok"
def do(verb, text, mine, other):
    try: return act(verb, text, ("127.0.0.1", mine), ("127.0.0.1", other))
    except TimeoutError: return "timeout"
    except OSError as error: return errno.errorcode[error.errno].replace("EBADF", "closed")
"""


class Step(NamedTuple):
    who: int
    verb: str
    text: str
    results: list[str]


def read_table() -> dict[str, list[Step]]:
    rows = {}
    for row in (Path(__file__).parents[2] / "testdata/sockets.txt").read_text().split("\n== ")[1:]:
        name, *lines = [line for line in row.splitlines() if line.strip() and not line.startswith("#")]
        if "only go" not in lines:
            rows[name] = [parse(line) for line in lines if line != "only python"]
    return rows


def parse(line: str) -> Step:
    action, _, results = line.partition(" -> ")
    who, verb, *text = action.split()
    return Step("ab".index(who) + 1, verb, " ".join(text), (results or "ok").split("|"))


ROWS = read_table()


class RealProcesses:
    def __init__(self) -> None:
        self.children = {who: self.start() for who in (1, 2)}
        with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
            self.ports = {1: a.getsockname()[1], 2: b.getsockname()[1]}

    def start(self) -> subprocess.Popen[str]:
        command = [PYTHON, "-IS", "-c", VERBS + "for line in sys.stdin: print(do(*eval(line)), flush=True)"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def play(self, step: Step) -> str:
        time.sleep(0.002)
        child = self.children[step.who]
        assert child.stdin and child.stdout
        result = ""
        if step.verb == "restart":
            self.children[step.who] = self.start()
        elif step.verb == "kill":
            child.kill()
        else:
            print((step.verb, step.text, self.ports[step.who], self.ports[3 - step.who]), file=child.stdin, flush=True)
            result = child.stdout.readline().strip()
        if step.verb in ("kill", "exit"):
            child.wait()
        return result or "ok"


@pytest.fixture
def real() -> Iterator[RealProcesses]:
    yield (processes := RealProcesses())
    for child in processes.children.values():
        child.kill()
        child.wait()


@pytest.mark.skipif(sys.platform != "linux", reason="the table is Linux's")
@pytest.mark.parametrize("name", ROWS)
def test_real_sockets(real: RealProcesses, name: str) -> None:
    for step in ROWS[name]:
        assert real.play(step) in step.results, step


class KitProcesses:
    """The test is the network between two kits, and asks for each step by a call from a third member."""

    def __init__(self, a: Member, b: Member) -> None:
        a.program = b.program = max(a.program, b.program)
        self.members, self.caller = {1: a.load(VERBS), 2: b.load(VERBS)}, a.program
        self.last = {who: member.start(who) for who, member in self.members.items()}
        self.down: set[int] = set()
        self.flights: list[tuple[int, Reply, bool]] = []
        self.result = ""

    def take(self, who: int, reply: Reply) -> None:
        assert "error" not in reply, reply["error"]
        self.last[who] = reply
        for send in reply.get("send", []):
            if send["to"] == self.caller:
                self.result = ast.literal_eval(send["message"].get("result", "'ok'"))
            else:
                self.flights.append((who, send, reply.get("refusals", False)))

    def rest(self) -> None:
        while self.flights:
            who, send, refusable = self.flights.pop(0)
            if send["to"] not in self.down:
                self.take(send["to"], self.members[send["to"]].receive(who, send["message"]))
            elif refusable and who not in self.down:
                self.take(who, self.members[who].ask("undeliverable", to=send["to"], message=send["message"]))

    def play(self, step: Step, last_is_late: bool) -> str:
        late = [self.flights.pop()] if last_is_late else []
        self.rest()
        who, self.result = step.who, ""
        if step.verb == "kill":
            self.down.add(who)
            self.flights += [(who, send, False) for send in self.last[who].get("on_crash", [])]
        elif step.verb == "restart":
            self.down.remove(who)
            self.take(who, self.members[who].start(who, life=1, survived=self.last[who].get("survives", "")))
        else:
            call = {"kind": "do", "call": 1, "args": repr((step.verb, step.text, 5000 + who, 5003 - who))}
            self.take(who, reply := self.members[who].receive(self.caller, call))
            if not self.result:
                self.rest()
            if not self.result:
                self.take(who, self.members[who].fire(reply))
        self.flights += late
        return self.result or "ok"


@pytest.mark.parametrize("name", ROWS)
def test_the_kit(member: Member, other: Member, name: str) -> None:
    steps, runs = ROWS[name], []
    for late in (False, True):
        processes = KitProcesses(member, other)
        runs.append([processes.play(step, late and len(step.results) > 1) for step in steps])
    assert [set(results) for results in zip(*runs, strict=True)] == [set(step.results) for step in steps]
