"""One process: its threads take turns, and a step ends when all of them wait."""

from __future__ import annotations

import _thread
import contextvars
import dataclasses
import functools
import io
import itertools
import linecache
import os
import sys
import time
import traceback
from collections.abc import Callable, Collection, Container, Iterable
from types import FrameType, ModuleType
from typing import Any, ClassVar, NoReturn

BUSY_SECONDS = 2  # of CPU in one step
STALL = "stall of up to one latency"
MOST_FUTILE = 1000  # in one step
STUCK_SECONDS = 5  # without using any
START_RETURNED = (
    "\nThen `start` returned. If the real process goes on after that, end `start` with threading.Event().wait()."
)
# What the library's files, locks and timers have, and the kit's do not.
LACKING = {*dir(io.TextIOWrapper), "mode", *dir(_thread.LockType), "get_context"}
cpu_time, exit_now, start_thread = time.process_time, os._exit, _thread.start_new_thread  # before they are replaced


@dataclasses.dataclass
class Options:
    """What the wrapper said. `serve` explains each."""

    create: Callable[[int, list[int]], Any]
    start: Callable[[Any], object] | None
    leader: Callable[[Any], int | None]
    address: Callable[[int], Any] | None
    ignore: Collection[str]
    exceptions: str
    seed: int | None
    frozen_clock: bool


class Stop(BaseException):
    """Unwinds a thread of a process that has been discarded."""


class Kit:
    """What outlives a process."""

    process: Process
    options: Options
    serving = False
    debugging = False
    tracer: Any = None  # a debugger's, for every thread
    sources: ClassVar[set[str]] = set()  # the files of the user's modules
    counts_tasks = False  # one of them mentions how many tasks a queue has finished
    signals_by_lock = False  # one of them seems to release a lock that it did not acquire
    idle: ClassVar[list[Worker]] = []
    chaos = ""  # the command that tests the real processes
    give_up: Callable[[str], None]  # says why there is no verdict


def first_free(taken: Container[Any], name: Callable[[int], Any] = int) -> Any:
    """Names are used again, since a counter would make the states endless."""
    return next(name(n) for n in itertools.count(1) if name(n) not in taken)


def user_frame(frame: FrameType | None) -> FrameType | None:
    while frame and frame.f_code.co_filename not in Kit.sources:
        frame = frame.f_back
    return frame


def place(frame: FrameType | None = None) -> str:
    """Returns the innermost line of the user's code."""
    frame = user_frame(frame or sys._getframe(1))
    return f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}" if frame else "a library"


def quoted(frame: FrameType, number: int | None = None) -> str:
    """Returns a line of the user's code with its place."""
    path, number = frame.f_code.co_filename, number or frame.f_lineno
    return f"{os.path.basename(path)}:{number}: {linecache.getline(path, number).strip()[:100]}"


def installed_library(frames: Iterable[FrameType]) -> str:
    """Returns the first of some frames' libraries that does not come with Python, or ""."""
    for frame in frames:
        name = str(frame.f_globals.get("__name__")).partition(".")[0]
        if "-packages" + os.sep in frame.f_code.co_filename and name != "elect_kit":
            return name
    return ""


def in_library_import() -> bool:
    """A library is imported only once, so what it does then must not show in any step."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename not in Kit.sources:
        if frame.f_code.co_name == "<module>":
            return Kit.process.task is not None
        frame = frame.f_back
    return False


def refuse(what: str, frame: FrameType | None = None) -> NoReturn:
    """Ends the check without a verdict, and names the line."""
    if Kit.process.stopped and Kit.process.task:
        raise Stop
    frame = user_frame(frame or sys._getframe(1))
    line = f"\n    {quoted(frame)}" if frame else ""
    advice = f"To test the real processes instead, try:\n    {Kit.chaos}"
    Kit.give_up(f"the kit cannot check this program. It {what}{line}\n{advice}")
    exit_now(2)


def refuse_if_gap(error: BaseException) -> None:
    """Ends the check if an exception may be the kit's fault, and not the program's."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    last = max((i for i, frame in enumerate(frames) if frame.f_code.co_filename in Kit.sources), default=0)
    if library := installed_library(frames[last:]):
        refuse(f"gets {error!r} from {library}, a library that the kit does not imitate.", frames[last])
    if isinstance(error, AttributeError) and type(error.obj).__module__.startswith("elect_kit"):
        name, kind = str(error.name), type(error.obj).__name__
        if name in LACKING or name.startswith("_"):
            refuse(f"uses {name}, which the kit's {kind} does not have.", frames[last])


class Worker:
    """A thread of the system. It runs only while it has the turn, and serves one task after another."""

    def __init__(self) -> None:
        self.turn = _thread.allocate_lock()
        self.turn.acquire()
        self.ident = start_thread(self.run, ())

    def run(self) -> None:
        if Kit.tracer:
            sys.settrace(Kit.tracer)
        while self.turn.acquire():
            contextvars.Context().run(Kit.process.run_task)
            Kit.idle.append(self)
            Kit.process.pass_turn(0)


class Task:
    """A thread of the program."""

    def __init__(self, work: Callable[[], object], thread: Any) -> None:
        self.work: Callable[[], object] | None = work
        self.thread = thread  # its threading.Thread
        self.is_script = False  # its end is that of the main thread
        self.outermost: FrameType | None = None  # of the user's frames, once a main thread has waited
        self.worker: Worker | None = None
        self.locals: dict[object, dict[str, Any]] = {}
        self.until: Callable[[], object] | None = None  # what it waits for; None if it can run
        self.wants: Any = None  # the lock that it waits for without a timeout
        self.frame: FrameType | None = None  # where it waits
        self.handling: BaseException | None = None
        self.context: contextvars.Context | None = None

    def keeps_alive(self) -> bool:
        return not self.thread.daemon if self.thread else self.is_script

    def __call__(self) -> None:
        """Its timer has fired."""
        self.until = None


class Process:
    def __init__(self, me: int, ids: list[int], life: int, faults: Collection[str] = ()) -> None:
        self.me, self.ids, self.life = me, ids, life
        self.faults = tuple(faults)  # those that it may offer
        self.node: Any = None  # what `create` returned
        self.modules: dict[str, ModuleType] = {}
        self.changes: dict[tuple[Any, str], list[Any]] = {}  # to libraries, with what was there before
        self.tasks: list[Task] = []
        self.task: Task | None = None  # the one that has the turn
        self.timers: dict[str, Callable[[], object]] = {}
        self.parts: dict[type, Any] = {}
        self.later: list[Callable[[], object]] = []  # each runs within this step, once all threads wait
        self.reads_clock = False
        self.answers_calls = False  # through the kit's proxies, for which it needs no thread
        self.main_ended = self.ended = False
        self.status, self.last_line = 0, ""  # of the main thread
        self.exiting: Task | None = None  # the one that runs the handlers below
        self.at_exit: list[functools.partial[object]] = []
        self.stopped = False
        self.done = _thread.allocate_lock()
        self.done.acquire()
        self.question: dict[str, Any] | None = None
        self.answer: Any = None
        self.begin_step()

    def begin_step(self) -> None:
        self.reply: dict[str, Any] = {}
        self.now: float | None = None
        self.old_timers = set(self.timers)
        self.futile = 0  # calls that can never succeed again

    def part(self, kind: type) -> Any:
        """Returns the process's one instance of a class, such as its network."""
        if kind not in self.parts:
            self.parts[kind] = kind()
        return self.parts[kind]

    def send(self, to: int, message: dict[str, Any], refusable: bool = False, stream: bool = False) -> None:
        self.reply.setdefault("send", []).append(envelope(to, message, stream))
        if refusable:
            self.reply["refusals"] = True

    def offer(self, fault: str) -> bool:
        """Reports whether the checker wants a fault to happen here."""
        if fault not in self.reply.setdefault("offers", []):
            self.reply["offers"].append(fault)
        return bool(fault in self.faults and self.task and self.ask({"ask": fault}))

    def assume(self, line: str) -> None:
        if line not in self.reply.setdefault("assumes", []):
            self.reply["assumes"].append(line)

    def set_timer(self, what: str, seconds: float, fire: Callable[[], object]) -> str:
        name: str = first_free(self.timers, lambda n: what if n == 1 else f"{what} #{n}")
        self.timers[name] = fire
        self.reply.setdefault("set", {})[name] = round(max(0, seconds) * 1000, 3)
        return name

    def cancel_timer(self, name: str | None, fire: Callable[[], object]) -> None:
        if name and self.timers.get(name) is fire:
            del self.timers[name]
            self.reply.get("set", {}).pop(name, None)

    def spawn(self, work: Callable[[], object], thread: Any = None) -> Task:
        if self.stopped:
            raise Stop
        self.tasks.append(Task(work, thread))
        return self.tasks[-1]

    def run_task(self) -> None:
        task = self.task
        assert task
        task.work, work = None, task.work
        assert work
        self.attempt(work)
        del work
        if not task.thread and (task.is_script or self.last_line or self.was_main_thread(task)):
            self.main_ended = True
            if task.outermost and not self.last_line:
                self.last_line = quoted(task.outermost) + ("" if task.is_script else START_RETURNED)
        elif not task.thread and not any(t.keeps_alive() for t in self.tasks):
            self.assume("The process lived on when `start` returned, though it left no thread but daemons.")
        if self.main_ended and not (self.exiting or any(t is not task and t.keeps_alive() for t in self.tasks)):
            self.exit(task)
        self.tasks.remove(task)
        task.locals.clear()
        task.outermost = None

    def was_main_thread(self, task: Task) -> bool:
        """A `start` that returns at once has only set things going. One that has waited was the main thread."""
        lives_on = self.answers_calls or any(other.keeps_alive() for other in self.tasks)
        return bool(task.outermost and Kit.options.start) and not lives_on

    def exit(self, task: Task) -> None:
        """Ends the process as Python does, after its last thread that is no daemon."""
        self.exiting = task
        while self.at_exit and not (self.stopped or "error" in self.reply):
            self.attempt(self.at_exit.pop())
        self.end()

    def end(self) -> None:
        self.ended = True
        if self.status:
            where = f", after\n{self.last_line}" if self.last_line else "."
            self.reply.setdefault("error", f"It ended by itself, with status {self.status}{where}")
        self.reply["crash"] = True

    def attempt(self, work: Callable[[], object]) -> None:
        """Runs some of the program."""
        try:
            work()
        except Stop:
            pass
        except BaseException as error:
            if self.task and not self.task.thread and not self.main_ended:
                self.end_main(error)
            if not isinstance(error, SystemExit):
                self.escape(error)

    def end_main(self, error: BaseException) -> None:
        code = error.code if isinstance(error, SystemExit) else 1
        self.status = 0 if code is None else code % 256 if isinstance(code, int) else 1
        for frame, number in traceback.walk_tb(error.__traceback__):
            if frame.f_code.co_filename in Kit.sources:
                self.last_line = quoted(frame, number)

    def escape(self, error: BaseException) -> None:
        """Deals with an exception that nothing caught."""
        refuse_if_gap(error)
        if Kit.options.exceptions != "ignore":
            self.reply.setdefault("error", stack_of(error))
        if Kit.debugging and not self.stopped:
            traceback.print_exception(error)

    def pass_turn(self, start: int) -> None:
        """Wakes the first task from `start` on that can run, or else ends the step."""
        if not (self.stopped or self.ended or "error" in self.reply):
            for task in self.tasks[start:] + self.tasks[:start]:
                if task.until is None or task.until():
                    self.task, task.worker = task, task.worker or (Kit.idle.pop() if Kit.idle else Worker())
                    return task.worker.turn.release()
        self.task = None
        self.done.release()

    def run(self) -> None:
        """Runs the tasks until all wait, or one has a question."""
        if self.question and self.task and self.task.worker:
            self.question = None
            self.task.worker.turn.release()
        else:
            self.pass_turn(0)
        self.watch()
        while self.later and not self.question:
            self.later.pop(0)()
            self.pass_turn(0)
            self.watch()

    def watch(self) -> None:
        began = last = cpu_time()
        idle = 0
        while not self.done.acquire(timeout=0.5):
            idle, last = idle + 1 if cpu_time() - last < 0.002 else 0, cpu_time()
            if self.task and self.task.worker and not Kit.debugging:
                frame = sys._current_frames()[self.task.worker.ident]
                if last - began > BUSY_SECONDS:
                    self.stopped = False
                    refuse("is in a busy loop. Time passes only while every thread waits: let it sleep.", frame)
                if idle / 2 > STUCK_SECONDS:
                    self.stopped = False
                    refuse("waits for something outside the kit, such as a library's own socket or lock.", frame)

    def ask(self, question: dict[str, Any]) -> Any:
        """Interrupts the step with a question to the checker."""
        if not self.stopped:
            if not (self.task and self.task.worker):
                refuse("reads the clock or a random number in `leader`, which may only look at fields.")
            turn, self.question = self.task.worker.turn, question
            self.done.release()
            turn.acquire()
        if self.stopped:
            raise Stop
        return self.answer

    def stop(self) -> None:
        self.stopped = True
        for task in self.tasks[:]:
            if task.worker:
                self.task = task
                task.worker.turn.release()
                self.watch()


def wait(until: Callable[[], object], seconds: float | None = None, what: str = "timeout") -> bool:
    """Blocks the calling thread until a condition holds, or the time is up. Everything that blocks ends up here."""
    process = Kit.process
    if process.stopped:
        raise Stop
    if until():
        return True
    if seconds is not None and seconds > _thread.TIMEOUT_MAX:
        raise OverflowError("timestamp too large to convert to C _PyTime_t")
    if seconds is not None and seconds <= 0:
        return False
    task = process.task
    if not (task and task.worker):
        refuse("blocks in `leader`, which may only look at fields.")
    timer = None
    if seconds is not None and seconds < 1e7:  # a longer one stands for "never"
        timer = process.set_timer(what if " at " in what else f"{what} at {place()}", seconds, task)
    if not (task.thread or task.outermost or what == STALL):
        task.outermost = outermost(sys._getframe(1))
    task.until, task.frame = until, sys._getframe(1)
    task.handling, task.context = sys.exc_info()[1], contextvars.copy_context()
    process.pass_turn(process.tasks.index(task) + 1)
    task.worker.turn.acquire()
    task.until = task.frame = task.handling = task.context = None
    if process.stopped:
        raise Stop
    process.cancel_timer(timer, task)
    return bool(until())


def never() -> bool:
    return False


def futile(what: str) -> None:
    """Notes a call that will end in the same way for ever. A loop around one is a mistake, and no gap in the kit."""
    Kit.process.futile += 1
    if Kit.process.futile > MOST_FUTILE and (frame := user_frame(sys._getframe())):
        Kit.process.reply.setdefault("error", f"A thread spins: it {what} again and again, at\n{quoted(frame)}")
        wait(never)


def after_send() -> None:
    """The system may run another thread as soon as one has sent, and the reply may come meanwhile."""
    if Kit.process.offer("stall"):
        wait(never, sys.float_info.min, STALL)


def outermost(frame: FrameType | None) -> FrameType | None:
    """Returns the first of a thread's frames that is the user's, and if it can, not the wrapper's."""
    found, wrapper = None, vars(Kit.process.modules["wrapper"])
    while frame := user_frame(frame):
        found = found if found and frame.f_globals is wrapper else frame
        frame = frame.f_back
    return found


def envelope(to: int, message: dict[str, Any], stream: bool) -> dict[str, Any]:
    return {"to": to, "message": message, "stream": True} if stream else {"to": to, "message": message}


def stack_of(error: BaseException) -> str:
    """Returns a traceback of the user's own frames, which is the same on every machine."""
    lines = ["Traceback (most recent call last):\n"]
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename in Kit.sources:
            name = os.path.basename(frame.filename)
            lines.append(f'  File "{name}", line {frame.lineno}, in {frame.name}\n    {frame.line}\n')
    cause = error.__cause__  # asyncio's timeouts have a cancellation for theirs, which says nothing
    before = stack_of(cause) + "\nThat led to:\n" if isinstance(cause, Exception) else ""
    return before + "".join(lines + traceback.format_exception_only(error)).rstrip()
