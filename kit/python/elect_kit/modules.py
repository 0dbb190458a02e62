"""The user's modules. Each start runs them afresh, so that no global is left from an earlier process."""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import importlib.machinery
import os
import shlex
import site
import sys
import tokenize
from collections.abc import Callable, Iterable, Sequence
from types import CodeType, ModuleType
from typing import Any, ClassVar, NoReturn

from .process import Kit, Stop, refuse
from .threads import replace

LIBRARY_FOLDERS = tuple(
    os.path.join(folder, "")
    for folder in (os.path.dirname(os.__file__), *site.getsitepackages(), site.USER_SITE or "?")
)

# These have sockets of their own in C, which the kit would not see. Any other is refused at its first socket.
NATIVE = {"zmq", "grpc", "gevent", "eventlet", "uvloop", "mpi4py", "pynng", "pycurl", "confluent_kafka", "ray"}


def refuse_library(name: str) -> NoReturn:
    refuse(f"uses the network through {name}, a library that the kit does not imitate.")


def is_standard(module: str) -> bool:
    return (top := module.partition(".")[0]) in sys.stdlib_module_names or top == "elect_kit"


def is_users(name: str, path: str | None) -> bool:
    if not path or not path.endswith(".py") or name.partition(".")[0] == "elect_kit":
        return False
    return not (path.startswith(LIBRARY_FOLDERS) or "-packages" + os.sep in path)


def noted(owner: ast.expr, name: str) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name("__elect_note__", ast.Load()), [owner, ast.Constant(name)], []), owner)


def note(owner: Any, name: str) -> Any:
    """Remembers what a library's module or class had under a name, before the program sets it."""
    if isinstance(owner, (type, ModuleType)):
        home = owner.__module__ if isinstance(owner, type) else owner.__name__
        if is_standard(home) and home not in Kit.process.modules:
            Kit.process.changes.setdefault((owner, name), [vars(owner)[name]] if name in vars(owner) else [])
    return owner


def undo_changes() -> None:
    for (owner, name), before in Kit.process.changes.items():
        if before:
            setattr(owner, name, before[0])
        elif name in vars(owner):
            delattr(owner, name)


def hands_over_a_lock(tree: ast.AST) -> bool:
    """Reports whether some function mentions `release` but not `acquire`, or passes it on uncalled."""

    def mentions(name: str, scope: ast.AST) -> list[ast.AST]:
        return [node for node in ast.walk(scope) if isinstance(node, ast.Attribute) and node.attr == name]

    called = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    functions = [node for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.Lambda))]
    return any(node not in called for node in mentions("release", tree)) or any(
        mentions("release", function) and not mentions("acquire", function) for function in functions
    )


@functools.cache
def compiled(path: str) -> CodeType:
    """Compiles a file. No `except:` in it catches the end of a process, and what it sets on a library is noted."""
    with tokenize.open(path) as file:
        tree = ast.parse(text := file.read(), path)
    Kit.counts_tasks |= "task_done" in text or "unfinished_tasks" in text
    Kit.signals_by_lock |= hands_over_a_lock(tree)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Try) and any(not h.type or "BaseException" in ast.dump(h.type) for h in node.handlers):
            handler = ast.ExceptHandler(ast.Name("__elect_stop__", ast.Load()), None, [ast.Raise()])
            node.handlers.insert(0, ast.copy_location(handler, node.handlers[0]))
        elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            node.value = noted(node.value, node.attr) if getattr(node.value, "id", "") != "self" else node.value
    Kit.sources.add(path)
    return compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)


class Importer(importlib.machinery.SourceFileLoader):
    """Finds and compiles each of the user's modules only once."""

    specs: ClassVar[dict[str, importlib.machinery.ModuleSpec]] = {}
    adapters: ClassVar[dict[str, Callable[[Any], None]]] = {}  # for libraries, which are loaded only on demand

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: Any = None) -> Any:
        if name not in cls.specs and name not in sys.builtin_module_names:
            finders = (finder for finder in sys.meta_path[1:] if hasattr(finder, "find_spec"))
            spec: Any = next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
            if spec and spec.origin and is_users(name, spec.origin):
                spec.loader, cls.specs[name] = cls(name, spec.origin), spec
            elif spec and name in NATIVE:
                refuse_library(name)
            elif spec and name in cls.adapters:
                load = spec.loader.exec_module
                spec.loader.exec_module = lambda module: (load(module), cls.adapters[name](module))
                return spec
        return cls.specs.get(name)

    def exec_module(self, module: ModuleType) -> None:
        if Kit.process.modules.keys() == {"wrapper"}:  # the first that the wrapper imports is likely the program
            advise_chaos(self.path)
        Kit.process.modules[self.name] = module
        exec(compiled(self.path), vars(module))


def forget_modules(names: Iterable[str]) -> None:
    for name in names:
        sys.modules.pop(name, None)
        parent, _, child = name.rpartition(".")
        if parent in sys.modules:
            vars(sys.modules[parent]).pop(child, None)


def new_main(name: str, path: str) -> ModuleType:
    module = sys.modules["__main__"] = Kit.process.modules[name] = ModuleType("__main__")
    module.__file__ = path
    return module


def run_module(module: ModuleType) -> None:
    exec(compiled(str(module.__file__)), vars(module))


def advise_chaos(path: str, arguments: str = "ARGUMENTS...") -> None:
    program = shlex.quote(path.removeprefix(os.getcwd() + os.sep))
    Kit.chaos = f"elect chaos --pattern 'leader is (\\S+)' --prints-changes -- python3 -u {program} {arguments}"


def script(path: str, *arguments: object) -> Any:
    """Runs a file as `python3 path arguments...` would, in a thread, and returns its module. Use it in `create`.

    The path is relative to the wrapper.
    """
    path = os.path.join(os.path.dirname(str(Kit.process.modules["wrapper"].__file__)), path)
    if os.path.dirname(path) not in sys.path:
        sys.path.insert(0, os.path.dirname(path))
    module = new_main("script", path)
    sys.argv[:] = [path, *map(str, arguments)]
    me, *ids = map(str, (Kit.process.me, *Kit.process.ids))
    if sys.argv[1:] in ([me], [me, *ids]):
        advise_chaos(path, "'{id}' 1 2 3" if sys.argv[2:] else "'{id}'")
    else:
        advise_chaos(path)
    Kit.process.spawn(functools.partial(run_module, module)).is_script = True
    return module


def install_modules(adapters: dict[str, Callable[[Any], None]]) -> None:
    # These are loaded again, since they may have copied what has been replaced by now.
    libraries = [name for name in sys.modules if name in (*adapters, "sched") or name.startswith("asyncio.")]
    users = [name for name, module in sys.modules.items() if is_users(name, getattr(module, "__file__", None))]
    forget_modules({*libraries, *users} - {"__main__"})
    sys.modules["_asyncio"] = None  # type: ignore[assignment]  # its tasks are in C, where the state cannot see them
    Importer.adapters = adapters
    sys.meta_path.insert(0, Importer)
    leave = contextlib.suppress.__exit__
    replace(contextlib.suppress, __exit__=lambda self, kind, *rest: kind is not Stop and leave(self, kind, *rest))
    vars(builtins).update(__elect_stop__=Stop, __elect_note__=note)
