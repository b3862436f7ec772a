"""Finds and reads the user's own modules that a file imports, directly or through each other."""

import os
import pkgutil
import sys
import tokenize
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder
from pathlib import Path

from msgspec import Struct

from netsel_agent.user_files.imports import imported_names
from netsel_bridge.errors import InputError

_NETSEL = {"netsel", "netsel_agent", "netsel_analysis", "netsel_bridge", "netsel_ns3"}


class UserModule(Struct, frozen=True):
    """A package's `path` is that of its `__init__.py`, even if it has none."""

    path: str
    source: str

    @property
    def is_package(self) -> bool:
        return Path(self.path).name == "__init__.py"


def read_source(path: str, what: str) -> str:
    try:
        with tokenize.open(path) as file:
            return file.read()
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"cannot read the {what} {path}: {error}") from error


def imported_modules(main: UserModule, folders: Sequence[str] = ()) -> dict[str, UserModule]:
    """By name. They lie beside `main`, in `folders`, or where Python itself would find them."""
    PathFinder.invalidate_caches()
    main_path = os.path.abspath(main.path)
    first_places = [*map(os.path.dirname, (main_path, os.path.realpath(main_path))), *folders]
    found: dict[str, UserModule] = {}
    specs: dict[str, ModuleSpec | None] = {}

    def visit(name: str) -> ModuleSpec | None:
        parent, _, own_name = name.rpartition(".")
        above = visit(parent) if parent else None
        if name in specs:
            return specs[name]
        if own_name == "*":  # A package's `__all__` may name any of its modules.
            specs[name] = None
            for inner in pkgutil.iter_modules(_folders_of(above) if above else []):
                visit(f"{parent}.{inner.name}")
            return None
        if not parent:
            spec = _top_level(name, first_places, main_path)
        else:
            spec = PathFinder.find_spec(own_name, _folders_of(above)) if above else None
        if spec and spec.origin and not spec.origin.endswith(".py"):
            spec = None
        specs[name] = spec
        if spec:
            path = spec.origin or os.path.join(_folders_of(spec)[0], "__init__.py")
            module = found[name] = UserModule(
                path, read_source(path, "module") if spec.origin else ""
            )
            follow(module, name if module.is_package else parent)
        return spec

    def follow(module: UserModule, package: str) -> None:
        for name in sorted(imported_names(module.source, package)):
            visit(name)

    follow(main, "")
    return found


def _folders_of(spec: ModuleSpec) -> list[str]:
    return list(spec.submodule_search_locations or ())


def _top_level(name: str, first_places: list[str], main_path: str) -> ModuleSpec | None:
    if name in sys.stdlib_module_names or name in _NETSEL or name == "__main__":
        return None
    near = PathFinder.find_spec(name, first_places)
    # A file that is named after the library that it wraps does not mean itself.
    if near and near.origin not in (None, main_path):
        is_beside = _holder(near) == Path(first_places[0])
        return near if is_beside or not _is_library(near) else None
    far = next(filter(None, (finder.find_spec(name, None) for finder in sys.meta_path)), None)
    if far and _is_library(far):
        return None
    # As in Python, a folder without `__init__.py` is the last resort.
    return far if far and far.origin else near or far


def _holder(spec: ModuleSpec) -> Path:
    return Path(next(iter(_folders_of(spec)), spec.origin or "")).parent


def _is_library(spec: ModuleSpec) -> bool:
    """Whether it is installed or partly compiled, so that its text cannot stand in for it."""
    folders, holder = _folders_of(spec), _holder(spec)
    return (
        not (folders or spec.has_location)
        or not {"site-packages", "dist-packages"}.isdisjoint(holder.parts)
        or not holder.is_dir()
        or any(holder.glob("*.dist-info"))
        or any(any(Path(each).rglob(f"*{EXTENSION_SUFFIXES[-1]}")) for each in folders)
    )
