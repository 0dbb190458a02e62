"""Each place where a program can keep something. A state that missed one would make a pass false."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import Member, Reply

# Each program puts bit() somewhere, naps, and then tells it.
HELPERS = """
def bit(): return random.randrange(2)
def nap(value=0): time.sleep(1); return value
def tell(*values): raise ValueError(values)
"""

SHOWN = {
    "global": "x = bit(); nap(); tell(x)",
    "local": "def f():\n x = bit(); nap(); tell(x)\nf()",
    "local read only by a handler": "def f():\n x = bit()\n try: nap(); 1/0\n except Exception: tell(x)\nf()",
    "local read only by finally": "def f():\n x = bit()\n try: nap(); 1/0; x = 5\n finally: tell(x)\nf()",
    "local read in the next turn": "def f():\n x = 5\n for i in 0, 1:\n  if i: tell(x)\n  x = bit(); nap()\nf()",
    "local read by locals()": "def f():\n x = bit(); nap(); tell(locals())\nf()",
    "local that may be unbound": "def f():\n if bit(): x = 0\n nap(); del x; tell()\nf()",
    "place in the code": "def f():\n nap(0) and 0 or tell(0) if bit() else nap(0) and 0 or tell(1)\nf()",
    "operand": "tell(bit() + nap())",
    "argument": "tell(bit(), nap())",
    "keyword argument": "tell(dict(a=bit(), b=nap()))",
    "starred arguments": "tell(*[bit()], *[nap(*[0], **{})])",
    "callee": "[abs, str][bit()](nap()) == 0 and tell(0) or tell(1)",
    "old value in +=": "x = [bit()]\ndef f(): x[0] = 7; return nap()\nx[0] += f(); tell(x)",
    "chained comparison": "tell(-1 < bit() < nap(1))",
    "f-string": "tell(f'{bit()}{nap()}')",
    "value that finally holds up": "def f():\n try: return bit()\n finally: nap()\ntell(f())",
    "list comprehension": "tell([f() for f in (bit, nap)])",
    "dict comprehension": "def g(): tell({f.__name__: f() for f in (bit, nap)})\ng()",
    **{
        f"loop over {items}": f"for x in {items}:\n if x in (9, '9', (9, 9), (1, 9)): nap()\n elif x != (0, 9): tell(x)"
        for items in (
            "[9, bit()]",
            "(9, bit())",
            "'9' + str(bit())",
            "range(9, -1, bit() - 9)",
            "reversed([bit(), 9])",
            "{9: 0, bit(): 0}",
            "{0: 9, 1: bit()}.values()",
            "{9: 9, 0: bit()}.items()",
            "{9, 10 + bit()}",
            "zip([9, bit()], [9, 0])",
            "enumerate([9, bit()], 1)",
            "map(abs, [9, bit()])",
            "filter(None, [9, 1 + bit()])",
            "(i for i in [9, bit()])",
            "itertools.count(9, 1 + bit())",
        )
    },
    "which list a loop is over": "a, b = [0], [0]\nfor x in (a, b)[bit()]:\n x and tell(0); nap(); a.append(1)\ntell(1)",
    "which dict a loop is over": "a, b = {0: 0}, {0: 0}\nfor x in (a, b)[bit()]:\n nap(); a[1] = 1\ntell(1)",
    "generator": "def g(x):\n yield\n yield x\ni = g(bit()); next(i); nap(); tell(next(i))",
    "generator not begun": "def g(x): yield x\ni = g(bit()); nap(); tell(next(i))",
    "generator's stack": "def g(): tell(bit(), (yield))\ni = g(); next(i); nap(); next(i)",
    "generator's exception": "def g():\n try: tell(bit())\n except Exception: yield; raise\ni = g(); next(i); nap(); next(i)",
    "generator that waits": "def g(x): nap(); yield x\nfor y in g(bit()): tell(y)",
    "yield from": "def g(x): nap(); yield x\ndef h(): yield from g(bit())\ntell(next(h()))",
    "default of next": "tell(next((x for x in [0] if nap()), bit()))",
    "any": "tell(any(nap() if x == 9 else x for x in [9, bit()]))",
    "closure": "def f(x): return lambda: x\ng = f(bit()); nap(); tell(g())",
    "which lambda": "g = (lambda: 5, lambda: 6)[bit()]; nap(); tell(g())",
    "which lambda waits": "(lambda: nap() or tell(5), lambda: nap() or tell(6))[bit()]()",
    "whether two share a namespace": "a, b = {}, {}; f, g = eval('lambda: x', a), eval('lambda: globals().update(x=1)', (a, b)[bit()])\n"
    "a['x'] = b['x'] = 0; del a, b; nap(); g(); tell(f())",
    "name of a task": "async def f():\n t = asyncio.current_task(); t.set_name('ab'[bit()]); await asyncio.sleep(1); tell(t.get_name())\nasyncio.run(f())",
    "Struct": "import struct\nfrom random import choice\ns = struct.Struct('bh'[bit()]); nap(); tell(s.size)",
    "mutable default": "def f(x=[]): x.append(bit() if not x else 0); return x\nf(); nap(); tell(f())",
    "function attribute": "def f(): pass\nf.x = bit(); nap(); tell(f.x)",
    "class attribute": "class C: pass\nC.x = bit(); nap(); tell(C.x)",
    "base class attribute": "def f():\n class B: x = bit()\n class C(B): pass\n return C()\nc = f(); nap(); tell(c.x)",
    "slot": "class C: __slots__ = ['x']\nc = C(); c.x = bit(); nap(); tell(c.x)",
    "object being made": "class C:\n def __init__(it): it.x = bit(); nap()\ntell(C().x)",
    "subclass of list": "class C(list): pass\nc = C([bit()]); nap(); tell(c)",
    "subclass of int": "class C(int):\n def __repr__(self): return ''\nc = C(bit()); nap(); tell(c + 0)",
    "dataclass": "import dataclasses as d\n@d.dataclass\nclass C: x: int\nc = C(bit()); nap(); tell(c.x)",
    "enum": "import enum\nclass E(enum.Enum): A = 0; B = 1\ne = E(bit()); nap(); tell(e.name)",
    "namedtuple": "import collections as c\np = c.namedtuple('P', 'x')(bit()); nap(); tell(p.x)",
    "deque's limit": "import collections as c\nq = c.deque([], bit()); nap(); q.append(0); tell(q)",
    "defaultdict's factory": "import collections as c\nd = c.defaultdict([int, str][bit()]); nap(); tell(d[0])",
    "order of a dict": "d = dict.fromkeys([[0, 1], [1, 0]][bit()]); nap(); tell(d)",
    "aliasing": "a = []; b = [a, []][bit()]; nap(); a.append(0); tell(b)",
    "shared __dict__": "class C: pass\na, b = C(), C()\nif bit(): b.__dict__ = a.__dict__\nnap(); a.x = 0; tell(vars(b))",
    "an object or its class": "def f():\n class C: pass\n return C()\nc = f(); x = [[c, type(c)][bit()]]; nap(); tell(x[0] is c)",
    "generator held by a dead local": "x = []\ndef g():\n try: yield\n finally: x.append(0)\n"
    "def f():\n a, b = [g(), 0][:: 1 - 2 * bit()]; next(a or b); nap(); a = 0; tell(x[:])\nf()",
    "sentinel": "a = object(); b = [a, object()][bit()]; nap(); tell(a is b)",
    "type of a number": "x = [1, True][bit()]; nap(); tell(x)",
    "bytearray": "x = bytearray([bit()]); nap(); tell(x)",
    "StringIO": "import io\nx = io.StringIO('ab'); x.read(bit()); nap(); tell(x.read())",
    "partial": "import functools\nf = functools.partial(tell, bit()); nap(); f()",
    "call through a partial": "import functools\ntell(functools.partial(lambda a, b: nap(a + b), bit())(0))",
    "bound method of a list": "f = [bit()].pop; nap(); tell(f())",
    "exception being handled": "try: tell(bit())\nexcept Exception: nap(); raise",
    "outer exception": "try: tell(bit())\nexcept Exception:\n try: 1/0\n except Exception: nap()\n raise",
    "exception that finally holds up": "try: tell(bit())\nfinally: nap()",
    "manager": "class C:\n def __enter__(s): s.x = bit()\n def __exit__(s, *_): tell(s.x)\nwith C(): nap()",
    "manager entering": "class C:\n def __enter__(s): s.x = bit(); nap()\n def __exit__(s, *_): tell(s.x)\nwith C(): pass",
    "contextmanager": "import contextlib as c\n@c.contextmanager\ndef m(x): yield; tell(x)\nwith m(bit()): nap()",
    "thread's argument": "threading.Thread(target=lambda x: tell(nap(x)), args=[bit()]).start()",
    "Timer's argument": "threading.Timer(1, tell, [bit()]).start()",
    "threading.local": "l = threading.local(); l.x = bit(); nap(); tell(l.x)",
    "context variable": "import contextvars as c\nv = c.ContextVar('v'); v.set(bit()); nap(); tell(v.get())",
    "default of a context variable": "import contextvars as c\nv = c.ContextVar('v', default=bit()); nap(); tell(v.get())",
    "lock": "l = threading.Lock(); bit() and l.acquire(); nap(); tell(l.locked())",
    "queue": "q = queue.Queue(); q.put(bit()); nap(); tell(q.get())",
    "future": "import concurrent.futures as c\nf = c.ThreadPoolExecutor().submit(bit); nap(); tell(f.result())",
    "random generator": "r = random.Random(bit()); nap(); tell(r.random())",
    "uuids drawn": "import uuid\nbit() and uuid.uuid4(); nap(); tell(uuid.uuid4())",
    "environment": "import os\nassert 'X' not in os.environ; os.environ['X'] = str(bit()); nap(); tell(os.environ['X'])",
    "attribute on a library": "assert not hasattr(time, 'x'); time.x = bit(); nap(); tell(time.x)",
    "attribute on a library's class": "c = queue.Queue; assert not hasattr(c, 'x'); c.x = bit(); nap(); tell(c.x)",
    "new builtin": "import builtins\nassert 'x' not in vars(builtins); builtins.x = bit(); del builtins; nap(); tell(x)",
    "another module": "import helper\nassert not helper.box; helper.box.append(bit()); del helper; nap()\n"
    "import helper; tell(helper.box)",
    "namespace of exec": "f = eval('lambda: x', {'x': bit()}); nap(); tell(f())",
    "count in a log handler": "import logging\nclass H(logging.Handler):\n n = 0\n def emit(s, _): s.n += 1\n"
    "logging.getLogger('a').addHandler(H()); bit() and logging.getLogger('a.b').error(''); nap()\n"
    "tell([h.n for h in logging.getLogger('a').handlers])",
    "count in a log filter": "import logging\nlogging.root.addFilter(lambda r, seen=[]: r.args[0].append(len(seen)) or seen.append(0))\n"
    "bit() and logging.error('%s', []); nap(); logging.error('%s', x := []); tell(x)",
    "logger's level": "import logging\nassert not logging.getLogger('a').level; logging.getLogger('a').setLevel(bit()); nap()\n"
    "tell(logging.getLogger('a').level)",
    "logging.disable": "import logging\nassert logging.root.isEnabledFor(50); logging.disable(50 * bit()); nap()\n"
    "tell(logging.root.isEnabledFor(50))",
    "name of a level": "import logging\nassert logging.getLevelName(7) == 'Level 7'; logging.addLevelName(7, bit()); nap()\n"
    "tell(logging.getLevelName(7))",
    "buffered log record": "import logging.handlers as h, logging\nlogging.root.addHandler(m := h.BufferingHandler(9))\n"
    "logging.error(bit()); nap(); tell(m.buffer[0].msg)",
    "socket option": "s = socket.socket(); s.setsockopt(0, socket.IP_TTL, 1 + bit()); nap(); tell(s.getsockopt(0, socket.IP_TTL))",
    "signal handler": "import signal\nsignal.signal(15, [abs, str][bit()]); nap(); tell(signal.signal(15, abs))",
    "default timeout": "socket.setdefaulttimeout(1 + bit()); nap(); tell(socket.socket().gettimeout())",
    "socket held by a dead local": "def new():\n s = socket.socket(); s.bind(('', 1)); return s\n"
    "def f():\n a, b = [new(), None][:: 1 - 2 * bit()]; nap(); a = 0; new(); tell()\nf()",
    "argument of a socket's method": "s = socket.socket(); tell(s.settimeout(bit() + nap()) or s.gettimeout())",
    "file held by a dead local": "s = socket.socket()\ns.send = lambda data: got.append(data)\ngot = []\n"
    "def f():\n g = s.makefile('w'); g.write(str(bit())); nap()\nf(); tell(got)",
    "coroutine's local": "async def f():\n x = bit(); await asyncio.sleep(1); tell(x)\nasyncio.run(f())",
    "coroutine's stack": "async def f(): tell(bit(), await asyncio.sleep(1))\nasyncio.run(f())",
    "coroutine that blocks": "async def f(): tell(bit(), nap())\nasync def g(): await f()\nasyncio.run(g())",
    "task that nothing names": "async def f(x): tell(await asyncio.sleep(1, x))\n"
    "async def g(): asyncio.create_task(f(bit())); await asyncio.sleep(9)\nasyncio.run(g())",
    "call_later": "l = asyncio.new_event_loop(); l.call_later(1, tell, bit()); l.run_forever()",
    "gather": "async def f(): tell(await asyncio.gather(asyncio.sleep(0, bit()), asyncio.sleep(1)))\nasyncio.run(f())",
}

HIDDEN = {
    "max": ("tell(max(f() for f in (bit, nap)))", "what max() has gathered"),
    "sorted": ("tell(sorted(f() for f in (bit, nap)))", "what sorted() has gathered"),
    "join": ("tell(''.join(str(f()) for f in (bit, nap)))", "what str.join() has gathered"),
    "sort key": ("tell(sorted([bit(), 2], key=lambda x: x - 2 or nap()))", "what sorted() has gathered"),
    "unpacking": ("a, b = (f() for f in (bit, nap)); tell(a)", "middle of an expression"),
    "star": ("tell(*(f() for f in (bit, nap)))", "middle of an expression"),
    "zip half done": ("for x in zip(map(abs, [bit()]), (nap() for _ in [0])): tell(x)", "middle of an expression"),
    "property": ("class C:\n x = property(nap)\ntell(bit(), not C().x)", "middle of an expression"),
    "lru_cache": (
        "import functools\nf = functools.lru_cache(bit); f(); nap(); tell(f())",
        "inside of a _lru_cache_wrapper (script.f)",
    ),
    "hash": ("import hashlib\nh = hashlib.md5(bytes(bit())); nap(); tell(h.digest())", "inside of a"),
    "array": ("import array\na = array.array('b', [bit()]); nap(); tell(a)", "inside of a array"),
    "open file": ("f = open(__file__); f.read(bit()); nap(); tell(f.read(1))", "inside of a TextIOWrapper"),
    "weak reference": (
        "import weakref\nclass C: pass\nc = C(); r = weakref.ref([c, C()][bit()]); nap(); tell(not r())",
        "inside of a",
    ),
    "finalizer": (
        "x = []\nclass C:\n def __del__(s): x.append(0)\n"
        "def f():\n a, b = [C(), 0][:: 1 - 2 * bit()]; nap(); a = 0; tell(x[:])\nf()",
        "when C.__del__ will run",
    ),
    "installed library": (
        "sys.path.append('site-packages'); import library\nlibrary.box[:] = [bit()]; nap(); tell(library.box)",
        "globals of the library library",
    ),
}

SAME = {
    "local that is never read again": "def f():\n x = bit(); nap(); tell()\nf()",
    "local that is set first": "def f():\n while True:\n  x = bit(); print(x); nap()\nf()",
    "thread that has ended": "bit() and threading.Thread(target=int).start(); nap()",
    "Timer that was cancelled": "def f(): t = threading.Timer(5, int); t.start(); t.cancel()\nbit() and f(); nap()",
    "socket that was closed": "bit() and socket.socket().bind(('', 1)); nap()",
    "set of objects": "class C: pass\ns = {C() for _ in range(9)}\nfor i, c in enumerate(sorted(s, key=id)[:: 1 - 2 * bit()]): c.i = i\n"
    "del c; nap()",
    "count of a queue that nobody joins": "q = queue.Queue()\nfor _ in range(1 + bit()): q.put(0); q.get()\ndel _; nap()",
    "log": "import logging\nlog = logging.getLogger('x'); bit() and log.error(1); nap()",
    "log with times, in files": "import logging, logging.handlers as h\n"
    "files = logging.FileHandler('a'), h.TimedRotatingFileHandler('b'), h.WatchedFileHandler('c'), logging.StreamHandler()\n"
    "logging.basicConfig(format='%(asctime)s %(thread)d %(message)s', handlers=files); bit() and logging.error(1); nap()",
}


def napping(member: Member, choice: int) -> Reply:
    assert member.start() == {"ask": "choice", "among": 2}
    return member.ask("choice", choice=choice)


def both(member: Member, source: str) -> list[Reply]:
    """Returns the reply before the nap for each bit, having seen that the futures differ."""
    (member.folder / "helper.py").write_text("box = []")
    (member.folder / "site-packages").mkdir(exist_ok=True)
    (member.folder / "site-packages/library.py").write_text("box = []")
    member.load(HELPERS + source)
    replies, told = [], []
    for choice in (0, 1):
        replies.append(napping(member, choice))
        told.append(member.fire(replies[-1])["error"].splitlines()[-1])
    assert told[0] != told[1]
    return replies


@pytest.mark.parametrize("name", SHOWN)
def test_the_state_shows(member: Member, name: str) -> None:
    zero, one = both(member, SHOWN[name])
    assert "state" in zero and "state" in one, zero["assumes"][-1]
    assert zero["state"] != one["state"]
    for _ in range(12):  # by which time Python has specialized the bytecode
        assert napping(member, 0) == zero
    assert member.receive(2, {"kind": "nothing"})["state"] == zero["state"]  # looking has changed nothing


@pytest.mark.parametrize("name", HIDDEN)
def test_there_is_no_state_with(member: Member, name: str) -> None:
    source, reason = HIDDEN[name]
    for reply in both(member, source):
        assert "state" not in reply
        assert reason in reply["assumes"][-1]


@pytest.mark.parametrize("name", SAME)
def test_the_state_leaves_out(member: Member, name: str) -> None:
    member.load(HELPERS + SAME[name] + "\nwhile True: nap()")  # Python 3.10 would copy the last line into each branch
    assert napping(member, 0)["state"] == napping(member, 1)["state"]


def test_two_instances_agree(member: Member, other: Member) -> None:
    """One of them has loaded libraries that the other has not."""
    other.program = member.program
    for name in ("gather", "loop over {9, 10 + bit()}", "dataclass", "random generator", "future", "Struct", "enum"):
        assert napping(other.load(HELPERS + SHOWN[name]), 1) == napping(member.load(HELPERS + SHOWN[name]), 1)


def test_a_queue_counts_if_tasks_are_marked_done(tmp_path: Path) -> None:
    source = "q = queue.Queue(); [q.put(0) or q.get() for _ in range(1 + bit())]; nap(); q.task_done(); tell(q.unfinished_tasks)"
    zero, one = both(Member(tmp_path), source)
    assert zero["state"] != one["state"]


def test_each_variable_has_a_field(member: Member) -> None:
    state = member.load("class C: count = 1\nterm = 2\ndef f(n): time.sleep(1); print(n)\nf(3)").start()["state"]
    assert (state["C.count"], state["script.term"], state["f().n"]) == ("1", "2", "3")


def test_what_is_ignored_is_left_out_and_said(tmp_path: Path) -> None:
    member = Member(tmp_path, "ignore=['log', 'node.txt']")
    member.load(HELPERS + "class C: pass\nc = C(); c.log = log = bit(); open('node.txt', 'a').write('x'); nap()")
    zero, one = napping(member, 0), napping(member, 1)
    assert zero["state"] == one["state"]
    assert "These decide nothing, as the wrapper says: log, node.txt." in zero["assumes"]
    assert not (tmp_path / "node.txt").exists()


def test_stack_depths_agree_with_the_compiler() -> None:
    """The depth says which memory may be read, so it is checked on a good part of the standard library."""
    script = """
import argparse, asyncio.base_events, asyncio.tasks, contextlib, inspect, types
import elect_kit
Flow = getattr(elect_kit, "frames", elect_kit).Flow
todo = [compile(inspect.getsource(m), "", "exec") for m in (argparse, asyncio.base_events, asyncio.tasks, contextlib)]
for code in todo:
    todo += [c for c in code.co_consts if isinstance(c, types.CodeType)]
    flow = Flow(code)  # it raises if two ways give two depths, or one is out of range
    assert all(flow.depths[i] >= 1 for i in flow.depths if flow.ops[i].opname == "RETURN_VALUE"), code
assert len(todo) > 300
"""
    subprocess.run([os.environ.get("KIT_PYTHON", sys.executable), "-c", script], check=True)


def test_equal_sets_go_on_alike(member: Member) -> None:
    """A slot that an item has left is used again, and that would decide the order."""
    member.load(
        HELPERS
        + "s = {0}; s.add(8 * bit() or 1); s.remove(0); s.pop(); nap(); s.add(16); s.add(1); s.add(8); tell(list(s), s.pop())"
    )
    zero, one = (member.fire(napping(member, bit))["error"] for bit in (0, 1))
    assert zero == one
