"""`logging`. It runs in full, since a program's own handlers, filters and levels may decide something.

Nothing is written to a file or a server, and libraries log nothing. The times in a line's text stand still.
"""

from __future__ import annotations

import copy
import logging
import sys
import time
import types
from typing import Any

from .locks import RLock
from .modules import note
from .outside import EPOCH, Discarded, clock
from .process import Kit, in_library_import
from .threads import current_thread, replace


class Stamp:
    """A record's time. Only the program's own look at it reads the clock, or no program that logs could hold."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, record: Any, owner: type | None = None) -> Any:
        if record is None:
            return self
        if sys._getframe(1).f_code.co_filename not in Kit.sources:
            return vars(record)[self.name]
        now = clock()
        return {"created": now, "msecs": now % 1 * 1000, "relativeCreated": (now - EPOCH) * 1000}[self.name]

    def __set__(self, record: Any, value: float) -> None:
        vars(record)[self.name] = value


def logged_thread() -> Any:
    """Asking a thread for its name would give it a number, and add states."""
    return types.SimpleNamespace(name=current_thread()._name or "Thread")


def open_log(handler: logging.FileHandler) -> Discarded:
    Kit.process.assume("Log files, which were not written, decide nothing.")
    return Discarded()


def install_logging() -> None:
    get_logger, new_logger = logging.getLogger, logging.Logger

    def logger_of(name: str | None = None) -> logging.Logger:
        """A library is imported once and outlives the process, so its logger is kept apart, and silent."""
        return new_logger(name or "root", sys.maxsize) if in_library_import() else get_logger(name)

    stopped = {**vars(time), "time": lambda: float(EPOCH), "time_ns": lambda: EPOCH * 10**9}
    threads = types.SimpleNamespace(RLock=RLock, current_thread=logged_thread, get_ident=int)
    began = EPOCH * 10**9 if sys.version_info >= (3, 13) else EPOCH
    replace(logging, getLogger=logger_of, time=types.SimpleNamespace(**stopped), threading=threads, _startTime=began)
    replace(logging, logAsyncioTasks=False)  # a task's name counts all tasks ever made
    replace(logging.LogRecord, **{name: Stamp(name) for name in ("created", "msecs", "relativeCreated")})
    replace(logging.FileHandler, _open=open_log)


def reset_logging() -> None:
    """Gives a new process the settings of a new interpreter. Noting them makes them part of its state."""
    for name in ("_loggerClass", "_logRecordFactory", "_levelToName", "_nameToLevel"):
        setattr(logging, name, copy.copy(getattr(note(logging, name), name)))
    for handlers in ("_handlers", "_handlerList"):  # dictConfig would close those of earlier processes
        vars(logging)[handlers].clear()
    vars(logging.root).clear()
    logging.RootLogger.__init__(logging.root, logging.WARNING)
    note(logging.Logger, "manager").manager = logging.Manager(logging.root)


def adapt_log_handlers(handlers: Any) -> None:
    """These would rename files, or reach for servers that are no members."""
    for kind in ("BaseRotating", "WatchedFile", "Socket", "SysLog", "SMTP", "HTTP"):
        replace(getattr(handlers, kind + "Handler"), emit=lambda handler, record: handler.format(record))
    replace(handlers.WatchedFileHandler, _statstream=lambda handler: None)
    replace(handlers, time=vars(logging)["time"])
