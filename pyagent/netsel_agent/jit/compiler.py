"""Compiles kernels: named tuples of arrays whose methods are the algorithm.

Kernels allocate nothing, so numba's reference counting is off. That, and calling the compiled
entry point without dispatch on types, is what makes a call from Python cheap.
"""

import hashlib
import inspect
import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numba
from numba.core.registry import cpu_target
from numba.extending import overload_method, register_jitable

from netsel_agent import mos

_T = TypeVar("_T", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
# Compiled into kernels whose state does not name them.
_HELPERS = ("sampling.py", "../policies/kpi_thompson/lookahead.py")
_SHARED_SOURCES = (__file__, mos.__file__, *(str(Path(__file__).parent / x) for x in _HELPERS))
_method_names: set[str] = set()
_entry_points: dict[tuple[Callable, tuple[type, ...]], Callable] = {}
_lock = threading.Lock()


def jitable(function: _T) -> _T:
    """Let kernels call `function`."""
    return register_jitable(**_OPTIONS)(function)


def kernel(cls: _T) -> _T:
    """Let compiled code call the methods of a named tuple. One name has one signature."""
    for name, member in vars(cls).items():
        is_method = inspect.isfunction(member) and not name.startswith("_")
        if is_method and name not in _method_names:
            _method_names.add(name)
            _register_method(name, inspect.signature(member))
    return cls


def _register_method(name: str, signature: inspect.Signature) -> None:
    def find_method(self: Any, *args: Any) -> Callable | None:
        return getattr(self.instance_class, name, None)

    find_method.__signature__ = signature  # type: ignore[attr-defined]
    options: dict[str, Any] = {"strict": False, "jit_options": _OPTIONS}
    overload_method(numba.types.BaseNamedTuple, name, **options)(find_method)


def compiled(function: Any, state: tuple, *examples: Any, nogil: bool = False) -> Callable:
    """Compile `function(state, *examples)`, or load it. The result checks no argument's type."""
    classes = tuple(_classes_in(state))
    with _lock:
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
    cpu = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(repr((classes, cpu, numba.__version__)).encode())
    for path in (*_SHARED_SOURCES, inspect.getfile(function), *map(inspect.getfile, classes)):
        digest.update(Path(path).read_bytes())
    return digest.hexdigest()[:12]
