"""The conversation with the checker, and the ways in from a debugger and from pytest."""

from __future__ import annotations

import functools
import gc
import hashlib
import inspect
import json
import os
import subprocess
import sys
import warnings
from collections.abc import Callable, Collection
from typing import Any, Literal, TypeVar

from .calls import Calls, adapt_http_server, adapt_socketserver, adapt_xmlrpc_client, adapt_xmlrpc_server
from .frames import KNOWN, UNKNOWN_PYTHON, Hidden
from .logs import adapt_log_handlers, install_logging, reset_logging
from .loops import adapt_asyncio
from .modules import Importer, advise_chaos, forget_modules, install_modules, new_main, run_module, undo_changes
from .network import Network
from .outside import Keyboard, adapt_sqlite, install_clock, install_random, install_system
from .process import Kit, Options, Process, exit_now, quoted, refuse, stack_of, user_frame
from .sockets import adapt_ssl, install_sockets
from .state import state_of, tidy_sets
from .threads import install_threads

T = TypeVar("T")
MOST_HISTORIES = 200_000
SHOWN = ("send", "leader", "set", "cancel", "ask", "among", "crash")  # of a reply, by --debug
ADAPTERS: dict[str, Callable[[Any], None]] = {
    "asyncio": adapt_asyncio,
    "http.server": adapt_http_server,
    "logging.handlers": adapt_log_handlers,
    "socketserver": adapt_socketserver,
    "sqlite3": adapt_sqlite,
    "ssl": adapt_ssl,
    "xmlrpc.client": adapt_xmlrpc_client,
    "xmlrpc.server": adapt_xmlrpc_server,
}


def serve(
    create: Callable[[int, list[int]], T],
    start: Callable[[T], object] | None = None,
    *,
    leader: Callable[[T], int | None],
    address: Callable[[int], tuple[str, int] | list[tuple[str, int]]] | None = None,
    ignore: Collection[str] = (),
    exceptions: Literal["fail", "crash", "ignore"] = "fail",
    seed: int | None = None,
    frozen_clock: bool = False,
    keepalive: float = 5,
) -> None:
    """Answers the checker. It is the last statement of a wrapper, which runs again for each process.

    create:        makes a member from its id and all the ids.
    start:         runs it. It may block for ever, or return a coroutine for asyncio.run.
    leader:        returns the id that it names, or None.
    address:       returns the host and port of a member, or a list of them, if the program uses sockets.
    ignore:        fields, variables, libraries and files that decide nothing, such as a log.
    exceptions:    one that escapes is a counterexample, or with "ignore" only ends its thread.
    seed:          makes random numbers come from this seed. Without one, the checker chooses them.
    frozen_clock:  stops the clock, for a program that reads it only for its log.
    keepalive:     has no effect, since a crash closes connections at once.
    """
    if exceptions not in ("fail", "crash", "ignore"):
        raise ValueError(f'exceptions is {exceptions!r}, and must be "fail", "crash" or "ignore"')
    ignored = frozenset([ignore] if isinstance(ignore, str) else ignore)
    Kit.options = Options(create, start, leader, address, ignored, exceptions, seed, frozen_clock)
    if Kit.serving:
        Kit.process.node = create(Kit.process.me, list(Kit.process.ids))
        assert Kit.process.task
        Kit.process.task.outermost = None  # only what `start` waits for counts
        if start and inspect.iscoroutine(started := start(Kit.process.node)):
            __import__("asyncio").run(run_for_ever(started))
        return
    wrapper = os.path.abspath(sys._getframe(1).f_globals["__file__"])
    if "--debug" in sys.argv:
        return debug(wrapper, *sys.argv[sys.argv.index("--debug") + 1 :])
    if sys.stdin.isatty():
        sys.exit(f"This answers the checker. Run: elect verify --timed -- python3 {' '.join(sys.argv)}")
    if os.environ.get("PYTHONHASHSEED") != "0":  # every instance must iterate over a set of strings in the same order
        os.environ["PYTHONHASHSEED"] = "0"
        command = [sys.executable, *sys.orig_argv[1:]]
        sys.exit(subprocess.call(command) if os.name == "nt" else os.execv(sys.executable, command))
    converse(wrapper)


async def run_for_ever(started: Any) -> None:
    await started
    assert Kit.process.task
    if not Kit.process.was_main_thread(Kit.process.task):
        await sys.modules["asyncio"].Future()  # it has left tasks and servers running


class Player:
    """Plays one process at a time."""

    def __init__(self, wrapper: str) -> None:
        self.wrapper, self.arguments, self.environment = wrapper, sys.argv[:], dict(os.environ)
        self.raw_environment = dict(os.environ._data)  # type: ignore[attr-defined]
        self.starts = 0
        self.introduced = False
        # Most steps are replays, whose state is known. Histories have numbers, and each leads on by a request.
        self.histories: dict[tuple[int, bytes], int] = {}
        self.history, self.digest = 0, hashlib.blake2b()
        self.states: dict[int, tuple[dict[str, str] | str, list[str]]] = {}

        advise_chaos("PROGRAM.py")
        Kit.process, Kit.serving = Process(0, [0], 0), True
        for install in (
            install_system,
            install_logging,
            install_clock,
            install_random,
            install_threads,
            install_sockets,
        ):
            install()
        install_modules(ADAPTERS)
        gc.disable()  # it would run finalizers at times that differ from run to run
        gc.freeze()

    def start(self, request: dict[str, Any]) -> None:
        Kit.process.stop()
        undo_changes()
        forget_modules(Importer.specs)
        getattr(sys.modules.get("asyncio.tasks"), "_current_tasks", {}).clear()
        Kit.process = Process(0, [0], 0)
        Kit.process.stopped = True  # for the finalizers of what is left
        self.starts += 1
        gc.collect(0 if self.starts % 100 else 2)
        sys.argv[:] = self.arguments
        if os.environ._data != self.raw_environment:  # type: ignore[attr-defined]
            os.environ.clear()
            os.environ.update(self.environment)
        if len(self.histories) > MOST_HISTORIES:
            self.histories.clear()
            self.states.clear()
        self.history, self.digest = 0, hashlib.blake2b(digest_size=12)

        Kit.process = process = Process(
            request["id"], request["ids"], request.get("life", 0), request.get("faults", ())
        )
        process.part(Network).in_use = [int(port) for port in request.get("survived", "").split()]
        self.introduced = False
        reset_logging()
        process.spawn(functools.partial(run_module, new_main("wrapper", self.wrapper)))
        process.assume("Threads ran in a fixed order, each until it waited, or was stalled after a send.")
        process.assume(
            "Nothing depends on the order of a set, on an object's address, or on state in the standard library."
        )
        process.assume("No socket's buffer or backlog fills up.")
        if Kit.options.ignore:
            process.assume(f"These decide nothing, as the wrapper says: {', '.join(sorted(Kit.options.ignore))}.")
        if Kit.options.frozen_clock:
            process.assume("The clock, which was frozen, decides nothing.")

    def step(self, line: bytes) -> dict[str, Any]:
        request, process = json.loads(line), Kit.process
        op = request["op"]
        if op == "start":
            self.start(request)
            process = Kit.process
        elif op in ("time", "choice"):
            process.answer = request["now" if op == "time" else op]
        elif op == "timeout":
            if request["timer"] not in process.timers:
                refuse(
                    f"has no timer {request['timer']!r}. Is --timed missing, or has the code changed since this run?"
                )
            fire = process.timers.pop(request["timer"])
            process.begin_step()
            fire()
        else:
            process.begin_step()
            message = request["message"]
            part = process.part(Calls if message.keys() & {"call", "answers", "awaits", "awaited"} else Network)
            part.receive(request["from"], message) if op == "receive" else part.refused(request["to"], message)
        self.history = self.histories.setdefault((self.history, line), len(self.histories) + 1)
        self.digest.update(line)
        process.run()
        return process.question or self.finish(process)

    def finish(self, process: Process) -> dict[str, Any]:
        reply = process.reply
        if not self.introduced:
            self.introduced = True
            reply["kit"] = {"chaos": Kit.chaos} if KNOWN else {"chaos": Kit.chaos, "warning": UNKNOWN_PYTHON}
        if "error" in reply:
            reply.pop("crash", None)
            return {**reply, "leader": None}
        reply["leader"] = self.leader(process)
        network = process.part(Network)
        if ports := network.ports_left():
            reply["survives"] = " ".join(map(str, ports))
        closing = network.closing() + process.part(Calls).closing()
        if process.ended:
            self.close(process, closing)
        else:
            self.describe(process, closing)
        if cancel := sorted(process.old_timers - process.timers.keys()):
            reply["cancel"] = cancel
        return reply

    def close(self, process: Process, closing: list[dict[str, Any]]) -> None:
        """Leaves only the system of a process that has ended. With --one-shot, it goes on refusing connections."""
        process.parts[Network], process.parts[Calls] = Network(), Calls()
        process.timers.clear()
        process.reply.pop("set", None)
        process.reply.setdefault("send", []).extend(closing)
        process.reply["state"] = "ended"
        if "crash" in process.reply and process.last_line:
            process.reply["at"] = [process.last_line]

    def describe(self, process: Process, closing: list[dict[str, Any]]) -> None:
        tidy_sets()
        if self.history not in self.states:
            self.states[self.history] = self.state(process), waiting_lines(process)
        state, process.reply["at"] = self.states[self.history]
        if isinstance(state, str):
            process.assume(state)
        else:
            process.reply["state"] = state
        if closing:
            process.reply["on_crash"] = closing

    def state(self, process: Process) -> dict[str, str] | str:
        """Returns the state, or why there is none."""
        if process.reads_clock:  # then states seldom repeat, and a history is much cheaper to tell apart
            return {"history": self.digest.hexdigest()}
        try:
            return state_of(process, self.raw_environment)
        except Hidden as hidden:
            where = f" ({hidden.args[1]})" if hidden.args[1:] else ""
            hint = "" if ".py:" in where else " If it decides nothing, put its name in ignore=[...]."
            return f"The kit cannot see {hidden.args[0]}{where}.{hint}"

    def leader(self, process: Process) -> int | None:
        try:
            leader = None if process.node is None else Kit.options.leader(process.node)
        except Exception as error:
            refuse(f"has a `leader` that raised an exception:\n{stack_of(error)}")
        if leader is not None and (
            not isinstance(leader, int) or isinstance(leader, bool) or leader not in process.ids
        ):
            refuse(f"names {leader!r} as its leader. `leader` must return one of {process.ids}, or None for nobody.")
        return leader


def waiting_lines(process: Process) -> list[str]:
    """Returns the user's innermost line in each thread and in each task of asyncio."""
    loop = process.part(Calls).loop
    frames = [user_frame(task.frame) for task in process.tasks]
    for task in loop._pending if loop else ():
        coroutine, innermost = task.get_coro(), None
        while frame := getattr(coroutine, "cr_frame", None):
            innermost = frame if frame.f_code.co_filename in Kit.sources else innermost
            coroutine = coroutine.cr_await
        frames.append(innermost)
    return sorted(
        {quoted(frame) for frame in frames if frame and frame.f_code.co_filename != process.modules["wrapper"].__file__}
    )


def converse(wrapper: str) -> None:
    requests, replies, pending = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb"), b""
    sys.stdin = Keyboard()
    os.dup2(2, 1)  # what the program prints goes to standard error
    sys.stdout = os.fdopen(1, "w", errors="replace", closefd=False)
    sys.unraisablehook = lambda _: None
    warnings.simplefilter("ignore")

    def flush() -> None:
        sys.stdout.flush()
        replies.flush()

    def give_up(reason: str) -> None:
        replies.write(json.dumps({"refuses": reason}).encode() + b"\n")
        flush()

    Kit.give_up = give_up
    player, encode = Player(wrapper), json.JSONEncoder(separators=(",", ":")).encode
    while more := requests.read(4096):
        *lines, pending = (pending + more).split(b"\n")
        replies.writelines(encode(player.step(line)).encode() + b"\n" for line in lines)
        flush()
    exit_now(0)


def tracer() -> Any:
    """Returns the debugger's trace function. From 3.14 pdb follows only one thread, unless it is made to use one."""
    frame: Any = sys._getframe()
    while frame := frame.f_back:
        debugger = frame.f_locals.get("self") if frame.f_globals.get("__name__") == "bdb" else None
        if debugger and getattr(debugger, "monitoring_tracer", None):
            debugger.stop_trace()
            debugger.monitoring_tracer, debugger.backend = None, "settrace"
            debugger.start_trace()
    return sys.gettrace()


def debug(wrapper: str, path: str = "", member: str = "", *_: str) -> None:
    """Gives one process its inputs from a saved run. By default that is the last one to take a step."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            steps = [step for line in file if line.strip() and "input" in (step := json.loads(line))]
        member = member or str(steps[-1]["process"])
    except (OSError, ValueError, IndexError, TypeError) as error:
        sys.exit(f"--debug takes a run that elect verify saved, and then an id: {error or path}")
    inputs = [json.dumps(step["input"]) for step in steps if str(step["process"]) == member]
    if not inputs:
        sys.exit(f"{path} has no step of a process {member}")
    Kit.debugging, Kit.tracer, Kit.give_up = True, tracer(), functools.partial(print, flush=True)
    player = Player(wrapper)
    for line in inputs:
        print(f"{member} <- {line}")
        reply = player.step(line.encode())
        print(f"{member} -> {json.dumps({name: value for name, value in reply.items() if name in SHOWN})}")
    sys.stdout.flush()
    exit_now(0)


def verify(wrapper: str | os.PathLike[str], *flags: str) -> None:
    """Runs `elect verify --timed` on a wrapper, for pytest. Unless all holds, it fails with the report."""
    __tracebackhide__ = True
    command = ["elect", "verify", "--timed", *flags, "--", sys.executable, os.fspath(wrapper)]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode:
        hint = f"To step through one process: python3 -m pdb {wrapper} --debug FILE ID" if done.returncode == 1 else ""
        raise AssertionError(f"\n{done.stdout}{hint}")
