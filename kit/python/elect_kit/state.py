"""The state of a process: everything that its threads can reach.

Two processes with the same state must have the same future, or a pass would be false. So each kind of object is either
described in full, with what it shares with others, or it raises Hidden, and then the reply has no state at all.
"""

from __future__ import annotations

import collections
import contextvars
import gc
import hashlib
import inspect
import io
import logging
import os
import sys
import types
import typing
import warnings
import weakref
from collections.abc import Callable, Iterable
from typing import Any

from .calls import Calls
from .files import SocketFile
from .frames import UNSET, Hidden, depth_in_use, has_lost_items, spot, values
from .kinds import (
    BY_FIELDS,
    BY_PICKLE,
    BY_REFERENTS,
    BY_REPR,
    DIAGNOSTIC,
    FIXED,
    OVER_A_TABLE,
    PLAIN,
    fingerprint,
    is_library,
    layout,
)
from .modules import is_standard
from .network import Network
from .outside import Choices
from .process import Kit, Process, Task, place
from .sockets import Socket
from .threads import MainThread


class Description:
    """Lists what can be reached from some named fields, as tokens."""

    def __init__(self, dead_locals: bool) -> None:
        self.dead_locals = dead_locals
        self.fields: dict[str, list[Any]] = {}
        self.seen: dict[int, tuple[str, int, Any]] = {}  # where each object first stood; it is kept so that its id is
        self.objects: collections.defaultdict[str, int] = collections.defaultdict(int)
        self.sockets = 0
        self.ignore = Kit.options.ignore
        self.name = ""
        self.out: list[Any] = []

    def field(self, name: str, value: Any) -> None:
        outer = self.name, self.out
        self.name, self.out = name, self.fields.setdefault(name, [])
        try:
            self.add(value)
        except Hidden as hidden:
            raise Hidden(hidden.args[0], *(hidden.args[1:] or [name])) from None
        self.name, self.out = outer

    def is_new(self, value: Any) -> bool:
        if known := self.seen.get(id(value)):
            self.out.append(known[:2])
            return False
        self.objects[self.name] += 1  # numbered within a field, so that a change in one does not show in the others
        self.seen[id(value)] = (self.name, self.objects[self.name], value)
        return True

    def add(self, value: Any) -> None:
        cls = type(value)
        if cls in PLAIN:
            self.out.append(value)
        elif cls is tuple:
            self.add_all("tuple", value)
        elif value is UNSET:
            self.out.append(["unset"])
        elif self.is_new(value):
            DESCRIBE.get(cls, Description.add_object)(self, value)

    def add_all(self, kind: str, items: Iterable[Any]) -> None:
        self.out.append([kind])  # no plain value is a list, so these cannot be taken for one
        for item in items:
            self.add(item)
        self.out.append([])

    def add_dict(self, table: dict[Any, Any]) -> None:
        self.add_all("dict", [part for item in dict.items(table) for part in item])

    def add_set(self, items: Any) -> None:
        items = list(set.__iter__(items) if isinstance(items, set) else frozenset.__iter__(items))
        if len(items) > 1 and any(inspect.getattr_static(type(item), "__hash__") is object.__hash__ for item in items):
            items.sort(key=self.preview)  # their order comes from their addresses
        self.add_all("set", items)

    def preview(self, value: Any) -> str:
        trial = Description(self.dead_locals)
        trial.seen = dict(self.seen)
        trial.field("", value)
        return repr(trial.fields)

    def add_function(self, function: types.FunctionType) -> None:
        self.out.append([function.__qualname__, fingerprint(function.__code__)])
        self.add_globals(function.__globals__)
        if function.__closure__ or function.__defaults__ or function.__kwdefaults__ or function.__dict__:
            self.add((function.__closure__, function.__defaults__, function.__kwdefaults__, function.__dict__ or None))

    def add_globals(self, names: dict[str, Any]) -> None:
        if (id(names) in self.seen or not is_library(names.get("__name__", "?"))) and self.is_new(names):
            self.add_dict({name: value for name, value in names.items() if name not in FIXED})

    def add_module(self, module: types.ModuleType) -> None:
        self.out.append(["module", module.__name__])
        self.add_globals(vars(module))

    def add_class(self, cls: type) -> None:
        self.out.append(["class", cls.__module__, cls.__qualname__])
        if not is_library(cls.__module__):
            if "__del__" in vars(cls) and "__del__" not in self.ignore:
                raise Hidden(f"when {cls.__name__}.__del__ will run")
            self.add_all("bases", (type(cls), *cls.__bases__))
            self.add_names(cls.__name__, vars(cls))

    def add_names(self, owner: str, names: Any) -> None:
        """Gives each variable a field of its own, so that the report can name one that grows."""
        for name, value in list(names.items()):
            if name not in FIXED and name not in self.ignore:
                self.out.append(name)
                if name.startswith("_") and name.endswith("_") or name.isupper() or isinstance(value, CODE):
                    self.add(value)
                else:
                    self.field(f"{owner}.{name}", value)
        self.out.append([])

    def add_object(self, value: Any) -> None:
        cls: Any = type(value)
        if issubclass(cls, type):
            return self.add_class(value)
        if cls.__module__ == "typing" or is_console(value):
            return self.add_all(cls.__name__, (typing.get_origin(value), *typing.get_args(value)))
        base, slots = layout(cls)
        self.add(cls)
        self.add_base(base, value)
        fields = object.__getattribute__(value, "__dict__") if cls.__dictoffset__ else {}
        if cls is Socket and value._users or cls is SocketFile and not value.closed:
            self.sockets += 1
        if not self.is_new(fields):
            fields = {}
        fields = {**fields, **{slot.__name__: read_slot(slot, value) for slot in slots}} if slots else fields
        for count in ("unfinished_tasks", "_unfinished_tasks") if not Kit.counts_tasks else ():
            if count in fields and any(c.__module__ in ("queue", "asyncio.queues") for c in cls.__mro__):
                fields = {**fields, count: fields[count] > 0}  # it only grows, and join() tests it for 0
        if issubclass(cls, logging.Logger):
            fields = {**fields, "_cache": None}  # it only repeats the levels
        if value is Kit.process.node:
            return self.add_names("node", fields)
        asyncio = any(c.__module__.startswith("asyncio.") for c in cls.__mro__)
        skipped = DIAGNOSTIC if cls.__module__.startswith(("asyncio.", "elect_kit")) and asyncio else set()
        if skipped and str(fields.get("_name")).removeprefix("Task-").isdigit():  # it counts all tasks ever made
            skipped = {*skipped, "_name"}
        for name, field in fields.items():
            if name not in skipped and (name not in self.ignore or is_library(cls.__module__)):
                self.out.append(name)
                self.add(strengthened(field) if asyncio else field)
        self.out.append([])

    def add_base(self, base: Any, value: Any) -> None:
        """Adds the part of an object that is kept in C."""
        name = base.__name__
        if not is_standard(base.__module__):
            is_library(base.__module__)
            raise Hidden(f"the inside of a {name}")
        if name in BY_FIELDS:
            for field in BY_FIELDS[name]:
                self.add(getattr(value, field))
            if base is contextvars.ContextVar:
                self.add_all("default", gc.get_referents(value))
        elif base in PLAIN or name in BY_REPR or base is bytearray:
            self.out.append([base.__repr__(value)])
        elif base in (list, tuple, collections.deque):
            self.add_all(
                name, (getattr(value, "maxlen", None) if base is collections.deque else 0, *base.__iter__(value))
            )
        elif base in (dict, collections.defaultdict, collections.OrderedDict):
            factory = value.default_factory if base is collections.defaultdict else None
            self.add_all(name, (factory, *base.items(value)))
        elif base in (set, frozenset):
            self.add_set(value)
        elif issubclass(base, BaseException):
            extra = [getattr(value, field, None) for field in ("errno", "strerror", "filename", "value", "exceptions")]
            self.add((value.args, value.__cause__, value.__context__, *extra))
        elif name in BY_REFERENTS:
            self.add_all(name, gc.get_referents(value))
        elif name in BY_PICKLE or name in OVER_A_TABLE:
            self.add_reduced(base, value)
        elif name == "Random":
            self.out.append(type(value) is Choices or hash(base.getstate(value)))
        elif base is io.BytesIO or base is io.StringIO:
            self.add(None if value.closed else (value.getvalue(), value.tell()))
        elif not (isinstance(value, io.IOBase) and value.closed):
            raise Hidden(f"the inside of a {name}")

    def add_reduced(self, base: Any, value: Any) -> None:
        if base.__name__ in OVER_A_TABLE:  # its pickle has what is left, but not of which table
            self.add_all("table", [table for table in gc.get_referents(value) if isinstance(table, (dict, set))])
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self.add(base.__reduce__(value))
        except RuntimeError:
            self.out.append(["changed size"])
        except TypeError:
            raise Hidden(f"the inside of a {base.__name__}") from None

    def add_generator(self, generator: Any) -> None:
        prefix = {types.GeneratorType: "gi", types.CoroutineType: "cr"}.get(type(generator), "ag")
        frame = getattr(generator, prefix + "_frame")
        self.out.append([prefix, bool(frame)])
        if frame and getattr(generator, prefix + "_running"):
            if prefix == "ag":
                raise Hidden("an asynchronous generator in the middle of a step")
            self.is_new(frame)  # its thread has the rest
        elif frame:
            self.add_frame(frame, None, suspended=True)
            self.add_all("handling", [e for e in gc.get_referents(generator)[-3:] if isinstance(e, BaseException)])

    def add_frame(self, frame: types.FrameType, inner: types.FrameType | None, suspended: bool = False) -> None:
        try:
            at = spot(frame.f_code, frame.f_lasti)
            depth = max(0, at.after - 1) if suspended else depth_in_use(frame, at, inner)
        except Hidden as hidden:
            raise Hidden(hidden.args[0], place(frame)) from None
        self.is_new(frame)
        self.out.append([frame.f_globals.get("__name__"), at.name, fingerprint(frame.f_code)])
        self.add_globals(frame.f_globals)
        if not frame.f_code.co_flags & inspect.CO_OPTIMIZED and type(frame.f_locals) is dict:  # as with exec
            self.add(frame.f_locals)
        slots, ignored = (
            values(frame, 0, len(at.names) + depth),
            self.ignore if frame.f_code.co_filename in Kit.sources else (),
        )
        for name, live, value in zip(at.names, at.live, slots, strict=False):
            # When a generator's last reference goes, its `finally` runs.
            if (live or self.dead_locals or type(value) is types.GeneratorType) and name not in ignored:
                self.out.append(name)
                if ignored is self.ignore and type(value) in (int, float, list, dict, set):
                    self.field(f"{frame.f_code.co_name}().{name}", value)
                    self.out.append(len(self.fields[f"{frame.f_code.co_name}().{name}"]))
                else:
                    self.add(value)
        stack = slots[len(at.names) :]
        for i in range(len(stack) - 1) if sys.version_info >= (3, 12) else ():
            method, gap = stack[i : i + 2] if sys.version_info >= (3, 13) else (stack[i + 1], stack[i])
            if type(method) is types.MethodType and gap is UNSET:  # specialized bytecode has it in two slots
                stack[i : i + 2] = method.__func__, method.__self__
        self.add_all("stack", stack)

    def add_task(self, task: Task) -> None:
        if task not in Kit.process.tasks:
            return self.out.append(["ended"])
        self.add(
            (
                task.work,
                task.is_script,
                bool(task.outermost),
                task.thread,
                task.until,
                task.wants,
                task.handling,
                task.context,
            )
        )
        self.add(tuple(item for item in task.locals.items() if item[1] or hasattr(type(item[0]).__init__, "__code__")))
        frame, inner = task.frame, None
        while frame and frame.f_code is not Process.attempt.__code__:
            self.add_frame(frame, inner)
            frame, inner = frame.f_back, frame
        self.out.append([])

    def add_context(self, context: contextvars.Context) -> None:
        self.add_all("context", sorted(context.items(), key=lambda item: item[0].name))

    def add_tables(self, part: Any) -> None:
        """The order in which the kit's own tables were filled makes no difference."""
        for value in vars(part).values():
            self.add(tuple(sorted(value.items(), key=lambda item: repr(item[0]))) if type(value) is dict else value)


SET_ITERATOR = type(iter(set[int]()))
CODE = (type, types.FunctionType, types.ModuleType, types.BuiltinFunctionType, types.MemberDescriptorType, property)
DESCRIBE: dict[type, Callable[[Description, Any], None]] = {
    list: lambda description, items: description.add_all("list", items),
    dict: Description.add_dict,
    type: Description.add_class,
    types.FunctionType: Description.add_function,
    types.MethodType: lambda description, method: description.add_all("method", (method.__func__, method.__self__)),
    types.CellType: lambda description, cell: description.add_all("cell", gc.get_referents(cell)),
    types.ModuleType: Description.add_module,
    types.GeneratorType: Description.add_generator,
    types.CoroutineType: Description.add_generator,
    types.AsyncGeneratorType: Description.add_generator,
    contextvars.Context: Description.add_context,
    Task: Description.add_task,
    Network: Description.add_tables,
    Calls: Description.add_tables,
    Process: lambda description, process: description.out.append(["process"]),
}


def is_console(value: Any) -> bool:
    return value is sys.stdout or value is sys.stderr or value is sys.__stdout__ or value is sys.__stderr__


def read_slot(slot: Any, value: Any) -> Any:
    try:
        return slot.__get__(value)
    except AttributeError:
        return UNSET


def strengthened(value: Any) -> Any:
    return value() if type(value) is weakref.ref else set(value) if type(value) is weakref.WeakSet else value


def describe(process: Process, environment: dict[str, str], dead_locals: bool = False) -> Description:
    d = Description(dead_locals)
    d.name, d.out = "globals", d.fields.setdefault("globals", [])
    # Modules and threads are roots, so wherever else they turn up, they are only named.
    for name, module in process.modules.items():
        d.seen[id(module)], d.seen[id(vars(module))] = (name, -1, module), (name, -2, None)
    for i, task in enumerate(process.tasks):
        d.seen[id(task)] = ("threads", -i - 1, task)
    d.add((process.life, process.faults, process.main_ended, process.status, process.exiting, process.at_exit))
    d.add((process.node, Kit.options.leader, Kit.options.address, tuple(sys.argv[1:])))
    if os.environ._data != environment:  # type: ignore[attr-defined]
        d.field("os.environ", dict(os.environ))
    d.add(tuple((owner, name, vars(owner).get(name, UNSET)) for owner, name in process.changes))
    for name, module in process.modules.items():
        d.add_names(name, vars(module))
    d.name, d.out = "threads", d.fields.setdefault("threads", [])
    for task in process.tasks:
        d.add_task(task)
    d.add(tuple(sorted(process.timers.items())))
    kind: type
    for kind in (Network, Calls, MainThread):  # the first use of one of these changes nothing
        process.part(kind)
    for kind, part in sorted(process.parts.items(), key=lambda item: item[0].__name__):
        d.field({"Seeded": "random", "MainThread": "threads"}.get(kind.__name__, kind.__name__.lower()), part)
    # A socket closes when its last reference goes, so a local that is never read again can matter after all.
    return describe(process, environment, True) if d.sockets < process.part(Network).open and not dead_locals else d


def tidy_sets() -> None:
    """Rebuilds each set that has lost an item. The marks that this leaves would decide its order later on."""
    young = [value for value in gc.get_objects(0) if type(value) in (set, SET_ITERATOR)]  # those of this process
    iterated = [id(items) for value in young if type(value) is SET_ITERATOR for items in gc.get_referents(value)]
    for items in young:
        if type(items) is set and id(items) not in iterated and has_lost_items(items):
            kept = list(items)
            items.clear()
            items.add(7)
            items.pop()  # so the next pop begins at the first slot
            items.clear()
            items.update(kept)


def state_of(process: Process, environment: dict[str, str]) -> dict[str, str]:
    """Returns the state by fields, each as its text if that is short, or else as a digest of 96 bits."""
    try:
        fields = describe(process, environment).fields
    except RecursionError:
        raise Hidden("a structure that is nested too deeply") from None
    texts = {name: repr(tokens)[1:-1] for name, tokens in fields.items()}
    return {
        name: text if len(text) < 24 else hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()
        for name, text in texts.items()
    }
