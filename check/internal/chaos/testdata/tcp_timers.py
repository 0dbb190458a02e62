"""Process 1 prints at what time something happens to its connection with 3.  tcp_timers.py CASE ID

The schedule cuts them apart, or pauses 3, from 1 s to 7 s.
"""

from __future__ import annotations

import contextlib
import socket
import sys
import time

THREE = ("127.0.0.1", 9003)
case, me = sys.argv[1], int(sys.argv[2])
began = time.monotonic()


def sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - (time.monotonic() - began)))


def serve() -> None:
    server = socket.create_server(THREE, backlog=0)
    while True:
        with server.accept()[0] as peer, contextlib.suppress(OSError):
            while peer.recv(2, socket.MSG_WAITALL):
                peer.sendall(b"!")


def delayed_ack() -> None:
    peer = socket.create_connection(THREE, timeout=0.01)
    for _ in range(200):
        peer.send(b"a")
        peer.send(b"b")  # which waits for the acknowledgement of the first
        peer.recv(1)


def retransmission() -> None:
    peer = socket.create_connection(THREE)
    sleep_until(2)
    peer.send(b"ab")
    peer.recv(1)


def connect() -> None:
    sleep_until(2)
    socket.create_connection(THREE)


def backlog() -> None:
    sleep_until(2)
    socket.create_connection(THREE).close()
    socket.create_connection(THREE)


def keepalive() -> None:
    peer = socket.create_connection(THREE)
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option in socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT:
        peer.setsockopt(socket.IPPROTO_TCP, option, 2)
    with contextlib.suppress(OSError):
        peer.recv(1)


def user_timeout() -> None:
    peer = socket.create_connection(THREE)
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 3000)
    sleep_until(2)
    peer.send(b"ab")
    with contextlib.suppress(OSError):
        peer.recv(1)


def time_wait() -> None:
    socket.create_connection(THREE, source_address=("127.0.0.1", 7000)).close()
    while True:
        time.sleep(0.5)
        with contextlib.suppress(OSError), socket.socket() as again:
            again.bind(("127.0.0.1", 7000))
            return


print("leader 3", flush=True)
if me == 3:
    serve()
elif me == 1:
    sleep_until(0.1)
    globals()[case]()
    print(f"done at {time.monotonic() - began:.1f}", flush=True)
sys.stdin.read()
