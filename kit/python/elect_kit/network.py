"""The system's side of TCP and UDP between members: addresses, connections and their messages."""

from __future__ import annotations

import errno
import functools
import operator
import os
import re
import socket
import zlib
from typing import Any

from .process import Kit, envelope, refuse

Address = tuple[str, int]
Key = tuple[int, str, bool]  # of a connection: the peer, its name, and whether the peer dialled
BROADCAST = re.compile(r"(?!2(2[4-9]|3\d)\.).*\.255")
MULTICAST = re.compile(r"2(2[4-9]|3\d)(\.\d+){3}")
FIRST_EPHEMERAL, EPHEMERALS = 61000, 500  # each member has its own, so a port tells whose it is
TIME_WAIT_SECONDS = 60


def failure(number: int) -> OSError:
    return OSError(number, os.strerror(number))


@functools.cache
def resolve(host: str | None) -> str:
    """Returns an IP address, as a real socket reports one. A name gets one that is made up."""
    if host in (None, "", "localhost", "0.0.0.0", "::1"):
        return "127.0.0.1"
    if host == "<broadcast>":
        return "255.255.255.255"
    if re.fullmatch(r"[\d.]+|.*:.*", str(host)):
        return str(host)
    number = zlib.crc32(str(host).lower().encode())
    return f"10.{number >> 16 & 255}.{number >> 8 & 255}.{1 + number % 254}"


def checked(address: Any) -> Address:
    """Raises what a real socket would, if an address is malformed."""
    if not isinstance(address, tuple):
        raise TypeError(f"AF_INET address must be tuple, not {type(address).__name__}")
    if len(address) not in (2, 4) or not isinstance(address[0], (str, bytes)):
        raise TypeError("AF_INET address must be a pair (host, port)")
    if not 0 <= operator.index(address[1]) <= 65535:
        raise OverflowError("port must be 0-65535.")
    return address[0] if isinstance(address[0], str) else address[0].decode(), address[1]


def given_addresses(member: int) -> list[Address]:
    if not Kit.options.address:
        refuse('opens a socket. Say where each member listens, as in address=lambda i: ("localhost", 5000 + i).')
    given = Kit.options.address(member)
    return given if isinstance(given, list) else [given]


def addresses(member: int) -> list[Address]:
    return [(resolve(host), int(port)) for host, port in given_addresses(member)]


def name_of(host: str) -> str:
    names = (name for member in Kit.process.ids for name, _ in given_addresses(member))
    return next((name for name in names if name and resolve(name) == resolve(host)), host)


def member_at(address: Address) -> int:
    host, port, ids = resolve(address[0]), address[1], Kit.process.ids
    known = [(member, where) for member in ids for where in addresses(member)]
    members = {member for member, where in known if where == (host, port)}
    if not members and 0 <= port - FIRST_EPHEMERAL < EPHEMERALS * len(ids):
        return ids[(port - FIRST_EPHEMERAL) // EPHEMERALS]
    members = members or {member for member, where in known if where[0] == host}
    if len(members) != 1:
        refuse(f"uses a real socket: {address[0]}:{port} is not one member's, by the wrapper's address=...")
    return members.pop()


class Endpoint:
    """The system's side of a socket. It lasts only as long as something can come of it."""

    def __init__(self, key: Key | None = None) -> None:
        self.host = ""  # the address that it is bound to; with none, all of the member's
        self.port = 0
        self.peer: Address | None = None
        self.key = key
        self.queue: list[Any] | None = None  # datagrams, or what waits to be accepted
        self.data = b""
        self.withheld = b""  # it has arrived, and will be read together with what comes next
        self.options: dict[str, int | bytes] = {}
        self.groups: list[str] = []  # for multicast
        self.connecting = self.abandoned = False
        self.error = 0
        self.ended = False  # the peer writes no more
        self.gone = False  # it reads no more
        self.shut = False  # this side writes no more
        self.unread = False  # the peer died before it had read something
        self.lingers = False  # it was accepted on a port without SO_REUSEADDR

    def is_over(self) -> bool:
        """Reports whether both sides have closed, or one has reset it."""
        return self.gone and self.shut

    def has(self, option: str, default: int = 0) -> bool:
        value = self.options.get(option, default)
        return any(value) if isinstance(value, bytes) else bool(value)

    def shares(self) -> bool:
        return self.has("SO_REUSEADDR") or self.has("SO_REUSEPORT")

    def readable(self) -> bool:
        return bool(self.queue or self.data or self.ended or self.error)

    def hears(self, group: str | None) -> bool:
        """Reports whether it gets what is sent to a group or to all, or with None to its member."""
        if group is None:
            return not self.host or self.host in (host for host, _ in addresses(Kit.process.me))
        joined = group in ("224.0.0.1", *self.groups) or not MULTICAST.fullmatch(group)  # every host is in the first
        return joined and self.host in ("", group)

    def segment(self, kind: str, **fields: Any) -> tuple[int, dict[str, Any]]:
        """Returns the peer, and a message of this connection for it."""
        assert self.key
        member, name, accepted = self.key
        return member, {"kind": kind, "back" if accepted else "on": name, **fields}

    def tell(self, kind: str, **fields: Any) -> None:
        Kit.process.send(*self.segment(kind, **fields), refusable=kind in ("connect", "data"), stream=True)

    def resets(self) -> bool:
        """As in TCP, a close with something unread is a reset."""
        return bool(self.data or self.withheld)

    def keeps_port(self) -> bool:
        """The side that closes first keeps its port for a while."""
        return self.lingers and not (self.ended or self.resets())

    def __call__(self, more: bytes = b"") -> None:
        """Lets the program read what was withheld. A timer calls this if nothing follows."""
        self.data, self.withheld = self.data + self.withheld + more, b""

    def close(self, reset: bool = False) -> None:
        network: Network = Kit.process.part(Network)
        for waiting in self.queue or ():
            if isinstance(waiting, Endpoint):
                waiting.close(reset=True)
            elif not isinstance(waiting, tuple):
                waiting.close()
        for key, ends in list(network.bound.items()):
            if self in ends:
                ends.remove(self)
            if not ends:
                del network.bound[key]
        if self.connecting:
            self.abandoned = True  # its name stays taken until the answer comes
        elif self.key and network.connections.get(self.key) is self:
            del network.connections[self.key]
            last = (Kit.process.reply.get("send") or [{}])[-1]
            on = "back" if self.key[2] else "on"
            if self.keeps_port() and not reset:
                network.in_use = sorted({*network.in_use, self.port})
            if reset or self.resets():
                self.tell("reset")
            elif last.get("to") == self.key[0] and last["message"].get(on) == self.key[1] and "text" in last["message"]:
                last["message"]["close"] = True  # one message less to put in every order
            else:
                self.tell("close")


class Network:
    def __init__(self) -> None:
        self.bound: dict[tuple[int, int], list[Endpoint]] = {}  # by type and port
        self.connections: dict[Key, Endpoint] = {}
        self.files: dict[int, Endpoint] = {}
        self.in_use: list[int] = []  # TCP ports that connections have left in TIME_WAIT
        self.open = 0  # sockets and their files
        self.default_timeout: float | None = None

    def closing(self) -> list[dict[str, Any]]:
        """Returns what the system sends if the process ends now."""
        unaccepted = [waiting for ends in self.bound.values() for end in ends for waiting in end.queue or ()]
        ends = [self.connections[key] for key in sorted(self.connections)]
        return [envelope(*end.segment("reset" if end.resets() or end in unaccepted else "close"), True) for end in ends]

    def ports_left(self) -> list[int]:
        """Returns the ports that stay in use if the process ends now."""
        return sorted({*self.in_use, *(end.port for end in self.connections.values() if end.keeps_port())})

    def is_in_use(self, port: int) -> bool:
        """Only a program that finds its port in use pays for the timer that frees it."""
        name = f"TIME_WAIT of port {port}"
        if port in self.in_use and name not in Kit.process.timers:
            Kit.process.set_timer(name, TIME_WAIT_SECONDS, functools.partial(self.free, port))
        return port in self.in_use

    def free(self, port: int) -> None:
        self.in_use.remove(port)

    def listener(self, port: int) -> Endpoint | None:
        ends = self.bound.get((socket.SOCK_STREAM, port), ())
        return next((end for end in ends if end.hears(None) and end.queue is not None and not end.ended), None)

    def datagram_ends(self, message: dict[str, Any], field: str) -> list[Endpoint]:
        return self.bound.get((socket.SOCK_DGRAM, message.get(field, addresses(Kit.process.me)[0][1])), [])

    def receive_datagram(self, sender: int, message: dict[str, Any]) -> None:
        if message.pop("late", False):
            Kit.process.set_timer("late datagram", 0, functools.partial(self.receive_datagram, sender, message))
            return
        host, port = addresses(sender)[0]
        source, group = (host, message.get("source", port)), message.get("group")
        ends = [end for end in self.datagram_ends(message, "port") if end.peer in (None, source) and end.hears(group)]
        for end in ends if group else ends[-1:]:
            assert end.queue is not None
            end.queue.append((message.get("text", message["kind"]).encode("latin-1"), source))
        if not ends and "connected" in message:
            Kit.process.send(sender, {"kind": "unreachable", "returns": message})

    def receive(self, sender: int, message: dict[str, Any]) -> None:
        if "returns" in message:
            return self.refused(sender, message["returns"])
        if not message.keys() & {"on", "back"}:
            return self.receive_datagram(sender, message)
        kind, key = message["kind"], (sender, message.get("on") or message["back"], "on" in message)
        end = self.connections.get(key)
        if kind == "connect":
            self.receive_connect(key, message["port"])
        elif not end:  # whoever has closed it has said so, unless the peer has only just accepted
            if kind == "accept":
                Endpoint(key).tell("close")
        elif kind == "refuse":
            self.drop(key, errno.ECONNREFUSED)
        elif kind == "accept":
            end.connecting = False
            if end.abandoned:
                end.close()
        elif not end.connecting:  # links keep their order, so all before the answer belongs to an earlier connection
            self.receive_segment(end, message)

    def receive_connect(self, key: Key, port: int) -> None:
        self.drop(key)
        end, listener = Endpoint(key), self.listener(port)
        if not listener or listener.queue is None:
            return end.tell("refuse")
        end.port, end.lingers, self.connections[key] = port, not listener.shares(), end
        end.peer = (addresses(key[0])[0][0], dialling_port(key[0], key[1]))
        listener.queue.append(end)
        end.tell("accept")

    def receive_segment(self, end: Endpoint, message: dict[str, Any]) -> None:
        assert end.key
        kind, data = message["kind"], message.get("text", "").encode("latin-1")
        timer = f"join {'from' if end.key[2] else 'to'} {end.key[0]} #{end.key[1]}"
        Kit.process.cancel_timer(timer, end)
        if message.pop("split", False):  # a first byte alone cuts any header, and a last byte alone any body
            end(data[:1])
            last = {**message, "text": message["text"][-1]}
            Kit.process.later += [functools.partial(end, data[1:-1]), functools.partial(self.receive, end.key[0], last)]
        elif "join" in message and "close" not in message:
            end.withheld += data
            Kit.process.set_timer(timer, 0, end)
        else:
            end(data)
            end.ended |= kind == "shutdown"
            if kind in ("close", "reset") or "close" in message:
                reset = kind == "reset" or end.unread
                end.shut |= reset
                self.drop(end.key, errno.ECONNRESET if reset and not end.ended else 0)

    def refused(self, to: int, message: dict[str, Any]) -> None:
        for sender in self.datagram_ends(message, "source") if "connected" in message else ():
            sender.error = errno.ECONNREFUSED if sender.peer else 0
        key = (to, message.get("on") or message.get("back", ""), "back" in message)
        end = self.connections.get(key)
        if end and end.connecting and message["kind"] == "connect":
            self.drop(key, errno.ECONNREFUSED)
        elif end and not end.connecting and message["kind"] == "data":
            end.unread = True  # what the peer wrote before it died is still on its way, and then its close

    def drop(self, key: Key, error: int = 0) -> None:
        if end := self.connections.pop(key, None):
            end.connecting, end.ended, end.gone, end.unread, end.error = False, True, True, False, error


def dialling_port(member: int, connection: str) -> int:
    return first_ephemeral(member) + EPHEMERALS - int(connection.split(".")[-1])


def first_ephemeral(member: int) -> int:
    return FIRST_EPHEMERAL + EPHEMERALS * Kit.process.ids.index(member)
