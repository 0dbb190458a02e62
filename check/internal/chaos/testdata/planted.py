"""A sound election, unless it is given one of the mistakes below.  planted.py udp|tcp MISTAKE ME ID...

The leader sends heartbeats down. A follower that hears none asks those above it, and leads if none answers.
"""

from __future__ import annotations

import contextlib
import os
import socket
import sys
import threading
import time

protocol, mistake = sys.argv[1:3]
me, *ids = map(int, sys.argv[3:])
higher, lower = [i for i in ids if i > me], [i for i in ids if i < me]
reached = lower[:3] if mistake == "reaches-only-three" else lower
leader: int | None = 0
answered, heard = threading.Event(), threading.Event()
halted: set[int] = set()
suspects: set[int] = set()
links: dict[int, socket.socket] = {}

listener = socket.socket(type=socket.SOCK_DGRAM if protocol == "udp" else socket.SOCK_STREAM)
if mistake != "port-in-use-after-restart":
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
listener.bind(("127.0.0.1", 9000 + me))
sending = threading.Lock()


def follow(new: int | None) -> None:
    global leader
    if new != leader:
        print("leader", new, flush=True)
    leader = new


def send(kind: str, peers: list[int]) -> None:
    for peer in peers:
        data, address = f"{kind} {me}\n".encode(), ("127.0.0.1", 9000 + peer)
        if protocol == "udp":
            listener.sendto(data, address)
            continue
        with sending:
            try:
                links[peer] = links.get(peer) or socket.create_connection(address, timeout=0.1)
                links[peer].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                links[peer].sendall(data)
            except OSError:
                links.pop(peer, None)


def handle(message: bytes) -> None:
    kind, name = message.decode().split()
    sender = int(name)
    if kind == "election":
        send("ok", [sender])
    elif kind == "ok":
        answered.set()
    elif kind == "halt":
        halted.add(sender)
    elif kind == "coordinator":
        assert mistake != "chokes-on-repeat" or sender in halted
        halted.discard(sender)
        follow(sender)
        heard.set()
    elif mistake == "needs-halt-then-coordinator" and sender in halted:
        heard.set()
        follow(None)
    elif mistake != "never-forgives" or sender not in suspects:
        follow(sender)
        heard.set()


def read(peer: socket.socket) -> None:
    with peer, contextlib.suppress(OSError):
        if mistake == "one-read-is-one-message":
            while data := peer.recv(99):
                handle(data)
            return
        for line in peer.makefile("rb"):
            handle(line)
        while mistake == "spins-at-end-of-file":
            peer.recv(99)
            heard.set()


def listen() -> None:
    while protocol == "udp":
        handle(listener.recv(99))
    while True:
        threading.Thread(target=read, args=(listener.accept()[0],), daemon=True).start()


def elect() -> None:
    suspects.update([leader] if leader else [])
    follow(None)
    answered.clear()
    send("election", [] if mistake == "asks-nobody" else higher)
    if mistake == "clears-after-send":
        answered.clear()
    if not answered.wait(1):
        follow(me)
        send("halt", reached)
        send("coordinator", reached)
    elif mistake == "waits-for-ever":
        heard.wait()


def crash(_: threading.ExceptHookArgs) -> None:
    os._exit(1)


threading.excepthook = crash
if protocol == "tcp":
    listener.listen()
threading.Thread(target=listen, daemon=True).start()
elect()
while True:
    heard.clear()
    if leader == me:
        send("beat", reached)
        time.sleep(1)
    elif not heard.wait(3):
        elect()
        if mistake == "exits-after-failover":
            break
