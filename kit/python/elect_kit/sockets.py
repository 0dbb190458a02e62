"""The program's side of TCP and UDP: sockets, and waiting on several of them."""

from __future__ import annotations

import contextlib
import errno
import re
import select
import selectors
import socket
import sys
import traceback
from collections.abc import Callable, Iterable
from typing import Any

from .files import SocketFile
from .modules import refuse_library
from .network import (
    BROADCAST,
    MULTICAST,
    Address,
    Endpoint,
    Network,
    addresses,
    checked,
    dialling_port,
    failure,
    first_ephemeral,
    member_at,
    name_of,
    resolve,
)
from .outside import Keyboard
from .process import Kit, after_send, first_free, futile, installed_library, refuse, wait
from .threads import Ordered, replace

WORD_ALONE = re.compile(r"[A-Za-z_]{1,30}")
LARGEST_DATAGRAM = 65507
REAL_SOCKET = socket.socket
HARMLESS_FLAGS = getattr(socket, "MSG_NOSIGNAL", 0) | getattr(socket, "MSG_DONTWAIT", 0)  # a send never waits here

# The options that the kit obeys, or that change nothing in its network.
OPTIONS = {
    (level, getattr(socket, name)): name
    for level, names in (
        (socket.SOL_SOCKET, "SO_REUSEADDR SO_REUSEPORT SO_BROADCAST SO_KEEPALIVE SO_RCVBUF SO_SNDBUF SO_TYPE"),
        (socket.IPPROTO_TCP, "TCP_NODELAY TCP_KEEPIDLE TCP_KEEPINTVL TCP_KEEPCNT TCP_QUICKACK"),
        (socket.IPPROTO_IP, "IP_TOS IP_TTL IP_MULTICAST_TTL IP_MULTICAST_LOOP"),
        (socket.IPPROTO_IPV6, "IPV6_V6ONLY"),
    )
    for name in names.split()
    if hasattr(socket, name)
}


class Socket(Ordered):
    def __init__(self, family: int = -1, type: int = -1, proto: int = -1, fileno: int | None = None) -> None:
        self._network: Network = Kit.process.part(Network)
        self._end, self._users, self._waiters, self._closed, self._fd = Endpoint(), 1, 0, False, 0
        self._network.open += 1
        if library := installed_library(reversed([frame for frame, _ in traceback.walk_stack(sys._getframe())])):
            refuse_library(library)
        self.family = socket.AF_INET if family == -1 else family
        self.type, self.proto = socket.SOCK_STREAM if type == -1 else type, max(0, proto)
        known = self.family in (socket.AF_INET, socket.AF_INET6) and self.type in (
            socket.SOCK_STREAM,
            socket.SOCK_DGRAM,
        )
        if not known or fileno is not None:
            refuse("uses a real socket: the kit has only TCP and UDP.")
        self.timeout: float | None = self._network.default_timeout

    def _check_open(self) -> None:
        if not self._users:
            futile("uses a socket that it has closed")
            raise failure(errno.EBADF)

    def _check(self) -> Endpoint:
        self._check_open()
        if self._end.error and not self._end.data:
            error, self._end.error = self._end.error, 0
            raise failure(error)
        return self._end

    def _check_stream(self) -> Endpoint:
        end = self._check()
        if self.type == socket.SOCK_DGRAM:
            raise failure(errno.EOPNOTSUPP)
        return end

    def _await(self, until: Callable[[], object]) -> Endpoint:
        """As on Linux, a close does not wake a thread that waits, and takes effect only after it."""
        end = self._check()
        self._waiters += 1
        try:
            if not wait(until, self.timeout):
                raise TimeoutError("timed out") if self.timeout else failure(errno.EAGAIN)
        finally:
            self._waiters -= 1
            self._close_if_unused()
        return self._check() if self._users or self.timeout is not None else end

    def bind(self, address: Address) -> None:
        (host, port), end, bound = checked(address), self._check(), self._network.bound
        if end.port or end.key:
            raise failure(errno.EINVAL)
        host = "" if host in ("", "0.0.0.0", "::") else resolve(host)
        own = not host or host.startswith("127.") or host in (own for own, _ in addresses(Kit.process.me))
        if not (own or BROADCAST.fullmatch(host) or MULTICAST.fullmatch(host)):
            refuse(f"binds {host}, which is not this member's by the wrapper's address=...")
        for other in bound.get((self.type, port), ()):
            overlaps = host == other.host or "" in (host, other.host)
            if overlaps and self.type == socket.SOCK_STREAM and end.has("SO_REUSEPORT") and other.has("SO_REUSEPORT"):
                refuse("shares a TCP port between two sockets, which the kit does not imitate.")
            if overlaps and not (self.type == socket.SOCK_DGRAM and end.shares() and other.shares()):
                raise failure(errno.EADDRINUSE)
        if self.type == socket.SOCK_STREAM and self._network.is_in_use(port):
            raise failure(errno.EADDRINUSE)
        first = first_ephemeral(Kit.process.me)
        end.host, end.port = host, port or first_free(bound, lambda n: (self.type, first + n))[1]
        bound.setdefault((self.type, end.port), []).append(end)
        end.queue = [] if self.type == socket.SOCK_DGRAM else None

    def listen(self, backlog: int = 0) -> None:
        end = self._check_stream()
        if end.key:
            raise failure(errno.EINVAL)
        if not end.port:
            self.bind(("", 0))
        end.queue = end.queue or []

    def accept(self) -> tuple[Any, Address]:
        if self._check_stream().queue is None or not (backlog := self._await(self._end.readable).queue):
            raise failure(errno.EINVAL)
        waiting = backlog.pop(0)
        if not isinstance(waiting, Endpoint):
            return waiting, waiting.peer  # a call by xmlrpc
        connection = Socket(self.family)
        connection._end = waiting
        return connection, waiting.peer or ("", 0)

    def connect(self, address: Address) -> None:
        address, end, connections = checked(address), self._check(), self._network.connections
        if end.key or self.type == socket.SOCK_STREAM and end.queue is not None:
            raise failure(errno.EALREADY if end.connecting else errno.EISCONN)
        if self.type == socket.SOCK_DGRAM and not end.port:
            self.bind(("", 0))
        end.peer = (resolve(address[0]), address[1])
        if self.type == socket.SOCK_STREAM:
            member, life = member_at(address), f"{Kit.process.life}." if Kit.process.life else ""
            end.key = key = first_free(connections, lambda n: (member, f"{life}{n}", False))
            connections[key], end.connecting, end.ended, end.gone = end, True, False, False
            end.tell("connect", port=address[1])
            if self.timeout == 0:
                raise failure(errno.EINPROGRESS)
            try:
                self._await(lambda: not end.connecting)
            except ConnectionRefusedError:
                end.key = end.peer = None
                end.error = errno.ECONNABORTED if self.timeout else 0  # what Linux answers to the next try
                raise

    def connect_ex(self, address: Address) -> int:
        try:
            self.connect(address)
        except OSError as error:
            return error.errno or errno.EAGAIN
        return 0

    def send(self, data: bytes, flags: int = 0) -> int:
        end, text = self._check(), memoryview(data).tobytes().decode("latin-1")
        if flags & ~HARMLESS_FLAGS:
            refuse("passes flags to send, which the kit's sockets do not have.")
        if self.type == socket.SOCK_DGRAM:
            if not end.peer:
                raise failure(errno.EDESTADDRREQ)
            return self.sendto(data, end.peer)
        if end.connecting:
            self._await(lambda: not end.connecting)
        if end.shut or not end.key:
            raise failure(errno.EPIPE)
        if end.gone:
            end.shut = True  # as in TCP, only the second write to a closed connection fails
        elif text:
            if len(text) > 1 and Kit.process.offer("split"):
                end.tell("data", text=text, split=True)
            elif Kit.process.offer("join"):
                end.tell("data", text=text, join=True)
            else:
                end.tell("data", text=text)
            after_send()
        return len(text)

    def sendall(self, data: bytes, flags: int = 0) -> None:
        self.send(data, flags)

    def sendto(self, data: bytes, *rest: Any) -> int:
        if not 1 <= len(rest) <= 2:
            raise TypeError(f"sendto() takes 2 or 3 arguments ({1 + len(rest)} given)")
        if self.type == socket.SOCK_STREAM:
            return self.send(data)
        host, port = address = checked(rest[-1])
        if not self._check().port:
            self.bind(("", 0))
        text, host = memoryview(data).tobytes().decode("latin-1"), resolve(host)
        broadcast, multicast = BROADCAST.fullmatch(host), MULTICAST.fullmatch(host)
        if broadcast and not self._end.has("SO_BROADCAST"):
            raise failure(errno.EACCES)
        if len(text) > LARGEST_DATAGRAM:
            raise failure(errno.EMSGSIZE)
        for member in Kit.process.ids if broadcast or multicast else [member_at(address)]:
            # People read these in a failing run, so a word stands for itself, and a member's usual port goes unsaid.
            message: dict[str, Any] = (
                {"kind": text} if WORD_ALONE.fullmatch(text) else {"kind": "datagram", "text": text}
            )
            for field, number, owner in ("port", port, member), ("source", self._end.port, Kit.process.me):
                if number != addresses(owner)[0][1]:
                    message[field] = number
            if not (broadcast or multicast):
                connected = self._end.peer == (host, port)  # only such a socket hears of a closed port
                send_datagram(member, {**message, "connected": True} if connected else message)
            elif broadcast or member != Kit.process.me or self._end.has("IP_MULTICAST_LOOP", default=1):
                send_datagram(member, {**message, "group": host})
        after_send()
        return len(text)

    def recvfrom(self, size: int, flags: int = 0) -> tuple[bytes, Any]:
        if flags:
            refuse("passes flags to recv, which the kit's sockets do not have.")
        if size < 0:
            raise ValueError("negative buffersize in recv")
        if self.type == socket.SOCK_STREAM and not self._check().key:
            raise failure(errno.ENOTCONN)
        end = self._await(self._end.readable)
        if end.queue:
            data, source = end.queue.pop(0)
            return data[:size], source
        if not end.data:
            futile("reads the end of a connection that its peer has closed")
        data, end.data = end.data[:size], end.data[size:]
        return data, None

    def recv(self, size: int, flags: int = 0) -> bytes:
        return self.recvfrom(size, flags)[0] if size else b""

    def shutdown(self, how: int) -> None:
        self._check_open()
        end = self._end
        end.ended |= how != socket.SHUT_WR
        if not (end.peer or self.type == socket.SOCK_STREAM and end.queue is not None) or end.is_over():
            raise failure(errno.ENOTCONN)  # though a thread that waits on it wakes
        if how != socket.SHUT_RD and end.key and not (end.shut or end.gone):
            end.tell("shutdown")
        end.shut |= how != socket.SHUT_RD

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._release()

    def _release(self) -> None:
        self._users -= 1
        self._close_if_unused()

    def _close_if_unused(self) -> None:
        alive = not Kit.process.stopped and self._network is Kit.process.parts.get(Network)
        if alive and not (self._users or self._waiters):
            self._network.open -= 1
            self._network.files.pop(self._fd, None)
            self._end.close()
            self._end, self._fd = Endpoint(), 0  # so that one closed socket is like another

    __del__ = close

    def __enter__(self) -> Socket:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def fileno(self) -> int:
        if self._users and not self._fd:
            self._fd = first_free(self._network.files, lambda n: 1000 + n)
            self._network.files[self._fd] = self._end
        return self._fd if self._users else -1

    def makefile(self, mode: str = "r", buffering: int | None = None, **options: Any) -> SocketFile:
        if not set(mode) <= set("rwb"):
            raise ValueError(f"invalid mode {mode!r} (only r, w, b allowed)")
        if buffering == 0 and "b" not in mode:
            raise ValueError("unbuffered streams must be binary")
        if options.get("newline") not in (None, "", "\n"):
            refuse("sets a newline that the files of the kit's sockets do not have.")
        self._users += 1
        return SocketFile(self, mode, buffering, **options)

    def getsockname(self) -> Address:
        self._check_open()
        end = self._end
        host = end.host or (addresses(Kit.process.me)[0][0] if end.peer else "0.0.0.0")
        return host, dialling_port(Kit.process.me, end.key[1]) if end.key and not end.port else end.port

    def getpeername(self) -> Address:
        self._check_open()
        if not self._end.peer or self._end.connecting or self._end.is_over():
            raise failure(errno.ENOTCONN)
        return self._end.peer

    def settimeout(self, seconds: float | None) -> None:
        if seconds is not None and seconds < 0:
            raise ValueError("Timeout value out of range")
        self._check_open()
        self.timeout = None if seconds is None else float(seconds)

    def gettimeout(self) -> float | None:
        return self.timeout

    def setblocking(self, blocking: bool) -> None:
        self.settimeout(None if blocking else 0)

    def getblocking(self) -> bool:
        return self.timeout != 0

    def setsockopt(self, level: int, option: int, value: Any) -> None:
        self._check_open()
        end = self._end
        if level == socket.IPPROTO_IP and option in (socket.IP_ADD_MEMBERSHIP, socket.IP_DROP_MEMBERSHIP):
            group = {socket.inet_ntoa(value[:4])}
            end.groups = sorted({*end.groups} | group if option == socket.IP_ADD_MEMBERSHIP else {*end.groups} - group)
        elif (level, option) != (socket.IPPROTO_IP, socket.IP_MULTICAST_IF):  # the kit has one interface
            end.options[option_name(level, option)] = value if isinstance(value, int) else bytes(value)

    def getsockopt(self, level: int, option: int, *size: int) -> Any:
        self._check_open()
        if (level, option) == (socket.SOL_SOCKET, socket.SO_ERROR):
            error, self._end.error = self._end.error, 0
            return error
        # Only the system knows its defaults and its rounding. This socket of its is never bound or connected.
        with contextlib.closing(socket.SocketType(self.family, self.type)) as real:
            if (value := self._end.options.get(option_name(level, option))) is not None:
                real.setsockopt(level, option, value)
            return real.getsockopt(level, option, *size)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and hasattr(REAL_SOCKET, name):
            refuse(f"uses {name}, which the kit's sockets do not have.")
        raise AttributeError(name)


def send_datagram(member: int, message: dict[str, Any]) -> None:
    """One that is late waits at its receiver for a moment, in which others can arrive."""
    process, refusable = Kit.process, "connected" in message
    twice = process.offer("duplicate")
    late = not twice and process.offer("reorder")
    if not late:
        process.send(member, message, refusable)
    if late or twice:
        process.send(member, {**message, "late": True}, refusable)


def option_name(level: int, option: int) -> str:
    return OPTIONS.get((level, option)) or refuse("uses a socket option that the kit's sockets do not have.")


def descriptor(file: Any) -> int:
    """The keyboard, on which nobody types, has none."""
    return file if isinstance(file, int) else -1 if isinstance(file, Keyboard) else int(file.fileno())


def ready(files: Iterable[Any], test: Callable[[Endpoint], bool]) -> list[Any]:
    ends = Kit.process.part(Network).files
    return [file for file in files if (end := ends.get(descriptor(file))) and test(end)]


def writable(end: Endpoint) -> bool:
    listens = end.queue is not None and end in Kit.process.part(Network).bound.get((socket.SOCK_STREAM, end.port), ())
    return not (end.connecting or listens)


def select_files(read: Iterable[Any], write: Iterable[Any], errors: Any, timeout: float | None = None) -> Any:
    read, write = list(read), list(write)
    if timeout is not None and timeout < 0:
        raise ValueError("timeout must be non-negative")
    if any(isinstance(file, (Socket, SocketFile)) and file.fileno() < 0 for file in read + write):
        raise ValueError("file descriptor cannot be a negative integer (-1)")
    wait(lambda: ready(read, Endpoint.readable) or ready(write, writable), timeout, "select")
    return ready(read, Endpoint.readable), ready(write, writable), []


def address_info(host: str | None, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0) -> Any:
    everywhere = host == "0.0.0.0" or not host and flags & socket.AI_PASSIVE
    address = ("0.0.0.0" if everywhere else resolve(host), int(port or 0))
    return [(socket.AF_INET, type or socket.SOCK_STREAM, proto, "", address)]


def adapt_ssl(ssl: Any) -> None:
    for name in ("wrap_socket", "wrap_bio"):
        setattr(ssl.SSLContext, name, lambda *args, **options: refuse("uses TLS, which the kit does not imitate."))


def install_sockets() -> None:
    replace(socket, socket=Socket, getaddrinfo=address_info, gethostbyname=resolve, getfqdn=lambda name="": name)
    replace(socket, gethostname=lambda: name_of(addresses(Kit.process.me)[0][0]))
    replace(socket, gethostbyaddr=lambda host: (name_of(host), [], [resolve(host)]))
    replace(socket, socketpair=lambda *args: refuse("uses a real socket: the kit has no socketpair."))
    for name in ("gethostbyname_ex", "getnameinfo"):
        setattr(socket, name, lambda *args: refuse("asks the real resolver. gethostbyname would work."))
    replace(socket, getdefaulttimeout=lambda: Kit.process.part(Network).default_timeout)
    replace(socket, setdefaulttimeout=lambda seconds: replace(Kit.process.part(Network), default_timeout=seconds))
    replace(select, select=select_files)
    replace(selectors.SelectSelector, _select=staticmethod(select_files))
    for name in ("Default", "Poll", "Epoll", "Kqueue"):
        setattr(selectors, name + "Selector", selectors.SelectSelector)
    for name in ("poll", "epoll", "kqueue"):
        setattr(select, name, lambda *args: refuse("polls real sockets. select.select and selectors would work."))
