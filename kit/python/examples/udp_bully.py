"""Bully over UDP, with heartbeats. One thread reads the socket, one works off a queue, and timers feed it too.

python3 udp_bully.py MY_ID ID...
"""

import json
import logging
import queue
import socket
import sys
import threading

SECONDS = {"beat": 1.0, "silence": 3.0, "answer": 1.5, "result": 3.0}

log = logging.getLogger("bully")
me, ids = int(sys.argv[1]), [int(arg) for arg in sys.argv[2:]]
leader: int | None = None
timer: threading.Timer | None = None
waiting_for = ""
events: queue.Queue[tuple[str, int]] = queue.Queue()
sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
sock.bind(("127.0.0.1", 9000 + me))


def send(kind: str, peers: list[int]) -> None:
    for peer in peers:
        sock.sendto(json.dumps([kind, me]).encode(), ("127.0.0.1", 9000 + peer))


def listen() -> None:
    while True:
        data, _ = sock.recvfrom(1024)
        kind, sender = json.loads(data)
        events.put((kind, sender))


def wait_for(event: str) -> None:
    global timer, waiting_for
    if timer:
        timer.cancel()
    timer, waiting_for = threading.Timer(SECONDS[event], events.put, [(event, me)]), event
    timer.start()


def elect() -> None:
    global leader
    log.info("%d calls an election", me)
    leader = None
    send("election", [peer for peer in ids if peer > me])
    wait_for("answer")


def handle(event: str, sender: int) -> None:
    global leader
    if event in ("answer", "beat"):
        leader = me
        send("coordinator", [peer for peer in ids if peer < me])
        wait_for("beat")
    elif event in ("silence", "result"):
        elect()
    elif event == "election":
        send("ok", [sender])
    elif event == "ok" and waiting_for == "answer":
        wait_for("result")
    elif event == "coordinator":
        leader = sender
        wait_for("silence")


logging.basicConfig(level=logging.INFO)
threading.Thread(target=listen, daemon=True).start()
elect()
while True:
    handle(*events.get())
