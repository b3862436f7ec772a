"""Compiles kernels: named tuples of arrays whose methods are the algorithm.

Kernels allocate nothing, so numba's reference counting is off. That, and calling the compiled
entry point without dispatch on types, is what makes a call from Python cheap.

numba loads at the first compilation, so that a policy's file is quick to import.
"""

import inspect
import threading
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import netsel_agent
import netsel_bridge

_T = TypeVar("_T", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_method_names: set[str] = set()
_registrations: list[Callable[[], None]] = []  # what numba has yet to be told
_entry_points: dict[tuple[Callable, tuple[type, ...]], Callable] = {}
_lock = threading.Lock()


def jitable(function: _T) -> _T:
    """Let kernels call `function`."""
    _registrations.append(partial(_register_function, function))
    return function


def kernel(cls: _T) -> _T:
    """Let compiled code call the methods of a named tuple. One name has one signature."""
    for name, member in vars(cls).items():
        is_method = inspect.isfunction(member) and not name.startswith("_")
        if is_method and name not in _method_names:
            _method_names.add(name)
            _registrations.append(partial(_register_method, name, member))
    return cls


def compiled(function: Any, state: tuple, *examples: Any, nogil: bool = False) -> Callable:
    """Compile `function(state, *examples)`, or load it. The result checks no argument's type."""
    import numba

    classes = tuple(_classes_in(state))
    with _lock:
        while _registrations:
            _registrations.pop()()
        if (function, classes) not in _entry_points:
            clone = FunctionType(function.__code__, function.__globals__)
            fingerprint = _fingerprint(function, classes)
            clone.__qualname__ = f"{classes[0].__name__}{function.__name__}_{fingerprint}"
            signature = tuple(numba.typeof(argument) for argument in (state, *examples))
            jit = partial(numba.njit, nogil=nogil, **_OPTIONS)
            try:
                entry_point = jit(cache=True)(clone).compile(signature)
            except (RuntimeError, OSError):
                # numba found no folder to write to, or its folder is full or another user's.
                entry_point = jit(cache=False)(clone).compile(signature)
            _entry_points[function, classes] = entry_point
        return _entry_points[function, classes]


def _register_function(function: Callable) -> None:
    from numba.extending import register_jitable

    register_jitable(**_OPTIONS)(function)


def _register_method(name: str, method: Callable) -> None:
    from numba import extending, types

    def find_method(self: Any, *args: Any) -> Callable | None:
        return getattr(self.instance_class, name, None)

    find_method.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    options: dict[str, Any] = {"strict": False, "jit_options": _OPTIONS}
    extending.overload_method(types.BaseNamedTuple, name, **options)(find_method)


def _classes_in(state: tuple) -> Iterator[type]:
    yield type(state)
    for field in state:
        if isinstance(field, tuple):
            yield from _classes_in(field)


def _fingerprint(function: Callable, classes: tuple[type, ...]) -> str:
    """A name in numba's cache for one piece of machine code.

    numba notices changes to a function's own file only. It also numbers the versions under one name
    without a lock, so processes that save at once can file one CPU's code as another's.
    """
    import hashlib

    import numba
    from numba.core.registry import cpu_target

    cpu = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(repr((classes, cpu, numba.__version__)).encode() + _reachable_code())
    for path in inspect.getfile(function), *map(inspect.getfile, classes):
        digest.update(Path(path).read_bytes())
    return digest.hexdigest()[:12]


@cache
def _reachable_code() -> bytes:
    """A function or a constant from any file of these packages can be compiled into a kernel."""
    folders = (Path(inspect.getfile(package)).parent for package in (netsel_agent, netsel_bridge))
    paths = sorted(path for folder in folders for path in folder.rglob("[a-z_]*.py"))
    return b"".join(path.read_bytes() for path in paths)
