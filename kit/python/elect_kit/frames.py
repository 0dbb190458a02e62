"""What a waiting frame holds: its place, the locals that it may still read, and its value stack.

The value stack has the iterator of each `for`, the list that a comprehension has built so far, and in `a + call()`
the value of `a`. Python has no way to ask for it, so it is read from CPython's memory. The bytecode gives its depth.
"""

from __future__ import annotations

import bisect
import ctypes
import dis
import functools
import gc
import inspect
import sys
import sysconfig
from types import (
    BuiltinFunctionType,
    CodeType,
    FrameType,
    FunctionType,
    GeneratorType,
    MethodDescriptorType,
    MethodType,
)
from typing import Any, NamedTuple

VERSION = sys.version_info[:2]
WORD = ctypes.sizeof(ctypes.c_void_p)
UNSET = object()
KNOWN = sys.implementation.name == "cpython" and VERSION <= (3, 15) and not sysconfig.get_config_var("Py_GIL_DISABLED")
UNKNOWN_PYTHON = (
    f"The kit knows only CPython 3.10 to 3.15 with the GIL, and this is {sys.implementation.name} "
    f"{sys.version.split()[0]}. It can find a failure, but cannot cover every run."
)

JUMPS = {*dis.hasjrel, *dis.hasjabs} - {dis.opmap["END_ASYNC_FOR"]}
LAST_IN_BLOCK = (
    "RETURN_VALUE",
    "RETURN_CONST",
    "RAISE_VARARGS",
    "RERAISE",
    "JUMP_FORWARD",
    "JUMP_ABSOLUTE",
    "JUMP_BACKWARD",
)
READ_ALL_LOCALS = {"locals", "vars", "dir", "eval", "exec", "f_locals"}


class Hidden(Exception):
    """Something may decide the future, and cannot be shown."""


class Spot(NamedTuple):
    """An instruction at which a frame waits."""

    name: str
    op: str
    before: int  # the depth of the stack
    after: int
    live: tuple[bool, ...]  # for each local
    names: tuple[str, ...]


class Flow:
    """The control flow of one function."""

    def __init__(self, code: CodeType) -> None:
        bytecode = dis.Bytecode(code)
        self.code, self.ops = code, list(bytecode)
        self.offsets = [op.offset for op in self.ops]
        at = self.offsets.index
        self.next: list[list[tuple[int, int]]] = []  # each successor, with the change in depth
        for i, op in enumerate(self.ops):
            ways = [] if op.opname.startswith(LAST_IN_BLOCK) or i + 1 == len(self.ops) else [(i + 1, False)]
            ways += [(at(op.argval), True)] if op.opcode in JUMPS else []
            self.next.append([(to, dis.stack_effect(op.opcode, op.arg, jump=jump)) for to, jump in ways])
        table = getattr(bytecode, "exception_entries", [])
        self.handlers = [(range(entry.start, entry.end), at(entry.target)) for entry in table]
        self.handlers += [
            (range(1 << 30), at(op.argval)) for op in self.ops if op.opcode in JUMPS and "SETUP" in op.opname
        ]

        resumable = code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
        todo = [(0, int(bool(resumable) and VERSION < (3, 13)))]
        todo += [(at(entry.target), entry.depth + entry.lasti + 1) for entry in table]
        self.depths: dict[int, int] = {}
        while todo:
            i, depth = todo.pop()
            if self.depths.get(i, depth) != depth or not 0 <= depth <= code.co_stacksize:
                raise Hidden(f"the stack of {code.co_name}, whose bytecode is unfamiliar")
            if i not in self.depths:
                self.depths[i] = depth
                todo += [(to, depth + change) for to, change in self.next[i]]

    def may_read(self, name: str, start: int) -> bool:
        """Reports whether some way on from an instruction reads a local before it sets it."""
        todo, seen = [start], {start}
        while todo:
            op = self.ops[i := todo.pop()]
            names = (op.argval if isinstance(op.argval, tuple) else (op.argval,)) if "FAST" in op.opname else ()
            stores = op.opname.count("STORE")  # a pair of instructions in one has its stores first
            ways = [handler for covered, handler in self.handlers if op.offset in covered]
            if name not in names[:stores]:
                if name in names[stores:]:
                    return True
                ways += [to for to, _ in self.next[i]]
            todo += set(ways) - seen
            seen.update(ways)
        return False


@functools.lru_cache(4096)
def spot(code: CodeType, offset: int) -> Spot:
    flow = Flow(code)
    i = first = max(0, bisect.bisect_right(flow.offsets, offset) - 1)
    if VERSION == (3, 11) and flow.ops[i].opname in ("PRECALL", "CALL"):  # either of the two may make the call
        i += flow.ops[i].opname == "PRECALL"
        first = max(j for j in range(i) if flow.ops[j].opname == "PRECALL")
    cells = [name for name in code.co_cellvars if VERSION < (3, 11) or name not in code.co_varnames]
    names = (*code.co_varnames, *cells, *code.co_freevars)
    kept = {
        *code.co_cellvars,
        *code.co_freevars,
        "self",
        *names[: code.co_name.startswith("__") or "super" in code.co_names],
    }
    live = tuple(bool(READ_ALL_LOCALS & {*code.co_names}) or name in kept or flow.may_read(name, i) for name in names)
    name = f"{code.co_name}:{code.co_firstlineno}+{flow.offsets[i]}"
    return Spot(name, flow.ops[i].opname, flow.depths[first], flow.depths[i] + flow.next[i][0][1], live, names)


def words(address: int, count: int) -> list[int]:
    return list((ctypes.c_size_t * count).from_address(address))


def has_lost_items(items: set[Any]) -> bool:
    """A set begins with the number of its slots that were ever filled."""
    return KNOWN and words(id(items) + object.__basicsize__, 1)[0] != len(items)


def data_of(frame: FrameType) -> int:
    return id(frame) if VERSION < (3, 11) else words(id(frame) + object.__basicsize__, 2)[1]


@functools.cache
def first_slot() -> int:
    """Returns how far into a frame its slots begin, after trying that on a frame whose contents are known."""
    if not KNOWN:
        raise Hidden("a thread's stack in this Python")

    def find(*wanted: object) -> int:
        data = data_of(sys._getframe(1))
        for i in range(32 if VERSION > (3, 10) else 48):
            if all(words(data + (i + j) * WORD, 1)[0] & ~1 == id(value) for j, value in enumerate(wanted)):
                return i * WORD
        raise Hidden("a thread's stack, since this Python lays out its frames in an unfamiliar way")

    probe = eval("lambda find, a, b: [b, a, find(find, a, b, b, a)]")  # it has no locals but its arguments
    return int(probe(find, object(), object())[2])


def values(frame: FrameType, start: int, stop: int) -> list[Any]:
    """Returns some slots of a frame: its locals come first, and then its stack. They must all be in use."""
    offset = first_slot()
    found: list[Any] = []
    for word in words(data_of(frame) + offset + start * WORD, max(0, stop - start)):
        if word & 3 == 3:  # since 3.14, the low bits mark a bare number or a borrowed reference
            found.append(word >> 2)
        else:
            found.append(ctypes.cast(word & ~1, ctypes.py_object).value if word > 1 else UNSET)
    return found


def code_of(callee: Any) -> CodeType | None:
    """Returns the code that a call reaches without anything in C that remembers."""
    if type(callee) is FunctionType:
        return callee.__code__
    if type(callee) is MethodType:
        return code_of(callee.__func__)
    if type(callee) is functools.partial:
        return code_of(callee.func)
    method = inspect.getattr_static(type(callee), "__call__", None)
    if type(method) is not FunctionType and isinstance(callee, type):
        method = inspect.getattr_static(callee, "__init__")
    return method.__code__ if type(method) is FunctionType else None


def depth_in_use(frame: FrameType, at: Spot, inner: FrameType | None) -> int:
    """Returns how much of its stack a running frame still needs, while `inner` runs on its behalf."""
    stack = len(at.names)
    if at.op in ("SEND", "YIELD_FROM", "SETUP_WITH", "BEFORE_WITH"):
        return at.before - 1
    if at.op == "FOR_ITER" and inner:
        iterator = stack + at.before - (2 if VERSION >= (3, 15) else 1)  # since 3.15 an index lies above it
        if yields_from(values(frame, iterator, iterator + 1)[0], inner):
            return at.before
    elif at.op.startswith("CALL") and "INTRINSIC" not in at.op:
        # Since 3.12 a frame points straight at its caller unless C is between them. If it does, the callee's slot
        # may point at freed memory.
        if not inner or VERSION >= (3, 12) and words(data_of(inner), 2)[1] == data_of(frame):
            return at.after - 1
        base = stack + at.after - 1
        callee = values(frame, base, base + 1)[0]
        callee = values(frame, base + 1, base + 2)[0] if callee is UNSET else callee
        while type(callee) is functools.partial:
            callee = callee.func
        name = callee.__qualname__ if isinstance(callee, (type, BuiltinFunctionType, MethodDescriptorType)) else ""
        if code_of(callee) is inner.f_code or name in ("exec", "Context.run", "coroutine.send", "coroutine.throw"):
            return at.after - 1
        if not at.op.endswith("_EX"):
            if not name and any(callee is first for first in first_arguments(inner)):
                return at.after - 1  # a method or a partial lends the callee's slot to its argument
            if callee is any or callee is all or callee is next:
                arguments = values(frame, base + 1 + (VERSION > (3, 10)), stack + at.before)
                if arguments and yields_from(arguments[0], inner):
                    return at.before
            if name:
                raise Hidden(f"what {name}() has gathered so far; a list comprehension inside it would show that")
    raise Hidden(f"what Python keeps in C while it waits in the middle of an expression in {frame.f_code.co_name}")


def first_arguments(frame: FrameType) -> list[Any]:
    code, names = frame.f_code, spot(frame.f_code, frame.f_lasti).names
    wanted = code.co_varnames[: min(2, code.co_argcount)]
    slots = {name: value for name, value in zip(names, values(frame, 0, len(names)), strict=True) if name in wanted}
    return [v for name, slot in slots.items() for v in (gc.get_referents(slot) if name in code.co_cellvars else [slot])]


def yields_from(iterator: Any, inner: FrameType) -> bool:
    if type(iterator) is GeneratorType:
        return iterator.gi_frame is inner
    if type(iterator).__name__ == "callable_iterator":
        return code_of(iterator.__reduce__()[1][0]) is inner.f_code
    return code_of(inspect.getattr_static(type(iterator), "__next__", None)) is inner.f_code
