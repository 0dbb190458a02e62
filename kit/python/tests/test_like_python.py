"""Each program must see the same in the kit as in Python itself, where it uses the loopback interface."""

import socket
import subprocess
import textwrap
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import PRELUDE, PYTHON, Member

HELPERS = """
import atexit, concurrent.futures, errno, select, signal, socketserver, xmlrpc.client, xmlrpc.server
here = "127.0.0.1", int(sys.argv[2]) if sys.argv[2:] else 5001
def see(f, *args):
    try: seen = repr(f(*args))
    except Exception as error: seen = errno.errorcode.get(getattr(error, "errno", 0)) or type(error).__name__
    print("saw", seen, file=sys.stderr, flush=True)
def nap(): time.sleep(0.5)
def aside(f, *args): thread = threading.Thread(target=f, args=args, daemon=True); thread.start(); return thread
def udp(*address):
    s = socket.socket(type=socket.SOCK_DGRAM); s.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    address and s.bind(*address)
    return s
def pair():
    with socket.create_server(here) as server: return socket.create_connection(here), server.accept()[0]
"""

PROGRAMS = {
    "daemons end with the main thread": "aside(lambda: nap() or nap() or see(str, 'late')); atexit.register(see, int)",
    "a handler that is taken back": "atexit.register(see, int); atexit.unregister(atexit.register(lambda: see(str)))",
    "a daemon's threads are daemons": "aside(lambda: see(threading.Thread().isDaemon)).join()",
    "after the main thread": """
        pool = concurrent.futures.ThreadPoolExecutor()
        threading.Timer(0.5, lambda: see(threading.main_thread().is_alive) or see(pool.submit, int)).start()
        """,
    "a thread's own fields": """
        class T(threading.Thread):
            def __init__(self): super().__init__(); self._alive, self._stop = set(), threading.Event()
            def _loop(self): return asyncio.run(asyncio.sleep(0, self._alive))
            def run(self): see(self._loop); see(self._loop)
        t = T(); t.start(); see(t.join)
        """,
    "names of threads": "a, b = aside(nap), aside(nap); see(lambda: a.name != b.name); see(setattr, a, 'daemon', 0)",
    "excepthook": "threading.excepthook = lambda hook: see(str, hook.exc_value); aside(lambda: {}[1]).join()",
    "a pool's threads": """
        local = threading.local(); pool = concurrent.futures.ThreadPoolExecutor(1, "", setattr, (local, "jobs", []))
        for job in "ab": see(pool.submit(lambda: local.jobs.append(job) or local.jobs).result)
        """,
    "a pool's failures": """
        from concurrent.futures.thread import ThreadPoolExecutor
        see(ThreadPoolExecutor, 0); pool = ThreadPoolExecutor(1); see(pool.submit(sys.exit).exception); ran = []
        see(lambda: [x for x in pool.map(lambda n: nap() or ran.append(1 / n), [0, 1, 2])]); pool.shutdown(); see(lambda: len(ran) < 2)
        """,
    "timeouts of futures": """
        pool = concurrent.futures.ThreadPoolExecutor(); jobs = [pool.submit(nap), pool.submit(int)]
        ready = concurrent.futures.as_completed(jobs, 0.2); see(lambda: next(ready).result()); see(lambda: next(ready))
        see(lambda: next(pool.map(lambda _: nap(), [0], timeout=0.1)))
        """,
    "a timer from another thread": """
        loop = asyncio.new_event_loop(); aside(loop.run_forever); nap()
        loop.call_later(0.1, see, str, "due"); nap(); see(str, "asleep"); loop.call_soon_threadsafe(int); nap()
        """,
    "a name after the main thread": """
        async def look(): return await asyncio.get_running_loop().getaddrinfo(*here)
        threading.Timer(0.5, see, [asyncio.run, look()]).start()
        """,
    "wrong arguments": """
        see(threading.Thread, print); see(socket.socket().makefile, "r+")
        see(lambda: type(concurrent.futures.ThreadPoolExecutor().submit(None).exception()))
        aside(see, asyncio.new_event_loop().add_signal_handler, 15, print).join()
        """,
    "sockets come before timers": """
        loop, s = asyncio.new_event_loop(), udp(here); loop.add_reader(s, lambda: see(s.recv, 1))
        loop.call_soon(lambda: loop.call_later(0.1, see, str, "timer") and udp().sendto(b"a", here) and nap())
        loop.call_later(1.5, loop.stop); loop.run_forever()
        """,
    "a second try after a refusal": "s = socket.socket(); s.settimeout(9); see(s.connect, here); see(s.connect, here)",
    "only in the main thread": "aside(lambda: see(signal.signal, 15, print) or see(asyncio.get_event_loop)).join()",
    "bad timeouts": """
        see(queue.Queue().get, True, -1); see(udp().settimeout, -1); see(select.select, [], [], [], -1)
        see(threading.Event().wait, float("inf"))
        """,
    "a thread must wake the loop": """
        loop = asyncio.new_event_loop(); aside(loop.run_forever); nap()
        loop.call_soon(see, str, "unsafe"); nap(); see(str, "asleep"); loop.call_soon_threadsafe(int); nap()
        """,
    "a task's exception waits to be awaited": """
        async def fail(): raise RuntimeError
        async def main():
            task = asyncio.create_task(fail()); await asyncio.sleep(0.1)
            return await asyncio.gather(task, return_exceptions=True)
        see(asyncio.run, main())
        """,
    "malformed addresses": "see(udp().sendto, b'', list(here)); see(udp().bind, ('', '1')); see(udp().connect, ('', -1))",
    "misused sockets": """
        s = udp(here); see(s.bind, here); see(s.listen); see(s.shutdown, 2); see(socket.socket().accept); s.close()
        see(s.settimeout, 1); see(s.getsockname); see(select.select, [s], [], [], 0)
        """,
    "a socket's own state": """
        s = socket.socket(); see(s.getsockname); see(s.getblocking); s.settimeout(1); see(s.gettimeout); see(s.recv, -1)
        s.listen(); see(lambda: s.getsockname()[1] > 0); see(s.connect, here); see(lambda: select.select([], [s], [], 0))
        see(udp().accept); see(udp().sendto, b"a"); s.close(); see(s.getpeername); see(s.setblocking, 0); see(s.setsockopt, 1, 2, 1)
        """,
    "both ends of a connection": """
        c, s = pair(); see(lambda: c.getsockname() == s.getpeername()); see(c.recv, 0); see(c.listen); see(c.makefile, "r", 0)
        c.send(b"a\\xff\\r\\n"); f = s.makefile(newline="", errors="ignore"); see(f.readline); f.close(); see(f.flush)
        """,
    "an error is read once": """
        c = socket.socket(); c.setblocking(False); c.connect_ex(here); select.select([], [c], [])
        for _ in "12": see(c.getsockopt, socket.SOL_SOCKET, socket.SO_ERROR)
        """,
    "misused locks": """
        see(threading.Lock().acquire, False, 1); see(threading.Lock().acquire, True, -2); see(threading.Semaphore().acquire, False, 1)
        c = threading.Condition(); c.acquire(); aside(lambda: see(c.notify) or see(c.wait, 0)).join()
        """,
    "a client that has gone": """
        def handle(request, *_): nap(); request.send(b"a"); nap(); see(str, "writes"); request.send(b"a")
        server = socketserver.TCPServer(here, handle); aside(server.serve_forever); socket.create_connection(here).close()
        nap(); nap(); nap(); see(str, "lives")
        """,
    "a close wakes no reader": """
        s = udp(here); aside(see, s.recv, 1); nap(); s.close(); nap(); see(str, "waits"); udp().sendto(b"a", 0, here); nap()
        """,
    "a port that is shared": "s = udp(here); udp(here).close(); udp().sendto(b'a', here); see(s.recv, 1)",
    "a datagram to a closed port": "s = udp(); s.connect(here); s.send(b'a'); see(s.recv, 1)",
    "a close with something unread": "c, s = pair(); c.send(b'a'); nap(); s.close(); see(c.recv, 1); see(c.recv, 1)",
    "after a reset": """
        c, s = pair(); c.send(b"a"); nap(); s.close(); see(c.recv, 1); see(c.getpeername); see(c.shutdown, 2)
        f = c.makefile("w"); f.write("a"); see(f.close)
        """,
    "a close before accept": "s = socket.create_server(here); c = socket.create_connection(here); s.close(); see(c.recv, 1)",
    "a connect that does not block": """
        s = socket.create_server(here); c = socket.socket(); c.setblocking(False); see(c.connect, here)
        select.select([], [c], []); see(c.getsockopt, socket.SOL_SOCKET, socket.SO_ERROR)
        """,
    "a socket as a file": """
        c, s = pair(); f = c.makefile("w"); f.writelines(["a\\n", "b\\n"]); f.flush(); see(f.read); nap()
        raw = s.makefile("rb", 0); see(lambda: len(select.select([raw], [], [])[0])); see(next, raw); see(raw.read, 9)
        s.settimeout(0.1); see(raw.readline); see(raw.readline); f.close(); c.close(); s.settimeout(9); see(s.makefile().readlines)
        """,
    "a handler cannot shut down its own server": """
        server = socketserver.UDPServer(here, lambda *_: server.shutdown() or see(str, "stopped"))
        aside(server.serve_forever); udp().sendto(b"a", here); nap(); nap(); see(str, "stuck")
        """,
    "xmlrpc": """
        server = xmlrpc.server.SimpleXMLRPCServer(here, logRequests=False, use_builtin_types=True)
        server.register_function(lambda x: nap() or nap() or type(x).__name__, "kind"); aside(server.serve_forever)
        url = "http://%s:%d" % here; see(xmlrpc.client.ServerProxy(url + "/else").kind, 1); proxy = xmlrpc.client.ServerProxy(url)
        see(proxy.kind, b"a"); aside(lambda: see(proxy.kind, 1)); nap(); see(proxy.kind, 1)
        """,
}


def seen(output: str) -> list[str]:
    return [line for line in output.splitlines() if line.startswith("saw ")]


def in_python(source: str, port: int) -> list[str]:
    command = [PYTHON, "-c", PRELUDE + source, "1", str(port)]
    return seen(subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stderr)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


@pytest.fixture(scope="module")
def real() -> dict[str, Future[list[str]]]:
    """They mostly sleep, so several run at once."""
    pool = ThreadPoolExecutor(3)
    return {
        name: pool.submit(in_python, HELPERS + textwrap.dedent(text), free_port()) for name, text in PROGRAMS.items()
    }


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_kit_behaves_as_python_does(real: dict[str, Future[list[str]]], tmp_path: Path, name: str) -> None:
    member = Member(tmp_path).load(HELPERS + textwrap.dedent(PROGRAMS[name]), ending="")
    reply, now, due, flights = member.start(), 0.0, dict[str, float](), []
    while "crash" not in reply:
        assert "state" in reply, reply
        due = {timer: at for timer, at in due.items() if timer not in reply.get("cancel", ())}
        due |= {timer: now + length for timer, length in reply.get("set", {}).items()}
        flights += [send["message"] for send in reply.get("send", [])]
        if flights:
            reply = member.receive(1, flights.pop(0))
        else:
            now = due.pop(first := min(due, key=due.__getitem__))
            assert now < 60_000
            reply = member.ask("timeout", timer=first)
    member.close()
    in_kit = seen((tmp_path / "stderr").read_text())
    assert in_kit
    if in_kit != real[name].result():  # on a busy machine, a nap may have been too short
        assert in_kit == in_python(
            HELPERS.replace("sleep(0.5)", "sleep(3)") + textwrap.dedent(PROGRAMS[name]), free_port()
        )
