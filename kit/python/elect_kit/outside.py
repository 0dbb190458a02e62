"""The clock, random numbers, files and the rest of the world outside a process."""

from __future__ import annotations

import _thread
import builtins
import datetime
import io
import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from .process import STALL, Kit, in_library_import, never, place, quoted, refuse, user_frame, wait
from .threads import Thread, replace

EPOCH = 1_700_000_000  # programs take a time of 0 for "long ago"
UPTIME = 100_000  # the monotonic clock has another origin, so that mixing the two shows
MOST_CHOICES = 8


def sleep(seconds: float) -> None:
    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    if seconds:
        wait(never, seconds, "sleep")
    else:
        turns = iter([False])  # the other threads go first
        wait(lambda: next(turns, True), what=STALL)


def clock() -> float:
    process = Kit.process
    if Kit.options.frozen_clock or in_library_import():
        return EPOCH
    if process.now is None:
        process.reads_clock = True
        process.now = EPOCH + process.ask({"ask": "time"}) / 1000
    process.assume(f"{place()} reads the clock. If that is only for a log, say frozen_clock=True.")
    return process.now


def uptime() -> float:
    return clock() - EPOCH + UPTIME


class AnyDateTime(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, DateTime.__mro__[1])


class DateTime(datetime.datetime, metaclass=AnyDateTime):
    @classmethod
    def now(cls, tz: datetime.tzinfo | None = None) -> Any:
        return cls.fromtimestamp(clock(), tz)

    @classmethod
    def utcnow(cls) -> Any:
        return cls.now(datetime.timezone.utc).replace(tzinfo=None)


def install_clock() -> None:
    replace(time, time=clock, time_ns=lambda: round(clock() * 1e6) * 1000)
    for name in ("monotonic", "perf_counter"):
        replace(time, **{name: uptime, name + "_ns": lambda: round(uptime() * 1e6) * 1000})
    for name in ("clock_gettime", "clock_gettime_ns"):
        forbid(time, name, "reads a clock that the kit does not have. time.monotonic would work.")
    local, utc, text, formatted = time.localtime, time.gmtime, time.asctime, time.strftime
    replace(time, localtime=lambda t=None: local(clock() if t is None else t), sleep=sleep)
    replace(time, gmtime=lambda t=None: utc(clock() if t is None else t), ctime=lambda t=None: text(time.localtime(t)))
    replace(time, asctime=lambda t=None: text(t or time.localtime()))
    replace(time, strftime=lambda form, t=None: formatted(form, t or time.localtime()))
    replace(datetime, datetime=DateTime)


class Seeded(random.Random):
    """A process's generator. It is part of the state from its first use."""

    def __init__(self) -> None:
        super().__init__(f"{type(self).__name__} {Kit.options.seed} {Kit.process.me} {Kit.process.life}")


class Urandom(Seeded):
    """The system's generator, which random.seed does not touch."""


def seeded(kind: type[Seeded] = Seeded) -> Any:
    if in_library_import():
        return random.Random(0)
    Kit.process.assume(f"Random numbers come from seed={Kit.options.seed or 0}, and no others were tried.")
    return Kit.process.part(kind)


class Choices(random.Random):
    """Stands behind the functions of `random`, and lets the checker choose."""

    def _randbelow(self, n: int) -> int:
        if Kit.options.seed is not None or in_library_import():
            return int(seeded().randrange(n))
        if n > MOST_CHOICES:
            return round(self._spread() * (n - 1))
        return int(Kit.process.ask({"ask": "choice", "among": n})) if n > 1 else 0

    def _spread(self) -> float:
        if Kit.options.seed is not None or in_library_import():
            return float(seeded().random())
        Kit.process.assume(
            f"Of the random numbers at {place()}, only the least, the middle and the greatest were tried."
        )
        return self._randbelow(3) / 2

    def random(self) -> float:
        return min(self._spread(), 1 - 2**-53)

    def uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self._spread()

    def getrandbits(self, k: int) -> int:
        return int(seeded().getrandbits(k))

    def gauss(self, mu: float = 0, sigma: float = 1) -> float:
        return float(seeded().gauss(mu, sigma))

    normalvariate = gauss

    def seed(self, *args: Any, **kwargs: Any) -> None:
        if Kit.options.seed is not None and args and args[0] is not None:
            seeded().seed(*args, **kwargs)


def install_random() -> None:
    choices, seed = Choices(), random.Random.seed
    replace(random, **{name: getattr(choices, name) for name in random.__all__ if hasattr(choices, name)})
    replace(random.Random, seed=lambda self, a=None, version=2: seed(self, os.urandom(8) if a is None else a, version))
    replace(os, urandom=lambda n: seeded(Urandom).randbytes(n))
    replace(random, _urandom=os.urandom)


class Imaginary(io.TextIOBase):
    def fileno(self) -> int:
        refuse("asks for the descriptor of a file that the kit only imitates.")


class Keyboard(Imaginary):
    """Nobody types."""

    def read(self, size: int | None = -1) -> Any:
        wait(never)

    readline = read


class Signals(dict[int, Any]):
    """The program's handlers. No signal comes, but it may ask for them again."""


def get_handler(number: int) -> Any:
    return Kit.process.parts.get(Signals, {}).get(number, signal.SIG_DFL)


def set_handler(number: int, handler: Any) -> Any:
    if Kit.process.task and Kit.process.task.thread:
        raise ValueError("signal only works in main thread of the main interpreter")
    before = get_handler(number)
    if not in_library_import():
        Kit.process.part(Signals)[number] = handler
    return before


def process_id() -> int:
    return (1 << 30) + 100 * Kit.process.life + Kit.process.ids.index(Kit.process.me)


def exit_at_once(status: int) -> None:
    frame = user_frame(sys._getframe())
    Kit.process.status, Kit.process.last_line = status % 256, quoted(frame) if frame else ""
    Kit.process.end()
    wait(never)


def forbid(owner: Any, name: str, what: str, harmless: Callable[..., object] = lambda *args, **kwargs: False) -> None:
    real = getattr(owner, name, None)

    def guarded(*args: Any, **kwargs: Any) -> Any:
        if not (harmless(*args, **kwargs) or in_library_import()):
            refuse(what)
        return real and real(*args, **kwargs)

    if real:
        setattr(owner, name, guarded)


def adapt_sqlite(sqlite: Any) -> None:
    forbid(sqlite, "connect", "opens a database, which would outlast the process.")


def install_system() -> None:
    real_open, real_input = io.open, input
    writes = "changes a file, which would outlast the process. If it is only a log, put its name in ignore=[...]."

    def open_file(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if set(mode) & set("wax+") and not in_library_import():
            if not any(os.path.basename(str(file)).startswith(name) for name in Kit.options.ignore):
                refuse(writes)
            return io.BytesIO() if "b" in mode else Discarded()
        return real_open(file, mode, *args, **kwargs)

    def read_line(prompt: object = "") -> str:
        return (
            str(Keyboard().read()) if sys._getframe(1).f_code.co_filename in Kit.sources else real_input(prompt)
        )  # pdb

    replace(builtins, open=open_file, input=read_line)
    replace(io, open=open_file)
    replace(signal, signal=set_handler, getsignal=get_handler, pause=lambda: wait(never))
    replace(os, _exit=exit_at_once, getpid=process_id)
    forbid(os, "open", writes, lambda path, flags, *args, **kwargs: not flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT))
    for name in ("remove", "unlink", "rename", "replace", "rmdir", "link", "symlink"):
        forbid(os, name, writes)
    forbid(os, "mkdir", writes, lambda path, *args, **kwargs: os.path.isdir(path))
    for name in ("system", "fork", "kill", "execv", "execve", "posix_spawn"):
        forbid(os, name, "acts on another process of the system. Let the wrapper make just one member.")
    forbid(subprocess.Popen, "__init__", "starts another program. Let the wrapper make just one member.")
    for name in ("alarm", "setitimer"):
        forbid(signal, name, "sets a real alarm. threading.Timer would work.")
    for name in ("raise_signal", "pthread_kill"):
        forbid(signal, name, "sends a real signal. Call the handler instead.")
    replace(
        _thread, start_new_thread=lambda f, args, kwargs=None: Thread(None, f, None, args, kwargs, daemon=True).start()
    )


class Discarded(Imaginary):
    def write(self, text: str) -> int:
        return len(text)
