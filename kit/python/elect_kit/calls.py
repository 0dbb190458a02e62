"""Calls to peers, by the kit's own proxies or by xmlrpc. Each is a request and a reply."""

from __future__ import annotations

import ast
import base64
import errno
import functools
import inspect
import io
import pickle
import socket
import sys
import urllib.parse
from typing import Any

from .network import Network, addresses, failure, member_at
from .process import Kit, Stop, envelope, first_free, place, refuse, stack_of, wait
from .threads import Thread, replace


def is_literal(value: Any) -> bool:
    if type(value) is dict:
        return all(map(is_literal, value.items()))
    if type(value) in (list, tuple):
        return all(map(is_literal, value))
    return type(value) in (type(None), bool, int, str, bytes) or type(value) is float and value - value == 0


def pack(value: Any) -> str:
    """Writes a value so that a person can read it in a run, if it is plain."""
    if is_literal(value):
        return repr(value)
    pickler = pickle.Pickler(data := io.BytesIO())
    pickler.fast = True  # equal values then give equal bytes
    pickler.dump(value)
    return "pickle " + base64.b64encode(data.getvalue()).decode()


def unpack(text: str) -> Any:
    return pickle.loads(base64.b64decode(text[7:])) if text.startswith("pickle ") else ast.literal_eval(parsed(text))


@functools.lru_cache(4096)
def parsed(text: str) -> ast.Expression:
    return ast.parse(text, mode="eval")


class Call:
    """A call that this process has made. Its name stays taken until no reply can come any more.

    Over TCP, a caller that times out in a cut has never connected, so its request does not
    arrive after the heal. So only a request with no timeout waits in a cut, and any other is lost.
    """

    def __init__(self, member: int, timeout: float | None, method: str, args: Any, **fields: Any) -> None:
        process, life = Kit.process, Kit.process.life
        made = process.part(Calls).made
        self.key = first_free(made, lambda n: (member, f"{life}.{n}" if life else n))
        self.timeout = timeout
        self.reply: dict[str, Any] | None = None
        self.future: Any = None
        self.asking = False  # whether the request arrived
        made[self.key] = self
        message = {"kind": method, "call": self.key[1], **({"args": pack(args)} if args else {}), **fields}
        process.send(member, message, refusable=True, stream=timeout is None)

    def give_up(self) -> None:
        if not (self.reply or self.asking or Kit.process.stopped):
            self.asking = True
            Kit.process.send(self.key[0], {"kind": "close", "awaits": self.key[1]}, stream=True, refusable=True)

    def result(self, timeout: float | None) -> Any:
        if not wait(lambda: self.reply, timeout):
            self.give_up()
            raise TimeoutError("timed out")
        assert self.reply
        if "errno" in self.reply:
            raise failure(getattr(errno, self.reply["errno"]))
        if "raises" in self.reply:
            kind, args, fields = unpack(self.reply["exception"])
            error = kind.__new__(kind, *args)
            error.args, error.__cause__ = args, RuntimeError(f"In {self.key[0]}:\n{self.reply['raises']}")
            vars(error).update(fields)
            raise error
        return unpack(self.reply.get("result", "None"))

    async def awaited(self, loop: Any, name: str) -> Any:
        self.future, fire = loop.create_future(), self.wake
        timer = None if self.timeout is None else Kit.process.set_timer(name, self.timeout, fire)
        try:
            await self.future
        finally:
            Kit.process.cancel_timer(timer, fire)
            self.give_up()
        return self.result(0)

    def wake(self) -> None:
        if self.future and not self.future.done():
            self.future.set_result(None)


class Request:
    """A call that this process has to answer. To an xmlrpc server it stands in for the connection."""

    def __init__(self, sender: int, message: dict[str, Any]) -> None:
        self.key, self.method, self.path = (sender, message["call"]), message["kind"], message.get("path", "/RPC2")
        self.args, self.kwargs = unpack(message.get("args", "()")), unpack(message.get("kwargs", "{}"))
        self.calls: Calls = Kit.process.part(Calls)
        self.calls.answering[self.key] = self

    @property
    def peer(self) -> tuple[str, int]:
        return addresses(self.key[0])[0]

    def answer(self, **fields: Any) -> None:
        if self.calls.answering.get(self.key) is self and self.calls is Kit.process.parts.get(Calls):
            del self.calls.answering[self.key]
            Kit.process.send(self.key[0], {"kind": "reply", "answers": self.key[1], **fields}, stream=True)

    def give(self, result: Any) -> None:
        self.answer(**({} if result is None else {"result": pack(result)}))

    def throw(self, error: Exception) -> None:
        self.answer(raises=stack_of(error), exception=pack((type(error), error.args, vars(error))))

    def run(self) -> None:
        wait(lambda: Kit.process.node is not None)
        try:
            self.give(getattr(Kit.process.node, self.method)(*self.args, **self.kwargs))
        except Exception as error:
            self.throw(error)

    async def run_async(self) -> None:
        try:
            result = getattr(Kit.process.node, self.method)(*self.args, **self.kwargs)
            self.give(await result if inspect.isawaitable(result) else result)
        except Exception as error:
            self.throw(error)

    def close(self, *_: object) -> None:
        self.answer(errno="ECONNRESET")

    shutdown = close


class Calls:
    def __init__(self) -> None:
        self.made: dict[tuple[int, Any], Call] = {}
        self.answering: dict[tuple[int, Any], Request] = {}
        self.loop: Any = None  # the event loop that runs, if any

    def receive(self, sender: int, message: dict[str, Any]) -> None:
        if "answers" in message:
            self.finish((sender, message["answers"]), message)
        elif "awaits" in message:
            coming = (sender, message["awaits"]) in self.answering
            Kit.process.send(sender, {"kind": "closed", "awaited": message["awaits"], "coming": coming}, stream=True)
        elif "awaited" in message:
            self.closed((sender, message["awaited"]), message["coming"])
        elif "port" in message or Kit.process.ended:
            request, listener = Request(sender, message), Kit.process.part(Network).listener(message.get("port", 0))
            if listener and listener.queue is not None:
                listener.queue.append(request)
            else:
                request.answer(errno="ECONNREFUSED")
        elif self.loop and self.loop.is_running():
            self.loop.create_task(Request(sender, message).run_async())
        else:
            Thread(target=Request(sender, message).run, daemon=True).start()

    def refused(self, to: int, message: dict[str, Any]) -> None:
        if "call" in message:
            self.finish((to, message["call"]), {"errno": "ECONNREFUSED"})
        elif "awaits" in message:
            self.closed((to, message["awaits"]), coming=True)  # what it sent before it died may be on its way

    def closing(self) -> list[dict[str, Any]]:
        """Returns what the system sends if the process ends now."""
        keys = sorted(self.answering, key=repr)
        return [envelope(to, {"kind": "reply", "answers": name, "errno": "ECONNRESET"}, True) for to, name in keys]

    def finish(self, key: tuple[int, Any], reply: dict[str, Any]) -> None:
        if call := self.made.get(key):
            call.reply = reply
            call.wake()
            if not call.asking:
                del self.made[key]

    def closed(self, key: tuple[int, Any], coming: bool) -> None:
        if call := self.made.get(key):
            call.asking = False
            if call.reply or not coming:
                del self.made[key]


class Peer:
    def __init__(self, member: int, timeout: float | None) -> None:
        self._member, self._timeout = member, timeout

    def __getattr__(self, method: str) -> Any:
        if method.startswith("__"):
            raise AttributeError(method)
        return functools.partial(self._call, method)

    def _call(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        fields = {"kwargs": pack(kwargs)} if kwargs else {}
        if loop := "asyncio" in sys.modules and sys.modules["asyncio"]._get_running_loop():
            return self._call_async(loop, method, args, fields, f"timeout at {place()}")
        return Call(self._member, self._timeout, method, args, **fields).result(self._timeout)

    async def _call_async(self, loop: Any, method: str, args: Any, fields: dict[str, Any], timer: str) -> Any:
        return await Call(self._member, self._timeout, method, args, **fields).awaited(loop, timer)


def peers(timeout: float | None = None) -> dict[int, Any]:
    """Returns a proxy for each other member, by id. Use it in `create`.

    A call runs that method of what `create` returned there, in a new thread or task, and copies its arguments and
    its result or exception. It raises ConnectionError if the peer is down, and TimeoutError after `timeout` seconds.
    Within an event loop it must be awaited.
    """
    Kit.process.answers_calls = True
    return {member: Peer(member, timeout) for member in Kit.process.ids if member != Kit.process.me}


def adapt_socketserver(socketserver: Any) -> None:
    def serve_forever(self: Any, poll_interval: float = 0.5) -> None:
        polls = type(self).service_actions is not socketserver.BaseServer.service_actions
        self.__stopping, self.__serving = getattr(self, "__stopping", False), True
        try:
            while not self.__stopping:
                wait(lambda: self.socket._end.readable() or self.__stopping, poll_interval if polls else None, "poll")
                if self.socket._end.readable() and not self.__stopping:
                    self._handle_request_noblock()
                self.service_actions()
        finally:
            self.__stopping = self.__serving = False

    def shutdown(self: Any) -> None:
        self.__stopping = True
        wait(lambda: not getattr(self, "__serving", True))

    def handle_error(self: Any, request: Any, address: Any) -> None:
        error = sys.exc_info()[1] or Stop()
        if not isinstance(error, (ConnectionError, TimeoutError)):  # a real server shrugs off a client that has gone
            Kit.process.escape(error)

    replace(socketserver.BaseServer, serve_forever=serve_forever, handle_error=handle_error, shutdown=shutdown)


def adapt_http_server(server: Any) -> None:
    """Its log and its Date header would read the clock."""
    replace(server.BaseHTTPRequestHandler, date_time_string=lambda *args: "-", log_message=lambda *args: None)


def with_builtin_types(xmlrpc: Any, values: tuple[Any, ...]) -> Any:
    return xmlrpc.loads(xmlrpc.dumps(values, allow_none=True), use_builtin_types=True)[0]


def adapt_xmlrpc_client(client: Any) -> None:
    def single_request(self: Any, host: str, handler: str, body: bytes, verbose: bool = False) -> Any:
        if getattr(self, "__busy", False):  # a proxy has one connection, so threads cannot share it
            raise client.http.client.CannotSendRequest("Request-sent")
        timeout, url = self.make_connection(host).timeout, urllib.parse.urlsplit("//" + host)
        self.close()
        args, method = client.loads(body)
        fields = {"port": url.port or 80, **({} if handler == "/RPC2" else {"path": handler})}
        timeout = timeout if isinstance(timeout, (int, float)) else socket.getdefaulttimeout()
        call, self.__busy = Call(member_at((str(url.hostname), url.port or 80)), timeout, method, args, **fields), True
        try:
            result = call.result(timeout)
        finally:
            del self.__busy
        if "status" in (call.reply or ()):
            raise client.ProtocolError(host + handler, 404, "Not Found", {})
        if "fault" in (call.reply or ()):
            raise client.Fault(*result)
        return with_builtin_types(client, (result,)) if self._use_builtin_types else (result,)

    replace(client.Transport, single_request=single_request)


def adapt_xmlrpc_server(server: Any) -> None:
    def finish_request(self: Any, request: Request, address: Any) -> None:
        for cls in self.RequestHandlerClass.__mro__:
            for name, method in vars(cls).items() if cls.__module__ in ("__main__", *Kit.process.modules) else ():
                if inspect.isfunction(method) and not name.startswith("log_"):
                    refuse(f"has its own {cls.__name__}.{name}, which would not run: the kit's XML-RPC has no HTTP.")
        if request.path not in (self.RequestHandlerClass.rpc_paths or [request.path]):
            return request.answer(status=404)
        try:
            args = with_builtin_types(server, request.args) if self.use_builtin_types else request.args
            result = self._dispatch(request.method, args)
            request.give(server.loads(server.dumps((result,), methodresponse=True, allow_none=self.allow_none))[0][0])
        except server.Fault as fault:
            request.answer(fault=True, result=pack((fault.faultCode, fault.faultString)))
        except Exception as error:
            request.answer(fault=True, result=pack((1, f"{type(error)}:{error}")))

    replace(server.SimpleXMLRPCServer, finish_request=finish_request)
