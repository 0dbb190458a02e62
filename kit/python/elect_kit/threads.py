"""Threads, their locals and their pools."""

from __future__ import annotations

import atexit
import concurrent.futures
import concurrent.futures.thread
import functools
import queue
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from .locks import Condition, Deadline, Event, Lock, RLock, acquire_semaphore, queue_get, queue_put
from .process import Kit, Stop, first_free, in_library_import, place, refuse, wait


class Ordered:
    """A set of these does not take its order from their addresses, which differ from run to run."""

    def __hash__(self) -> int:
        return 0


FEWEST_WORKERS = 5  # that a pool has by default
REAL_FIELDS = list(vars(threading.Thread()))


class Thread(Ordered):
    """Programs add their own fields. So the kit's are private, or named as the library's are, to clash as those do."""

    def __init__(
        self,
        group: object = None,
        target: Callable[..., object] | None = None,
        name: str | None = None,
        args: Iterable[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        *,
        daemon: bool | None = None,
        context: object = None,
    ) -> None:
        if context is not None:
            refuse("gives a thread a context, which the kit does not imitate.")
        if group is not None:
            raise AssertionError("group argument must be None for now")
        vars(self).update({field: None for field in REAL_FIELDS if hasattr(type(self), field)})
        self._target, self._args, self._kwargs, self._name = target, args, kwargs or {}, name
        self._daemonic = bool(Kit.process.task and current_thread().daemon if daemon is None else daemon)
        self._started, self._ident, self.__ended = Event(), 0, False

    @property
    def ident(self) -> int | None:
        return self.__number() if self._started.is_set() else None

    native_id = ident

    def __number(self) -> int:
        if not self._ident:  # not before it is asked for, since each new value is a new state
            self._ident = first_free([thread._ident for thread in all_threads()])
        return self._ident

    def getName(self) -> str:
        return self._name or f"Thread-{self.__number()}"

    def setName(self, name: str) -> None:
        self._name = name

    def isDaemon(self) -> bool:
        return self._daemonic

    def setDaemon(self, daemon: bool) -> None:
        if self._started.is_set():
            raise RuntimeError("cannot set daemon status of active thread")
        self._daemonic = daemon

    name = property(getName, setName)
    daemon = property(isDaemon, setDaemon)

    def start(self) -> None:
        if self._started.is_set():
            raise RuntimeError("threads can only be started once")
        self._started.set()
        Kit.process.spawn(self._bootstrap, self)

    def _bootstrap(self) -> None:
        try:
            self.run()
        except Exception as error:
            if threading.excepthook is threading.__excepthook__:
                raise
            threading.excepthook(threading.ExceptHookArgs([type(error), error, error.__traceback__, self]))
        finally:
            self.__ended, self._target, self._args, self._kwargs = True, None, (), {}

    def run(self) -> None:
        if self._target:
            self._target(*self._args, **self._kwargs)

    def join(self, timeout: float | None = None) -> None:
        if not self._started.is_set() or self is current_thread():
            raise RuntimeError("cannot join the current thread, or one that has not been started")
        wait(lambda: not self.__runs(), timeout, "join")
        Thread.is_alive(self)

    def __runs(self) -> bool:
        return not Kit.process.main_ended if type(self) is MainThread else self._started.is_set() and not self.__ended

    def is_alive(self) -> bool:
        if self.__ended and sys.version_info < (3, 13) and hasattr(self, "_stop"):
            self._stop()  # as the library does, which breaks a program that keeps an Event there
        return self.__runs()


class MainThread(Thread):
    def __init__(self) -> None:
        super().__init__(name="MainThread", daemon=False)
        self._ident = -1
        self._started.set()


def current_thread() -> Any:
    task = Kit.process.task
    return task and task.thread or Kit.process.part(MainThread)


def all_threads() -> list[Any]:
    return [task.thread for task in Kit.process.tasks if task.thread]


class Timer(Thread):
    def __init__(self, interval: float, function: Callable[..., object], args: Any = None, kwargs: Any = None) -> None:
        super().__init__()
        self.interval, self.function, self.args, self.kwargs = interval, function, args or (), kwargs or {}
        self.finished, self.__label = Event(), f"Timer at {place()}"

    def cancel(self) -> None:
        self.finished.set()

    def run(self) -> None:
        if not wait(self.finished.is_set, self.interval, self.__label):
            self.function(*self.args, **self.kwargs)
        self.finished.set()


class Local:
    """threading.local"""

    __slots__ = ("_arguments",)

    def __new__(cls, *args: Any, **kwargs: Any) -> Local:
        self = super().__new__(cls)
        object.__setattr__(self, "_arguments", (args, kwargs))
        if Kit.process.task and not in_library_import():
            Kit.process.task.locals[self] = {}
        return self

    def __getattribute__(self, name: str) -> Any:
        fields = fields_of(self)
        return fields if name == "__dict__" else fields[name] if name in fields else object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        fields_of(self)[name] = value

    def __delattr__(self, name: str) -> None:
        del fields_of(self)[name]


def fields_of(local: Local) -> dict[str, Any]:
    task = Kit.process.task
    if task and local not in task.locals:
        task.locals[local] = {}
        args, kwargs = object.__getattribute__(local, "_arguments")
        type(local).__init__(local, *args, **kwargs)
    return task.locals[local] if task else {}


class ThreadPoolExecutor(concurrent.futures.Executor):
    """Each job has a thread of its own, since idle ones would add states. It inherits the locals of an earlier one."""

    def __init__(
        self,
        max_workers: int | None = None,
        thread_name_prefix: str = "",
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[Any] = (),
    ) -> None:
        if max_workers is not None and max_workers <= 0:
            raise ValueError("max_workers must be greater than 0")
        self._slots, self._sized = threading.Semaphore(max_workers or 32), bool(max_workers)
        self._initializer, self._initargs = initializer, initargs
        self._idle: list[dict[object, Any]] = []
        self._pending: list[concurrent.futures.Future[Any]] = []
        self._closed = False

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> concurrent.futures.Future[Any]:
        if self._closed or Kit.process.main_ended:
            raise RuntimeError(f"cannot schedule new futures after {'' if self._closed else 'interpreter '}shutdown")
        self._pending.append(concurrent.futures.Future())
        if not self._sized and len(self._pending) > FEWEST_WORKERS:
            Kit.process.assume(
                f"The pool at {place()} has 32 threads. By default, a real one has 4 more than the cores."
            )
        Thread(target=self._work, args=(self._pending[-1], lambda: fn(*args, **kwargs)), daemon=False).start()
        return self._pending[-1]

    def map(self, fn: Callable[..., Any], *iterables: Any, timeout: float | None = None, **_: Any) -> Any:
        """The library's has a weak reference, which would hide the state."""
        return in_order([self.submit(fn, *args) for args in zip(*iterables, strict=False)], Deadline(timeout))

    def _work(self, future: concurrent.futures.Future[Any], job: Callable[[], Any]) -> None:
        with self._slots:
            task = Kit.process.task
            assert task
            if self._idle:
                task.locals = self._idle.pop()
            elif self._initializer:
                self._initializer(*self._initargs)
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Stop:
                    raise
                except BaseException as error:
                    future.set_exception(error)
            if task.locals or self._initializer:
                self._idle.append(task.locals.copy())
        self._pending.remove(future)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closed = True
        for future in self._pending if cancel_futures else ():
            future.cancel()
        if wait:
            concurrent.futures.wait(self._pending)


def in_order(futures: list[concurrent.futures.Future[Any]], deadline: Deadline) -> Iterator[Any]:
    try:
        while futures:
            wait(lambda: futures[0].done() or deadline.passed)
            yield futures[0].result(0)
            del futures[0]
    finally:
        deadline.cancel()
        for future in futures:
            future.cancel()


def as_completed(fs: Iterable[concurrent.futures.Future[Any]], timeout: float | None = None) -> Iterator[Any]:
    """The library's would read the clock."""
    futures, deadline, done = dict.fromkeys(fs), Deadline(timeout), list[Any]()
    for future in futures:
        future.add_done_callback(done.append)
    try:
        for _ in futures:
            wait(lambda: done or deadline.passed)
            if not done:
                raise concurrent.futures.TimeoutError("some futures are unfinished")
            yield done.pop(0)
    finally:
        deadline.cancel()


def replace(owner: object, **attributes: object) -> None:
    for name, value in attributes.items():
        setattr(owner, name, value)


def run_at_exit(function: Callable[..., object], *args: Any, **kwargs: Any) -> Callable[..., object]:
    if not in_library_import():
        Kit.process.at_exit.append(functools.partial(function, *args, **kwargs))
    return function


def forget_at_exit(function: Callable[..., object]) -> None:
    Kit.process.at_exit[:] = [handler for handler in Kit.process.at_exit if handler.func != function]


def install_threads() -> None:
    replace(
        threading, Thread=Thread, Timer=Timer, local=Local, Lock=Lock, RLock=RLock, Condition=Condition, Event=Event
    )
    replace(threading, current_thread=current_thread, currentThread=current_thread)
    replace(threading, get_ident=lambda: current_thread().ident, main_thread=lambda: Kit.process.part(MainThread))
    replace(threading, enumerate=lambda: [threading.main_thread(), *all_threads()])
    replace(threading, active_count=lambda: len(threading.enumerate()))
    replace(atexit, register=run_at_exit, unregister=forget_at_exit)
    replace(threading.Semaphore, acquire=acquire_semaphore, __enter__=acquire_semaphore)
    replace(queue.Queue, get=queue_get, put=queue_put)
    replace(queue, SimpleQueue=queue.Queue)
    replace(concurrent.futures, ThreadPoolExecutor=ThreadPoolExecutor, as_completed=as_completed)
    replace(concurrent.futures.thread, ThreadPoolExecutor=ThreadPoolExecutor)
    replace(concurrent.futures.Future, __hash__=Ordered.__hash__)
