"""A checksum of all that an estimator's results may depend on, so that a stored result is never a stale one.

It covers the estimator's state, the version of each installed package that it comes from, and for your own
classes and functions their code, defaults and closures and the globals that they name. A text among them
that is a file's path stands for that file's size and time of change too.
"""

import copyreg
import dis
import hashlib
import importlib.metadata
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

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

UNBOUND = type | ModuleType | None
TAKES_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")


def fingerprint(value: object) -> str:
    """Raises whatever an object raises that cannot be taken apart, as pickle would."""
    digest = _Digest()
    digest.add((sys.version_info[:2], value))
    return digest.hash.hexdigest()


class _Digest:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        # The objects that are being taken apart, so that a cycle ends.
        self._open: list[int] = []
        # Classes and functions count once. They are kept, so that no other object gets their id.
        self._known: dict[int, tuple[int, object]] = {}

    def _write(self, *parts: object) -> None:
        self.hash.update(repr(parts).encode("utf-8", "backslashreplace"))

    def add(self, value: Any) -> None:
        if isinstance(value, str | Path) and os.path.isfile(value):
            self._write(os.path.getsize(value), os.path.getmtime(value))
        if value is None or value is Ellipsis or type(value) in (bool, int, float, complex, str, bytes):
            self._write(value)
        elif id(value) in self._known:
            self._write("again", self._known[id(value)][0])
        elif id(value) in self._open:
            self._write("cycle", self._open.index(id(value)))
        else:
            if isinstance(value, type | FunctionType):
                self._known[id(value)] = (len(self._known), value)
            self._open.append(id(value))
            self._add_parts(value)
            self._open.pop()

    def _add_parts(self, value: Any) -> None:
        self._write(type(value).__qualname__)
        if type(value) in (list, tuple):
            self._write(len(value))
            for item in value:
                self.add(item)
        elif type(value) is dict:
            self.add(list(value.items()))
        elif type(value) in (set, frozenset):
            # Their order changes from process to process.
            self._write(sorted(fingerprint(item) for item in value))
        elif type(value) is np.ndarray and not value.dtype.hasobject:
            self._write(value.dtype.descr, value.shape, hashlib.sha256(value.tobytes()).hexdigest())
        elif isinstance(value, ModuleType):
            self._write(value.__name__, _release(value.__name__) or _source(value.__name__))
        elif isinstance(value, FunctionType):
            self._add_function(value)
        elif isinstance(value, type):
            self._add_class(value)
        elif isinstance(value, CodeType):
            self.add((value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_freevars))
        elif isinstance(value, staticmethod | classmethod):
            self.add(value.__func__)
        elif isinstance(value, property):
            self.add((value.fget, value.fset))
        elif isinstance(value, BuiltinFunctionType) and not isinstance(value.__self__, UNBOUND):
            self.add((value.__name__, value.__self__))
        elif isinstance(value, BuiltinFunctionType):
            self._write(value.__module__, value.__qualname__, _release(value.__module__ or "builtins"))
        else:
            self._add_object(value)

    def _add_object(self, value: Any) -> None:
        reduce = copyreg.dispatch_table.get(type(value))
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
        if isinstance(reduced, str):
            # It is known by its name alone, as a ufunc or a cached function is.
            self.add((type(value), reduced, getattr(value, "__wrapped__", None)))
        else:
            self.add([list(part) if isinstance(part, Iterator) else part for part in reduced])

    def _add_function(self, function: FunctionType) -> None:
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        release = _release(function.__globals__.get("__name__", "__main__"))
        if release:
            # A library's decorator or factory may hold something of the caller's.
            wrapped = getattr(function, "__wrapped__", None)
            wraps_own = wrapped is not None and not _release(function.__module__ or "__main__")
            is_made = wraps_own or "<locals>" in function.__qualname__
            self.add((function.__module__, function.__qualname__, release, wrapped, is_made and closure))
            return
        self.add((function.__code__, function.__defaults__, function.__kwdefaults__, closure, vars(function)))
        instructions = list(_instructions(function.__code__))
        attributes = sorted({step.argval for step in instructions if step.opname in TAKES_ATTRIBUTE})
        for position, step in enumerate(instructions):
            if step.opname == "IMPORT_NAME":
                # An import's level and names are the two constants before it.
                level, taken = (before.argval for before in instructions[position - 2 : position])
                self._add_import(function, step.argval, level, taken, attributes)
            elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                self._add_named(function.__globals__[step.argval], attributes, [])

    def _add_import(
        self, function: FunctionType, name: str, level: int, taken: Any, attributes: list[str]
    ) -> None:
        """An import within a function. One's own module is imported now, to follow its imports in turn."""
        if level == 0 and (release := _release(name)):
            self._write(release)
            return
        try:
            module = __import__(name, function.__globals__, None, taken, level)
        except ImportError:
            # The function may well do without it, and the result changes if it appears.
            self._write("absent")
            return
        self._add_named(module, sorted({*attributes, *name.split(".")}), [])

    def _add_named(self, value: Any, attributes: list[str], within: list[Any]) -> None:
        """A global, and of one's own module whatever the function may take from it."""
        self.add(value)
        if isinstance(value, ModuleType) and not _release(value.__name__) and value not in within:
            for name in attributes:
                if name in vars(value):
                    self._add_named(vars(value)[name], attributes, [*within, value])

    def _add_class(self, kind: type) -> None:
        release = _release(kind.__module__)
        self._write(kind.__module__, kind.__qualname__, release)
        if not release:
            members = {name: member for name, member in vars(kind).items() if _is_written(name, member)}
            self.add((kind.__bases__, members))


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
