"""A checksum of all that an estimator's results may depend on, so that a stored result is never a stale one.

It covers the estimator's state, the version of each installed package that it comes from, and for your own
classes and functions their code, defaults and closures and the globals that they name. A text among them
that is a file's path stands for that file's size and time of change too.
"""

import dis
import hashlib
import importlib.metadata
import importlib.util
import os
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from . import _demur

# What Python or scikit-learn puts on a class by itself.
CLASS_FILLING = {
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__annotations__",
    "__annotate_func__",
    "__annotations_cache__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}

TAKES_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")


def fingerprint(value: object) -> str:
    """Raises whatever pickle raises for an object that it cannot take apart."""
    digest = hashlib.sha256()
    _Pickler(SimpleNamespace(write=digest.update)).dump((sys.version_info[:2], _release("numpy"), value))
    return digest.hexdigest()


class _Pickler(pickle.Pickler):
    """Writes code out, where pickle would only name it."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=4)
        # Classes and functions count once. They are kept, so that no other object gets their id.
        self._known: dict[int, tuple[int, object]] = {}

    def persistent_id(self, value: Any) -> Any:
        """What to write in place of the value, if anything."""
        if isinstance(value, str | Path) and os.path.isfile(value):
            return ascii((value, os.path.getsize(value), os.path.getmtime(value))).encode()
        if type(value) is str:
            # pickle would tell equal strings apart by their identity.
            return ascii(value).encode()
        if type(value) in (set, frozenset):
            # Their order changes from process to process.
            return sorted(map(fingerprint, value))
        if id(value) in self._known:
            return self._known[id(value)][0]
        if isinstance(value, type | FunctionType):
            self._known[id(value)] = (len(self._known), value)
            return _class_parts(value) if isinstance(value, type) else _function_parts(value)
        if isinstance(value, ModuleType):
            return value.__name__, _release(value.__name__) or _source(value.__name__)
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_freevars
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, BuiltinFunctionType) and isinstance(value.__self__, ModuleType | None):
            return value.__module__, value.__qualname__, _release(value.__module__ or "builtins")
        if isinstance(value, staticmethod | classmethod):
            return type(value), value.__func__
        if hasattr(value, "__wrapped__") and isinstance(value.__reduce_ex__(4), str):
            # pickle would know it by its name alone, as it does a cached function.
            return type(value), value.__wrapped__
        return None


def _function_parts(function: FunctionType) -> list[Any]:
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    release = _release(function.__globals__.get("__name__", "__main__"))
    if release:
        # A library's decorator or factory may hold something of the caller's.
        wrapped = getattr(function, "__wrapped__", None)
        wraps_own = wrapped is not None and not _release(function.__module__ or "__main__")
        is_made = wraps_own or "<locals>" in function.__qualname__
        return [function.__module__, function.__qualname__, release, wrapped, is_made and closure]
    parts = [function.__code__, function.__defaults__, function.__kwdefaults__, closure, vars(function)]
    instructions = list(_instructions(function.__code__))
    attributes = sorted({step.argval for step in instructions if step.opname in TAKES_ATTRIBUTE})
    for position, step in enumerate(instructions):
        if step.opname == "IMPORT_NAME":
            # An import's level and names are the two constants before it.
            level, taken = (before.argval for before in instructions[position - 2 : position])
            parts.append(_imported(function, step.argval, level, taken, attributes))
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
            parts.append(_reached(function.__globals__[step.argval], attributes, []))
    return parts


def _imported(function: FunctionType, name: str, level: int, taken: Any, attributes: list[str]) -> Any:
    """An import within a function. One's own module is imported now, to follow its imports in turn."""
    if level == 0 and (release := _release(name)):
        return release
    try:
        module = __import__(name, function.__globals__, None, taken, level)
    except ImportError:
        # The function may well do without it, and the result changes if it appears.
        return None
    return _reached(module, sorted({*attributes, *name.split(".")}), [])


def _reached(value: Any, attributes: list[str], within: list[Any]) -> list[Any]:
    """A global, and of one's own module whatever the function may take from it."""
    if not isinstance(value, ModuleType) or _release(value.__name__) or value in within:
        return [value]
    members = [vars(value)[name] for name in attributes if name in vars(value)]
    return [value, *(_reached(member, attributes, [*within, value]) for member in members)]


def _class_parts(kind: type) -> list[Any]:
    if release := _release(kind.__module__):
        return [kind.__module__, kind.__qualname__, release]
    members = {name: member for name, member in vars(kind).items() if _is_written(name, member)}
    return [kind.__module__, kind.__qualname__, kind.__bases__, members]


def _is_written(name: str, member: object) -> bool:
    """Whether a class has this from its author. scikit-learn adds descriptors for its metadata."""
    is_added = type(member).__name__ in ("RequestMethod", "member_descriptor", "getset_descriptor")
    return name not in CLASS_FILLING and not name.startswith("__dataclass_") and not is_added


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _origin(module: str) -> str | None:
    if module in sys.modules:
        return getattr(sys.modules[module], "__file__", None)
    try:
        spec = importlib.util.find_spec(module) if module else None
    except ImportError:
        return None
    return spec.origin if spec and spec.has_location else None


def _source(module: str) -> str:
    """The checksum of a module's file."""
    origin = _origin(module)
    return hashlib.sha256(Path(origin).read_bytes()).hexdigest() if origin else ""


def _release(module: str) -> str:
    """The version of the installed package that has this module, or nothing for code that may be edited."""
    package = module.partition(".")[0]
    if package == "demur":
        return f"demur {_demur.VERSION}"
    origin = _origin(package)
    if origin and {"site-packages", "dist-packages"} & set(Path(origin).parts):
        return _versions(package)
    is_standard = origin is None or origin.startswith(sysconfig.get_path("stdlib"))
    return "python" if package in sys.stdlib_module_names and is_standard else ""


@cache
def _versions(package: str) -> str:
    """The distributions that have this package. Python 3.10's own list reads only `top_level.txt`."""
    found: dict[str, str] = {}
    for distribution in importlib.metadata.distributions():
        listed = (distribution.read_text("top_level.txt") or distribution.read_text("RECORD") or "").split()
        if any(line == package or line.startswith((f"{package}/", f"{package}.")) for line in listed):
            found.setdefault(distribution.metadata["Name"], distribution.version)
    return ", ".join(f"{name} {version}" for name, version in sorted(found.items()))
