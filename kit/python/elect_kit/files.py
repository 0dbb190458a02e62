"""A socket as a file."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Iterable
from typing import Any

from .network import Network
from .process import Kit, refuse


class SocketFile:
    """What makefile returns. The library's would keep its buffer in C, where the state cannot see it."""

    def __init__(self, sock: Any, mode: str, buffering: int | None, **text: str | None) -> None:
        self._socket, self.mode, self._buffered = sock, mode, buffering != 0
        self._encoding = None if "b" in mode else text.get("encoding") or "utf-8"
        self._errors, self._translates = text.get("errors") or "strict", text.get("newline") is None
        self._read, self._written, self.closed, self._timed_out = b"", b"", False, False
        sock._network.open += 1

    def readable(self) -> bool:
        return "r" in self.mode or "w" not in self.mode

    def writable(self) -> bool:
        return "w" in self.mode

    def _check(self, allowed: bool) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file.")
        if not allowed:
            raise io.UnsupportedOperation("the file was not opened for that")

    def _fill(self, size: int) -> bytes:
        if self._timed_out:
            raise OSError("cannot read from timed out object")
        try:
            more: bytes = self._socket.recv(8192 if self._buffered else size)
        except TimeoutError:
            self._timed_out = True
            raise
        self._read += more
        return more

    def _take(self, size: int | None, line: bool = False, once: bool = False) -> Any:
        self._check(self.readable())
        limit = 1 << 62 if size is None or size < 0 else size
        while len(self._read) < limit and not (line and b"\n" in self._read or once and self._read):
            if not self._fill(1 if line else limit):
                break
        limit = min(limit, line and self._read.find(b"\n") + 1 or limit)
        data, self._read = self._read[:limit], self._read[limit:]
        if not self._encoding:
            return data
        text = data.decode(self._encoding, self._errors)
        return text.replace("\r\n", "\n") if self._translates else text

    def read(self, size: int | None = -1) -> Any:
        return self._take(size, once=not self._buffered and size is not None and size >= 0)

    def read1(self, size: int = -1) -> Any:
        return self._take(size, once=True)

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readline(self, size: int | None = -1) -> Any:
        return self._take(size, line=True)

    def readlines(self) -> list[Any]:
        lines = []
        while line := self.readline():  # list(self) would gather them in C
            lines.append(line)
        return lines

    def __iter__(self) -> SocketFile:
        return self

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    def write(self, data: Any) -> int:
        self._check(self.writable())
        self._written += str.encode(data, self._encoding, self._errors) if self._encoding else data
        if not self._buffered or len(self._written) > io.DEFAULT_BUFFER_SIZE:
            self._send()
        return len(data)

    def writelines(self, lines: Iterable[Any]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        self._check(True)
        self._send()

    def _send(self) -> None:
        data, self._written = self._written, b""
        if data:
            self._socket.send(data)

    def fileno(self) -> int:
        return int(self._socket.fileno())

    def close(self, *_: object) -> None:
        if not self.closed and self._socket._network is Kit.process.parts.get(Network):
            self.closed = True
            self._socket._network.open -= 1
            try:
                self._send()
            finally:
                self._socket._release()

    __exit__ = close

    def __del__(self) -> None:
        with contextlib.suppress(OSError):
            self.close()

    def __enter__(self) -> SocketFile:
        return self

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and (hasattr(io.TextIOWrapper, name) or hasattr(io.BufferedReader, name)):
            refuse(f"uses {name}, which the files of the kit's sockets do not have.")
        raise AttributeError(name)
