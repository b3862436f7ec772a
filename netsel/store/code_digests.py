"""Digests of netsel's own code, which are the same wherever and however it is installed."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from netsel_agent.user_files.imports import imported_names
from netsel_bridge.errors import NetselError

_HEX_DIGITS = 16
# Each file as this process first read it, which is what the process runs.
_texts: dict[Path, str] = {}


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:_HEX_DIGITS]


@lru_cache(maxsize=1024)
def python_digest(source: str) -> str:
    """Comments, docstrings and layout do not count."""
    try:
        return digest(_meaning(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return digest(source)


def files_digest(folder: Path, paths: Iterable[Path]) -> str:
    named = {path.relative_to(folder).as_posix(): path for path in paths}
    return digest([(name, _file_digest(path, _text(path))) for name, path in sorted(named.items())])


@cache
def package_digest(package: str, without: tuple[str, ...] = ()) -> str:
    """Of all its modules but `without`. Scripts in a folder that is no package do not count."""
    folder = _folder_of(package)
    left_out = {folder.parent.joinpath(*name.split(".")) for name in without}
    modules = (x for init in folder.rglob("__init__.py") for x in init.parent.glob("*.py"))
    return files_digest(
        folder, (x for x in modules if not left_out & {x.with_suffix(""), *x.parents})
    )


def module_digest(module: str) -> str:
    """Of one module alone, for one that also imports much that cannot change a result."""
    package, _, name = module.rpartition(".")
    folder = _folder_of(package)
    return files_digest(folder, [folder / f"{name}.py"])


@cache
def imports_digest(module: str, within: str) -> str:
    """Of `module`, and all that it imports from the package `within`, however indirectly."""
    folder = _folder_of(within)
    reached: set[Path] = set()
    names = [module]
    while names:
        name = names.pop()
        if not f"{name}.".startswith(f"{within}."):
            continue
        stem = folder.joinpath(*name.removeprefix(within).split("."))
        files = (stem / "__init__.py", stem.with_name(f"{stem.name}.py"))
        path = next(filter(Path.is_file, files), None)
        parent = name.rpartition(".")[0]
        if path is None:
            names.append(parent)  # It is something that a module defines.
        elif path not in reached:
            reached.add(path)
            names += imported_names(_text(path), name if path == files[0] else parent)
    return files_digest(folder, reached)


def refuse_changed_code() -> None:
    """A simulator that starts after an edit would run other code than the keys stand for."""
    for path, first in list(_texts.items()):
        text = path.read_text(encoding="utf-8") if path.exists() else ""
        if text != first and _file_digest(path, text) != _file_digest(path, first):
            raise NetselError(f"{path} has changed since this process read it; start it again")


def _folder_of(package: str) -> Path:
    return Path(str(import_module(package).__file__)).parent


def _text(path: Path) -> str:
    if path not in _texts:
        _texts[path] = path.read_text(encoding="utf-8")
    return _texts[path]


def _file_digest(path: Path, text: str) -> str:
    return python_digest(text) if path.suffix == ".py" else digest(text)


def _meaning(node: Any) -> Any:
    """`ast.dump` would differ between versions of Python, which add fields that stay empty."""
    if isinstance(node, list):
        return [_meaning(item) for item in node if not _is_idle(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # Python 3.12.1 pads formats with empty text.
        return "f", [_meaning(part) for part in node.values if getattr(part, "value", 0) != ""]
    if not isinstance(node, ast.AST):
        return node
    fields = ((name, _meaning(value)) for name, value in ast.iter_fields(node))
    return type(node).__name__, [field for field in fields if field[1] not in (None, [])]


def _is_idle(node: Any) -> bool:
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )
