"""asyncio. The library's own tasks and streams run on the kit's timers and sockets."""

from __future__ import annotations

import functools
import selectors
import sys
from typing import Any

from .calls import Calls
from .network import Endpoint
from .outside import uptime
from .process import Kit, Stop, place, refuse, wait
from .sockets import address_info, ready, writable
from .threads import MainThread, Ordered, current_thread, replace

# A task's exception escapes when the task is dropped. One of these does so at once, unless the task is being awaited.
SLIPS = (ArithmeticError, AssertionError, AttributeError, LookupError, NameError, TypeError)


class Delay(float):
    """A time counted from now. asyncio gets these for its own sums, so that a sleep does not read the clock."""

    def __add__(self, seconds: float) -> Delay:
        return Delay(float(self) + seconds)


class Alarm:
    """What call_later returns."""

    def __init__(self, loop: Any, seconds: float, handle: Any) -> None:
        self._loop, self._handle = loop, handle
        self._timer: str | None = Kit.process.set_timer(f"timer at {place()}", seconds, self)
        if loop._unseen is not None:
            loop._unseen.append(self)

    def __call__(self) -> None:
        self._timer = None
        self._loop._fired.append(self._handle)
        if self not in (self._loop._unseen or ()):
            self._loop._write_to_self()

    def cancel(self) -> None:
        Kit.process.cancel_timer(self._timer, self)
        self._timer = None
        self._handle.cancel()

    def cancelled(self) -> bool:
        return bool(self._handle.cancelled())

    def when(self) -> float:
        refuse("asks when a timer is due, which the kit does not know.")


def adapt_asyncio(asyncio: Any) -> None:
    base: Any = asyncio.selector_events.BaseSelectorEventLoop

    class Loop(base):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__(selectors.SelectSelector())
            self._pending: list[Any] = []
            self._failed: list[Any] = []
            self._fired: list[Any] = []
            self._woken = False
            self._unseen: list[Alarm] | None = None  # while it waits, the timers that other threads have set meanwhile
            self.set_debug(False)
            Kit.process.assume("No asyncio task was collected as garbage while it waited: keep a reference to each.")

        def _nothing(self, *_: object) -> None:
            """The loop needs no socket to be woken."""

        _make_self_pipe = _close_self_pipe = __del__ = _nothing

        def add_signal_handler(self, *_: object) -> None:
            if type(current_thread()) is not MainThread:
                raise RuntimeError("set_wakeup_fd only works in main thread of the main interpreter")

        def _write_to_self(self) -> None:
            self._woken = True

        def call_soon(self, callback: Any, *args: Any, context: Any = None) -> Any:
            self._woken |= not Kit.process.task  # the kit wakes the loop; another thread must ask for that
            return super().call_soon(callback, *args, context=context)

        def time(self) -> float:
            return Delay() if sys._getframe(1).f_globals["__name__"].startswith("asyncio.") else uptime()

        def call_at(self, when: float, callback: Any, *args: Any, context: Any = None) -> Alarm:
            seconds = when if isinstance(when, Delay) else when - uptime()
            return Alarm(self, seconds, asyncio.Handle(callback, args, self, context))

        def call_later(self, delay: float, callback: Any, *args: Any, context: Any = None) -> Alarm:
            return self.call_at(Delay(delay), callback, *args, context=context)

        def create_task(self, coro: Any, **options: Any) -> Any:
            if Kit.process.stopped:
                raise Stop
            self._pending.append(task := super().create_task(coro, **options))
            task.add_done_callback(self._finished)
            return task

        def _finished(self, task: Any) -> None:
            self._pending.remove(task)
            # Other exceptions may well be awaited later, so they escape only when their task is dropped.
            if isinstance(task._exception, SLIPS):
                self._failed.append(task)

        async def getaddrinfo(self, host: str, port: int, **options: int) -> Any:
            if Kit.process.main_ended:  # the library looks names up in a pool
                raise RuntimeError("cannot schedule new futures after interpreter shutdown")
            Kit.process.assume(f"{host} has one address. With more, a refusal is a plain OSError in asyncio.")
            return address_info(host, port, **options)

        def call_exception_handler(self, context: dict[str, Any]) -> None:
            if self._exception_handler:
                self._exception_handler(self, context)
            elif "exception" in context and not Kit.process.stopped:
                Kit.process.escape(context["exception"])

        def _due(self) -> object:
            readers, writers = self._selector._readers, self._selector._writers
            return self._woken or ready(readers, Endpoint.readable) or ready(writers, writable)

        def _run_once(self) -> None:
            Kit.process.part(Calls).loop = self
            self._woken, self._unseen = bool(self._ready or self._fired or self._stopping), []
            wait(self._due)
            self._woken, self._unseen = False, None
            if self._selector._readers or self._selector._writers:
                self._process_events(self._selector.select(0))
            self._ready.extend(self._fired)  # after the sockets, as in the library
            self._fired.clear()
            for _ in range(len(self._ready)):
                if Kit.process.stopped:
                    raise Stop
                if self._ready[0].cancelled():
                    self._ready.popleft()
                else:
                    self._ready.popleft()._run()
            while self._failed and not self._ready:
                if (task := self._failed.pop())._log_traceback:  # nothing has awaited it
                    Kit.process.escape(task.exception())

    class Policy:
        new_event_loop = Loop

        def set_event_loop(self, loop: Any) -> None:
            current_thread().__loop = loop

        def get_event_loop(self) -> Any:
            thread = current_thread()
            if type(thread) is MainThread and not hasattr(thread, "_Policy__loop") and sys.version_info < (3, 14):
                self.set_event_loop(Loop())
            if not getattr(thread, "_Policy__loop", None):
                raise RuntimeError(f"There is no current event loop in thread {thread.name!r}.")
            return thread.__loop

    replace(asyncio.events, _event_loop_policy=Policy())
    replace(asyncio.Future, __hash__=Ordered.__hash__)
    for module in (asyncio, asyncio.tasks):
        replace(module, all_tasks=functools.partial(pending_tasks, asyncio.get_running_loop))
    replace(asyncio.tasks, _register_task=lambda task: None, _py_register_task=lambda task: None)
    if sys.version_info >= (3, 11):
        replace(asyncio.Timeout, when=Alarm.when)


def pending_tasks(running: Any, loop: Any = None) -> set[Any]:
    return {task for task in (loop or running())._pending if not task.done()}
