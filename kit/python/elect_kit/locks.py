"""Locks, events and queues."""

from __future__ import annotations

import queue
from collections.abc import Callable
from typing import Any

from .process import Kit, Task, place, wait


class Guard:
    """What `with` acquires and releases."""

    acquire: Callable[..., bool]
    release: Callable[..., None]

    def __enter__(self) -> bool:
        return self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()


class Lock(Guard):
    def __init__(self) -> None:
        self._owner: Task | None = None
        self._depth = 0

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if timeout != -1 and (timeout < 0 or not blocking):
            raise ValueError("a timeout must be positive, and is only for a call that blocks")
        task = Kit.process.task
        if self._depth:
            if task and blocking and timeout < 0 and (type(self) is RLock or not Kit.signals_by_lock):
                self._want(task)
            if not wait(lambda: not self._depth, 0 if not blocking else None if timeout < 0 else timeout):
                return False
        if task:
            task.wants = None
        self._owner, self._depth = task, 1
        return True

    def _want(self, task: Task) -> None:
        lines, owner, task.wants = [place()], self._owner, self
        while owner and owner is not task and owner.wants and len(lines) <= len(Kit.process.tasks):
            lines.append(place(owner.frame))
            owner = owner.wants._owner
        if owner is task:
            chain = ", whose owner waits at ".join(f"{line} for a lock" for line in lines)
            Kit.process.reply.setdefault("error", f"Deadlock: a thread waits at {chain} that the first thread owns.")

    def release(self) -> None:
        if not self._depth:
            raise RuntimeError("release unlocked lock")
        self._depth -= 1
        if not self._depth:
            self._owner = None

    def locked(self) -> bool:
        return self._depth > 0


class RLock(Lock):
    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if self._depth and self._owner is Kit.process.task:
            self._depth += 1
            return True
        return super().acquire(blocking, timeout)

    def release(self) -> None:
        if self._owner is not Kit.process.task:
            raise RuntimeError("cannot release un-acquired lock")
        super().release()


class Deadline:
    """One timer for several waits, so that none of them reads the clock."""

    def __init__(self, seconds: float | None) -> None:
        self.passed, self._timer = seconds is not None and seconds <= 0, None
        if seconds is not None and not self.passed:
            self._timer = Kit.process.set_timer(f"timeout at {place()}", seconds, self)

    def __call__(self) -> None:
        self.passed = True

    def cancel(self) -> None:
        Kit.process.cancel_timer(self._timer, self)


class Condition(Guard):
    def __init__(self, lock: Lock | None = None) -> None:
        self._lock = lock or RLock()
        self._waiters: list[object] = []
        self.acquire, self.release = self._lock.acquire, self._lock.release

    def locked(self) -> bool:
        return self._lock.locked()

    def _is_owned(self) -> bool:
        return self.locked() and (type(self._lock) is not RLock or self._lock._owner is Kit.process.task)

    def wait(self, timeout: float | None = None) -> bool:
        return bool(self._wait(None, timeout))

    def wait_for(self, predicate: Callable[[], Any], timeout: float | None = None) -> Any:
        if timeout is None:
            while not (result := predicate()):
                self.wait()
            return result
        return predicate() or self._wait(predicate, timeout) and predicate() or predicate()

    def _wait(self, predicate: Callable[[], Any] | None, timeout: float | None) -> bool:
        lock, depth, ticket = self._lock, self._lock._depth, object()
        if not self._is_owned():
            raise RuntimeError("cannot wait on un-acquired lock")
        deadline = Deadline(timeout)
        while True:
            self._waiters.append(ticket)
            lock._owner, lock._depth = None, 0
            wait(lambda: ticket not in self._waiters or deadline.passed)
            if not (notified := ticket not in self._waiters):
                self._waiters.remove(ticket)
            lock.acquire()
            lock._depth = depth
            if not predicate or deadline.passed or predicate():
                deadline.cancel()
                return notified

    def notify(self, n: int = 1) -> None:
        if not self._is_owned():
            raise RuntimeError("cannot notify on un-acquired lock")
        del self._waiters[:n]

    def notify_all(self) -> None:
        self.notify(len(self._waiters))

    notifyAll = notify_all


class Event:
    def __init__(self) -> None:
        self._flag = False
        self._waiters: list[object] = []  # a clear() right after set() must not take back their waking

    def is_set(self) -> bool:
        return self._flag

    isSet = is_set

    def set(self) -> None:
        self._flag = True
        self._waiters.clear()

    def clear(self) -> None:
        self._flag = False

    def wait(self, timeout: float | None = None) -> bool:
        if self._flag:
            return True
        self._waiters.append(ticket := object())
        if not (woken := wait(lambda: ticket not in self._waiters, timeout)):
            self._waiters.remove(ticket)
        return woken


def acquire_semaphore(self: Any, blocking: bool = True, timeout: float | None = None) -> bool:
    if not blocking and timeout is not None:
        raise ValueError("can't specify timeout for non-blocking acquire")
    acquired = wait(lambda: self._value > 0, timeout if blocking else 0)
    self._value -= acquired
    return acquired


def await_queue(self: Any, until: Callable[[], object], block: bool, timeout: float | None) -> bool:
    if block and timeout is not None and timeout < 0:
        raise ValueError("'timeout' must be a non-negative number")
    return wait(lambda: until() or getattr(self, "is_shutdown", False), timeout if block else 0)


def queue_get(self: Any, block: bool = True, timeout: float | None = None) -> Any:
    if not await_queue(self, self._qsize, block, timeout):
        raise queue.Empty
    if not self._qsize():
        raise vars(queue)["ShutDown"]
    return self._get()


def queue_put(self: Any, item: Any, block: bool = True, timeout: float | None = None) -> None:
    if not await_queue(self, lambda: not 0 < self.maxsize <= self._qsize(), block, timeout):
        raise queue.Full
    if getattr(self, "is_shutdown", False):
        raise vars(queue)["ShutDown"]
    self._put(item)
    self.unfinished_tasks += 1
