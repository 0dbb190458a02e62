"""Two members, with the test as the network between them."""

import textwrap
from pathlib import Path

import pytest
from conftest import Member, Refusal, Reply

DONE = "def done(*values): raise ValueError(values)\nhere, there = ('localhost', 5000 + me), ('localhost', 5002)\n"
UDP = "s = socket.socket(type=socket.SOCK_DGRAM)\n"
LISTEN = "server = socket.create_server(here)\n"

# The client, the server, and what the client ends with.
PAIRS = {
    "tcp": (
        "s = socket.create_connection(there); s.sendall(b'abc\\xff'); s.shutdown(socket.SHUT_WR)\n"
        "done(s.recv(2), s.recv(9), s.recv(9))",
        LISTEN + "c, _ = server.accept(); c.sendall(c.makefile('rb').read()[::-1]); del c",
        "(b'\\xffc', b'ba', b'')",
    ),
    "nobody listens": ("socket.create_connection(there)", "", "Connection refused"),
    "a write to a closed connection": (
        "s = socket.create_connection(there); s.recv(1); s.send(b'1'); s.send(b'2')",
        LISTEN + "server.accept()",
        "Broken pipe",
    ),
    "udp": (
        UDP + "s.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)\n"
        "s.sendto(b'hi', ('<broadcast>', 5002)); done(*s.recvfrom(9))",
        UDP + "s.bind(('', 5002)); data, peer = s.recvfrom(9); s.sendto(data * 2, peer)",
        "(b'hihi', ('127.0.0.1', 5002))",
    ),
    "a socket on one address hears no broadcast": (
        UDP + "s.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)\n"
        "s.sendto(b'a', ('<broadcast>', 5002)); s.sendto(b'b', there); done(s.recv(9))",
        UDP + "s.bind(here); s.sendto(*s.recvfrom(9))",
        "(b'b',)",
    ),
    "a server on another address": (
        "socket.create_connection(there)",
        "server = socket.create_server(('127.0.0.9', 5002))",
        "Connection refused",
    ),
    "a broadcast without its option": (UDP + "s.sendto(b'', ('<broadcast>', 5002))", "", "Permission denied"),
    "too long a datagram": (UDP + "s.sendto(bytes(65508), there)", "", "Message too long"),
    "only a group that was joined is heard": (
        UDP + "s.sendto(b'a', ('239.0.0.1', 5002)); s.sendto(b'b', ('239.0.0.2', 5002)); done(s.recv(9))",
        UDP + "s.setsockopt(0, socket.IP_ADD_MEMBERSHIP, socket.inet_aton('239.0.0.2') + bytes(4))\n"
        "s.bind(('', 5002)); s.sendto(*s.recvfrom(9))",
        "(b'b',)",
    ),
    "select": (
        "import select; s = socket.create_connection(there); s.send(b'a'); done(select.select([s], [], [])[0][0].recv(1))",
        LISTEN + "import selectors; s = selectors.DefaultSelector(); s.register(server, 1); s.select()\n"
        "c, _ = server.accept(); c.send(c.recv(1))",
        "(b'a',)",
    ),
    "http": (
        "import urllib.request as u; done(u.build_opener(u.ProxyHandler({})).open('http://localhost:5002/x').read())",
        """
        import http.server
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200); self.end_headers(); self.wfile.write(self.path.encode())
        http.server.ThreadingHTTPServer(here, Handler).serve_forever()
        """,
        "(b'/x',)",
    ),
    "xmlrpc": (
        """
        import xmlrpc.client
        proxy = xmlrpc.client.ServerProxy("http://localhost:5002")
        try: proxy.divmod(1, 0)
        except xmlrpc.client.Fault as fault: done(proxy.divmod(7, 2), "ZeroDivisionError" in fault.faultString)
        """,
        """
        from xmlrpc.server import SimpleXMLRPCServer
        server = SimpleXMLRPCServer(here); server.register_function(divmod); server.serve_forever()
        """,
        "([3, 1], True)",
    ),
    "asyncio streams": (
        """
        async def main():
            reader, writer = await asyncio.open_connection(*there)
            writer.write(b"ab\\n"); await writer.drain()
            done(await reader.read())
        asyncio.run(main())
        """,
        """
        async def answer(reader, writer):
            writer.write((await reader.readline()).upper()); writer.close(); await writer.wait_closed()
        async def main(): await (await asyncio.start_server(answer, *here)).serve_forever()
        asyncio.run(main())
        """,
        "(b'AB\\n',)",
    ),
    "asyncio datagrams": (
        """
        class Client(asyncio.DatagramProtocol):
            def connection_made(self, transport): transport.sendto(b"a")
            def datagram_received(self, data, peer): done(data)
        loop = asyncio.new_event_loop()
        loop.run_until_complete(loop.create_datagram_endpoint(Client, remote_addr=there)); loop.run_forever()
        """,
        UDP + "s.bind(here); s.sendto(*s.recvfrom(9))",
        "(b'a',)",
    ),
    "peers": (
        """
        import elect_kit; peer = elect_kit.peers()[2]
        try: peer.swap({}, b=0)
        except KeyError as error: done(peer.swap({2: {3}, 1: 0}, b=2), error)
        """,
        "def swap(a, b): return a[b], list(a)",
        "(({3}, [2, 1]), KeyError(0))",
    ),
    "peers in asyncio": (
        """
        import elect_kit
        async def main(): done(*await asyncio.gather(*(elect_kit.peers()[2].twice(n) for n in (1, 2))))
        asyncio.run(main())
        """,
        "async def twice(n): return await asyncio.sleep(0, 2 * n)\nasyncio.run(asyncio.Event().wait())",
        "(2, 4)",
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_talking(member: Member, other: Member, name: str) -> None:
    client, server, result = PAIRS[name]
    members = {1: member.load(DONE + textwrap.dedent(client)), 2: other.load(DONE + textwrap.dedent(server))}
    replies = [(2, other.start(2)), (1, member.start(1))]
    for sender, reply in replies:
        if "error" in reply:
            break
        assert "state" in reply, reply
        sends = [send for send in reply.get("send", []) if send["to"] in members]
        replies += [(send["to"], members[send["to"]].receive(sender, send["message"])) for send in sends]
    assert reply["error"].endswith(result)


def sent(reply: Reply) -> Reply:
    (send,) = reply["send"]
    return dict(send["message"])


CALLER = """
import elect_kit
peer = elect_kit.peers(timeout={})[2]
while True:
    try: leader = peer.who()
    except OSError as error: leader = None; assert isinstance(error, {})
"""


def test_a_call_to_a_process_that_is_down_is_refused(member: Member) -> None:
    first = member.load(CALLER.format(None, "ConnectionRefusedError")).start()
    assert first["refusals"]
    assert sent(member.ask("undeliverable", to=2, message=sent(first))) == sent(first)


def test_a_connected_datagram_to_a_process_that_is_down_is_refused(member: Member) -> None:
    first = member.load(DONE + UDP + "s.connect(there); s.send(b'a'); s.recv(1)").start()
    assert first["refusals"]
    assert member.ask("undeliverable", to=2, message=sent(first))["error"].endswith("Connection refused")


def test_an_xmlrpc_handler_whose_methods_would_not_run_is_refused(tmp_path: Path) -> None:
    member = Member(tmp_path).load(
        """
        import xmlrpc.server as x
        class Handler(x.SimpleXMLRPCRequestHandler):
            def do_POST(self): pass
        x.SimpleXMLRPCServer(("", 5001), Handler).serve_forever()
        """
    )
    member.start()
    with pytest.raises(Refusal, match="its own Handler.do_POST"):
        member.receive(2, {"kind": "f", "call": 1, "port": 5001})


def test_a_late_reply_is_not_taken_for_the_next(member: Member) -> None:
    first = member.load(CALLER.format(1, "TimeoutError")).start()
    close, second = (send["message"] for send in member.fire(first)["send"])
    assert "send" not in member.receive(2, {"kind": "reply", "answers": sent(first)["call"], "result": "1"})
    assert "send" not in member.receive(2, {"kind": "closed", "awaited": close["awaits"], "coming": False})
    third = member.receive(2, {"kind": "reply", "answers": second["call"], "result": "2"})
    assert third["leader"] == 2 and sent(third) == sent(first)


def test_a_call_that_times_out_in_a_cut_never_arrives(member: Member, other: Member) -> None:
    assert member.load(CALLER.format(None, "OSError")).start()["send"][0]["stream"]
    first = member.load(CALLER.format(1, "TimeoutError")).start()
    assert "stream" not in first["send"][0]
    other.load("").start(2)
    timed_out = member.fire(first)
    member.receive(2, sent(other.receive(1, timed_out["send"][0]["message"])))
    assert member.fire(timed_out)["send"][1]["message"] == sent(first)  # its name is free again


def test_a_reply_to_an_earlier_life_is_dropped(member: Member) -> None:
    first = member.load(CALLER.format(1, "TimeoutError")).start()
    member.start(life=1)
    assert member.receive(2, {"kind": "reply", "answers": sent(first)["call"], "result": "2"})["leader"] is None


def test_a_call_with_no_timeout_learns_of_a_crash(member: Member, other: Member) -> None:
    first = member.load(CALLER.format(None, "ConnectionResetError")).start()
    other.load("def who(): time.sleep(99)").start(2)
    (reset,) = other.receive(1, sent(first))["on_crash"]
    assert sent(member.receive(2, reset["message"])) == sent(first)


READERS = {
    "with no timeout": "done(socket.create_connection(there).recv(1))",
    "that polls": "s = socket.create_connection(there, 1)\nwhile True:\n try: done(s.recv(1))\n except TimeoutError: pass",
    "by select": "import select; s = socket.create_connection(there); select.select([s], [], []); done(s.recv(1))",
    "beside a timer": """
        async def main():
            reader, writer = await asyncio.open_connection(*there); task = asyncio.create_task(reader.read())
            while not task.done(): await asyncio.wait([task], timeout=1)
            done(task.result())
        asyncio.run(main())
        """,
}


@pytest.mark.parametrize("name", READERS)
def test_a_read_learns_of_a_crash(member: Member, other: Member, name: str) -> None:
    first = member.load(DONE + textwrap.dedent(READERS[name])).start()
    other.load(DONE + LISTEN + "kept = server.accept()").start(2)
    accepted = other.receive(1, sent(first))
    member.receive(2, sent(accepted))
    reply = member.receive(2, accepted["on_crash"][0]["message"])
    assert reply["error"].endswith("(b'',)")


@pytest.mark.parametrize(
    "fault, reads", [("split", [b"a", b"bc", b"d", b"ef"]), ("join", [b"abcdef"]), ("", [b"abcd", b"ef"])]
)
def test_writes_are_joined_and_split(member: Member, other: Member, fault: str, reads: list[bytes]) -> None:
    client = "s = socket.create_connection(there); s.send(b'abcd'); s.send(b'ef'); s.close()"
    first = member.load(DONE + client).start(faults=[fault])
    other.load(DONE + LISTEN + "c = server.accept()[0]; done([x for x in iter(lambda: c.recv(9), b'')])").start(2)
    reply = member.receive(2, sent(other.receive(1, sent(first))))
    for choice in (1, 0) if fault else ():
        assert reply == {"ask": fault}
        reply = member.ask("choice", choice=choice)
    assert all(send["stream"] for send in reply["send"])
    assert [other.receive(1, send["message"]) for send in reply["send"]][-1]["error"].endswith(f"({reads},)")


@pytest.mark.parametrize("fault, reads", [("duplicate", [b"a", b"b", b"a"]), ("reorder", [b"b", b"a"])])
def test_a_datagram_is_repeated_or_overtaken(member: Member, other: Member, fault: str, reads: list[bytes]) -> None:
    member.load(DONE + UDP + "s.sendto(b'a', there); s.sendto(b'b', there)").start(faults=[fault])
    other.load(DONE + UDP + f"s.bind(here); done([s.recv(9) for _ in range({len(reads)})])").start(2)
    member.ask("choice", choice=1)
    for send in member.ask("choice", choice=0)["send"]:
        other.receive(1, send["message"])
    assert other.ask("timeout", timer="late datagram")["error"].endswith(f"({reads},)")


def test_a_port_in_use_is_free_after_a_minute(member: Member) -> None:
    source = "while True:\n try: s = socket.socket(); s.bind(here); leader = 1; break\n except OSError: time.sleep(99)"
    reply = member.load(DONE + source).start(life=1, survived="5001")
    assert reply["leader"] is None and reply["set"]["TIME_WAIT of port 5001"] == 60_000
    member.fire(reply)
    assert member.ask("timeout", timer=f"sleep at program{member.program}.py:6")["leader"] == 1


def test_a_peer_is_seen_by_its_address_and_not_its_name(tmp_path: Path) -> None:
    member = Member(tmp_path, host='f"node{i}"').load(
        DONE + UDP + "s.bind(('', 5001)); host = s.recvfrom(1)[1][0]\n"
        "done(host == 'node2', host == socket.gethostbyname('node2'), socket.gethostbyaddr(host)[0], socket.gethostname())"
    )
    member.start()
    assert member.receive(2, {"kind": "a"})["error"].endswith("(False, True, 'node2', 'node1')")


def test_what_belongs_to_a_closed_connection_stays_out_of_the_next(member: Member, other: Member) -> None:
    client = "socket.create_connection(there).close(); done(socket.create_connection(there).recv(9))"
    first = member.load(DONE + client).start()
    other.load(
        DONE + LISTEN + "kept = []\nfor text in b'old', b'new':\n kept.append(server.accept()[0]); kept[-1].send(text)"
    )
    other.start(2)
    answers = [send["message"] for send in other.receive(1, sent(first))["send"]]
    for message in answers:
        reply = member.receive(2, message)
        for send in reply.get("send", []):
            answers += [answer["message"] for answer in other.receive(1, send["message"]).get("send", [])]
    assert reply["error"].endswith("(b'new',)")


def test_a_loop_that_ignores_the_end_of_file_is_an_error(member: Member, other: Member) -> None:
    first = member.load(DONE + "s = socket.create_connection(there)\nwhile True: s.recv(1)").start()
    other.load(DONE + LISTEN + "kept = server.accept()").start(2)
    accepted = other.receive(1, sent(first))
    member.receive(2, sent(accepted))
    error = member.receive(2, accepted["on_crash"][0]["message"])["error"]
    assert error.startswith("A thread spins") and error.endswith(":5: while True: s.recv(1)")
