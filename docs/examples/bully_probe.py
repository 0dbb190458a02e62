"""Bully that finds a dead leader by pinging it.  elect verify --timed --faults restart -- python3 bully_probe.py"""

from __future__ import annotations

import json
import sys
from typing import Any

MILLISECONDS = {"answer": 300, "result": 800, "period": 400, "pong": 300}


class Probe:
    def __init__(self, me: int, ids: list[int]) -> None:
        self.me, self.ids = me, ids
        self.leader: int | None = None
        self.timer: str | None = None  # at most one runs, so it is the phase
        self.reply: dict[str, Any] = {}

    def send(self, to: int, kind: str) -> None:
        self.reply.setdefault("send", []).append({"to": to, "message": {"kind": kind}})

    def wait(self, timer: str) -> None:
        if self.timer not in (None, timer):
            self.reply["cancel"] = [self.timer]
        self.timer, self.reply["set"] = timer, {timer: MILLISECONDS[timer]}

    def elect(self) -> None:
        higher = [peer for peer in self.ids if peer > self.me]
        if not higher:
            return self.win()
        self.leader = None
        self.wait("answer")
        for peer in higher:
            self.send(peer, "election")

    def win(self) -> None:
        self.leader = self.me
        for peer in self.ids:
            if peer < self.me:
                self.send(peer, "coordinator")

    def on_timer(self, timer: str) -> None:
        self.timer = None
        if timer == "answer":
            self.win()
        elif timer == "period" and self.leader is not None:
            self.send(self.leader, "ping")
            self.wait("pong")
        else:
            self.elect()

    def on_message(self, sender: int, kind: str) -> None:
        if kind == "election":
            self.send(sender, "ok")
            if self.leader == self.me:
                self.send(sender, "coordinator")
            elif self.leader is not None:
                self.elect()
        elif kind == "ok" and self.timer == "answer":
            self.wait("result")
        elif kind == "coordinator":
            self.leader = sender
            self.wait("period")
        elif kind == "ping" and self.leader == self.me:
            self.send(sender, "pong")
        elif kind == "pong" and self.timer == "pong" and sender == self.leader:
            self.wait("period")


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        if request["op"] == "start":
            process = Probe(request["id"], request["ids"])
            process.elect()
        elif request["op"] == "receive":
            process.on_message(request["from"], request["message"]["kind"])
        else:
            process.on_timer(request["timer"])
        # The leader and the running timers are all that it remembers, so "state" has nothing to add.
        print(json.dumps({**process.reply, "leader": process.leader, "state": {}}), flush=True)
        process.reply = {}


if __name__ == "__main__":
    main()
