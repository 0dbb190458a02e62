"""Waits a minute in each of Python's ways, and checks that a minute has passed."""

from __future__ import annotations

import asyncio
import contextlib
import queue
import socket
import threading
import time
from collections.abc import Iterator


@contextlib.contextmanager
def a_minute() -> Iterator[None]:
    began = time.monotonic(), time.time()
    with contextlib.suppress(queue.Empty, socket.timeout):
        yield
    assert abs(time.monotonic() - began[0] - 60) < 0.5
    assert abs(time.time() - began[1] - 60) < 0.5


def spin(done: threading.Event) -> None:
    while not done.is_set():
        pass


with a_minute():
    time.sleep(60)
with a_minute():
    queue.Queue[int]().get(timeout=60)
with a_minute():
    asyncio.run(asyncio.sleep(60))
with a_minute(), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
    udp.settimeout(60)
    udp.bind(("127.0.0.1", 7000))
    udp.recv(1)
with a_minute():  # beside a thread that never waits, and has the interpreter's lock
    finished = threading.Event()
    threading.Timer(60, finished.set).start()
    spin(finished)
print("leader 3")
