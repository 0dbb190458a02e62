"""Bully over UDP, as it is often written.  python3 bully.py MY_ID ID..."""

import socket
import sys
import threading
import time


class Node:
    def __init__(self, me: int, ids: list[int]) -> None:
        self.me, self.ids = me, ids
        self.leader: int | None = None
        self.answered, self.heard = threading.Event(), threading.Event()
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("localhost", 9000 + me))

    def follow(self, leader: int | None) -> None:
        if leader != self.leader:
            print("leader is", leader, flush=True)
        self.leader = leader

    def send(self, text: bytes, peers: list[int]) -> None:
        for peer in peers:
            self.socket.sendto(text, ("localhost", 9000 + peer))

    def listen(self) -> None:
        while True:
            text, (_, port) = self.socket.recvfrom(100)
            if text == b"election":
                self.send(b"ok", [port - 9000])
            elif text == b"ok":
                self.answered.set()
            elif text == b"coordinator":
                self.follow(port - 9000)
                self.heard.set()

    def elect(self) -> None:
        self.follow(None)
        self.answered.clear()
        self.send(b"election", [peer for peer in self.ids if peer > self.me])
        if self.answered.wait(1):
            self.heard.wait()  # for the winner
        else:
            self.follow(self.me)

    def run(self) -> None:
        threading.Thread(target=self.listen, daemon=True).start()
        while True:
            self.heard.clear()
            if self.leader == self.me:
                self.send(b"coordinator", [peer for peer in self.ids if peer < self.me])
                time.sleep(1)
            elif self.leader is None or not self.heard.wait(3):
                self.elect()


if __name__ == "__main__":
    Node(int(sys.argv[1]), [int(arg) for arg in sys.argv[2:]]).run()
