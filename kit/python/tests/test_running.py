"""Threads, time, exceptions, and what the kit refuses."""

import json
import os
import subprocess
import sys
from pathlib import Path

import elect_kit
import pytest
from conftest import Member, Refusal

# Each program runs alone, its timers firing in the order in which they are due, and ends with done(...).
PROGRAMS = {
    "a lock is handed on": (
        """
        lock, out = threading.Lock(), []
        def work(name):
            with lock:
                out.append(name); time.sleep(1); out.append(name)
        threads = [threading.Thread(target=work, args=[name]) for name in "ab"]
        [t.start() for t in threads]; [t.join() for t in threads]
        done("".join(out), lock.acquire(), lock.acquire(timeout=2), lock.acquire(False))
        """,
        "'aabb', True, False, False",
        4,
    ),
    "an event that is cleared at once still wakes": (
        """
        event = threading.Event()
        threading.Timer(1, lambda: (event.set(), event.clear())).start()
        done(event.wait(5), event.wait(2))
        """,
        "True, False",
        3,
    ),
    "wait_for keeps its deadline": (
        """
        condition = threading.Condition()
        def poke():
            with condition: condition.notify_all()
        threading.Timer(2, poke).start()
        with condition: done(condition.wait_for(lambda: 0, 3))
        """,
        "0,",
        3,
    ),
    "queues block at both ends": (
        """
        q = queue.PriorityQueue(2); q.put(5); q.put(3)
        threading.Timer(1, q.get).start(); q.put(4)
        got = q.get(), q.get()
        try: q.get(timeout=2)
        except queue.Empty: done(*got)
        """,
        "4, 5",
        3,
    ),
    "a cancelled Timer does not run": (
        "t = threading.Timer(1, done, ['no']); t.start(); time.sleep(0); t.cancel(); time.sleep(2); done(t.is_alive())",
        "False,",
        2,
    ),
    "a pool has only so many threads": (
        """
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(2) as pool: results = pool.map(lambda x: time.sleep(1) or x, range(3))
        done(*results)
        """,
        "0, 1, 2",
        2,
    ),
    "every clock is the checker's": (
        """
        from datetime import datetime
        a, b, c = time.time(), time.monotonic(), datetime.now(); time.sleep(2.5)
        done(time.time() - a, time.monotonic() - b, (datetime.now() - c).total_seconds(), a == b)
        """,
        "2.5, 2.5, 2.5, False",
        2.5,
    ),
    "a log record has the clock's time": (
        """
        import logging
        times = []
        logging.root.addFilter(lambda record: times.append(record.created))
        logging.error(""); time.sleep(2); logging.error(""); done(times[1] - times[0])
        """,
        "2.0,",
        2,
    ),
    "asyncio's timeouts, queues and threads": (
        """
        async def main():
            q = asyncio.Queue()
            try: await asyncio.wait_for(q.get(), 2)
            except asyncio.TimeoutError: asyncio.get_running_loop().call_later(1, q.put_nowait, 7)
            done(await q.get(), await asyncio.to_thread(time.sleep, 4))
        asyncio.run(main())
        """,
        "7, None",
        7,
    ),
    "nobody types, and printing is harmless": (
        "import os; print('{'); os.write(1, b'}'); threading.Timer(1, done, [0]).start(); input()",
        "0,",
        1,
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_running(member: Member, name: str) -> None:
    source, result, seconds = PROGRAMS[name]
    indent = " " * 8 * source.startswith("\n")
    reply = member.load(f"{indent}def done(*values): raise ValueError(values)\n{source}").start()
    now, due = 0.0, dict[str, float]()
    while "error" not in reply:
        if "ask" in reply:
            assert "clock" in name
            reply = member.ask("time", now=now)
            continue
        assert "state" in reply, reply["assumes"][-1]
        due = {timer: at for timer, at in due.items() if timer not in reply.get("cancel", ())}
        due |= {timer: now + length for timer, length in reply.get("set", {}).items()}
        now = due.pop(first := min(due, key=due.__getitem__))
        reply = member.ask("timeout", timer=first)
    assert (reply["error"].splitlines()[-1], now) == (f"ValueError: ({result})", seconds * 1000)


def test_an_exception_has_the_users_stack(member: Member) -> None:
    error = member.load("def f():\n    {}[3]\nthreading.Thread(target=f).start()").start()["error"]
    where = f'File "program{member.program}.py", line 3, in f'
    assert error == f"Traceback (most recent call last):\n  {where}\n    {{}}[3]\nKeyError: 3"


@pytest.mark.parametrize("mode, keys", [("fail", {"error"}), ("crash", {"error"}), ("ignore", {"state"})])
def test_what_an_exception_does(tmp_path: Path, mode: str, keys: set[str]) -> None:
    member = Member(tmp_path, f"exceptions={mode!r}").load("threading.Thread(target=lambda: 1/0).start()")
    assert member.start().keys() & {"error", "crash", "state"} == keys


@pytest.mark.parametrize("source", ["import os; os._exit(3)", "sys.exit(3)"])
def test_an_exit_with_a_bad_status_is_an_error(member: Member, source: str) -> None:
    error = member.load(source).start()["error"]
    assert error == f"It ended by itself, with status 3, after\nprogram{member.program}.py:2: {source}"


def test_a_normal_exit_names_its_leader_and_its_last_line(member: Member) -> None:
    reply = member.fire(member.load("while True:\n    time.sleep(1)\n    leader = 2", ending="; break").start())
    assert reply["crash"] and reply["leader"] == 2 and reply["at"][0].endswith("leader = 2; break")
    assert member.receive(2, {"kind": "connect", "on": "1", "port": 5001})["send"][0]["message"]["kind"] == "refuse"


@pytest.mark.parametrize(
    "start, ends", [("time.sleep(1)", True), ("asyncio.sleep(1)", True), ("threading.Timer(1, int).start()", False)]
)
def test_a_start_that_has_waited_was_the_main_thread(tmp_path: Path, start: str, ends: bool) -> None:
    wrapper = f"import asyncio, threading, time, elect_kit\nelect_kit.serve(lambda *_: 0, lambda _: {start}, leader=lambda _: 1)"
    member = Member(tmp_path, wrapper=wrapper)
    assert ("crash" in member.fire(member.start())) == ends


def test_a_thread_can_be_held_after_a_send(member: Member) -> None:
    source = "s = socket.socket(type=socket.SOCK_DGRAM); s.sendto(b'a', ('localhost', 5002)); leader = 2"
    assert member.load(source).start()["offers"] == ["duplicate", "reorder", "stall"]
    assert member.start(faults=["stall"]) == {"ask": "stall"}
    held = member.ask("choice", choice=1)
    assert held["send"] and held["leader"] is None and list(held["set"].values()) == [0]
    assert member.fire(held)["leader"] == 2


@pytest.mark.parametrize(
    "name, source, words",
    [
        ("web", "import socket\ndef run(): socket.socket()", "uses the network through web"),
        ("zmq", "raise SystemExit", "uses the network through zmq"),
        ("odd", "import threading\ndef run(): threading.Event()._cond", "gets AttributeError.* from odd"),
    ],
)
def test_an_installed_library_is_refused(tmp_path: Path, name: str, source: str, words: str) -> None:
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages" / f"{name}.py").write_text(source)
    with pytest.raises(Refusal, match=f"{words}.*\n.*program101.py:2: sys.path"):
        Member(tmp_path).load(f"sys.path.append('site-packages'); import {name}; {name}.run()").start()


def test_an_unknown_python_is_named(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.implementation.name = 'other'")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    reply = Member(tmp_path).load("").start()
    assert "state" not in reply and "this is other" in reply["kit"]["warning"]


def test_a_deadlock_names_its_lines(member: Member) -> None:
    source = """
        a, b = threading.Lock(), threading.Lock()
        def take(first, second):
            with first:
                time.sleep(0)
                with second: pass
        threading.Thread(target=take, args=(a, b)).start(); take(b, a)
        """
    error = member.load(source).start()["error"]
    assert error.startswith("Deadlock") and error.count(f"program{member.program}.py:6") == 2


def test_a_lock_that_another_thread_releases_is_no_deadlock(tmp_path: Path) -> None:
    member = Member(tmp_path).load(
        "l = threading.Lock(); l.acquire(); threading.Timer(1, l.release).start(); l.acquire()"
    )
    assert "error" not in member.fire(member.start())


def test_no_handler_keeps_a_discarded_process_alive(member: Member) -> None:
    member.load(
        """
        import contextlib
        def inner():
            while True:
                try: time.sleep(1)
                except: pass
        def outer():
            while True:
                with contextlib.suppress(BaseException): inner()
        threading.Thread(target=inner).start(); outer()
        """
    )
    assert member.start() == member.start() == member.start()


def test_random_numbers_are_choices_or_seeded(member: Member, tmp_path: Path) -> None:
    source = "time.sleep(random.uniform(1, 2))"
    assert member.load(source).start() == {"ask": "choice", "among": 3}
    reply = member.ask("choice", choice=2)
    assert list(reply["set"].values()) == [2000] and "the least, the middle and the greatest" in reply["assumes"][-1]
    seeded = Member(tmp_path, "seed=7").load(source)
    reply = seeded.start(1)
    assert reply == seeded.start(1) and reply["set"] != seeded.start(2)["set"] and "seed=7" in reply["assumes"][-1]


@pytest.mark.parametrize("value", ["os.getpid()", "random.seed(1) or uuid.uuid4()"])
def test_members_differ_where_real_ones_would(tmp_path: Path, value: str) -> None:
    member = Member(tmp_path, "seed=7").load(f"import os, uuid; raise ValueError({value})")
    assert len({member.start(1)["error"], member.start(2)["error"], member.start(2, life=1)["error"]}) == 3


@pytest.mark.parametrize(
    "source, words",
    [
        ("import concurrent.futures as c; c.ThreadPoolExecutor().map(time.sleep, [1] * 6)", "has 32 threads"),
        ("asyncio.run(asyncio.sleep(1))", "collected as garbage"),
        ("asyncio.run(asyncio.open_connection('localhost', 5002))", "localhost has one address"),
    ],
)
def test_a_pass_says_what_the_system_might_not_allow(member: Member, source: str, words: str) -> None:
    assert words not in str(member.load("socket.create_server(('', 5001))").start()["assumes"])
    assert words in str(member.load(source).start()["assumes"])


def test_a_frozen_clock_is_not_asked_for(tmp_path: Path) -> None:
    reply = Member(tmp_path, "frozen_clock=True").load("print(time.ctime())").start()
    assert "state" in reply and "frozen" in reply["assumes"][-1]


@pytest.mark.parametrize(
    "source, message",
    [
        ("while True: pass", "is in a busy loop"),
        (
            "import _thread; lock = _thread.allocate_lock(); lock.acquire(); lock.acquire()",
            "waits for something outside",
        ),
        ("socket.socket().connect(('localhost', 9))", "uses a real socket: localhost:9 is not"),
        ("socket.socket(socket.AF_UNIX)", "uses a real socket"),
        ("socket.socket().setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, bytes(16))", "uses a socket option"),
        ("import signal; signal.raise_signal(15)", "sends a real signal"),
        ("socket.socket().bind(('10.9.9.9', 1))", "binds 10.9.9.9, which is not"),
        ("socket.socket().set_inheritable(True)", "uses set_inheritable"),
        ("import ssl; ssl.SSLContext().wrap_socket(socket.socket())", "uses TLS"),
        ("sys.stdin.reconfigure(encoding='ascii')", "uses reconfigure"),
        ("import selectors; selectors.DefaultSelector().register(sys.stdin, 1)", "asks for the descriptor"),
        ("import sqlite3; sqlite3.Error; sqlite3.connect(':memory:')", "opens a database"),
        ("open('term', 'w')", "changes a file"),
        ("import subprocess; subprocess.run([sys.executable, '-c', ''])", "starts another program"),
    ],
)
def test_what_is_no_verdict_names_its_line(tmp_path: Path, source: str, message: str) -> None:
    with pytest.raises(Refusal, match=f"(?s)It {message}.*program101.py:2: .*elect chaos .* program101.py '{{id}}'$"):
        Member(tmp_path).load(source).start()


def test_a_slip_in_a_name_is_the_programs_own(member: Member) -> None:
    assert "AttributeError" in member.load("threading.Event().sett()").start()["error"]


def test_a_leader_must_be_an_id(tmp_path: Path) -> None:
    with pytest.raises(Refusal, match="names '2' as its leader"):
        Member(tmp_path).load("leader = '2'").start()


def test_a_debugger_stops_in_any_thread(tmp_path: Path) -> None:
    Member(tmp_path).load(
        "def f(x):\n    time.sleep(1)\n    print(x)\nthreading.Thread(target=f, args=[6]).start()"
    ).close()
    inputs = [{"op": "start", "id": 1, "ids": [1, 101]}, {"op": "timeout", "timer": "sleep at program101.py:3"}]
    (tmp_path / "run").write_text("".join(json.dumps({"process": 1, "input": line}) + "\r\n\n" for line in inputs))
    command = [
        sys.executable,
        "-m",
        "pdb",
        "-c",
        "break program101.py:4",
        "-c",
        "continue",
        "wrapper.py",
        "--debug",
        "run",
    ]
    done = subprocess.run(
        command, input="p x * 7\ncontinue\n", capture_output=True, text=True, cwd=tmp_path, check=True
    )
    assert "42\n" in done.stdout and done.stdout.endswith('6\n1 -> {"leader": null}\n')


@pytest.mark.skipif(os.name == "nt", reason="it stands in for elect with a shell script")
def test_verify_fails_with_the_report(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "elect").write_text('#!/bin/sh\necho "$@"; exit "$3"')
    (tmp_path / "elect").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    elect_kit.verify("wrapper.py", "0")
    for status in "123":
        with pytest.raises(AssertionError, match=f"verify --timed {status} -- .* wrapper.py"):
            elect_kit.verify("wrapper.py", status)
