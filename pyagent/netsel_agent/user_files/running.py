"""Runs a user's file and its modules from their text, as it was when they were read.

Each set of texts becomes a package of its own, to which its import statements are turned. So an
edit gives new modules and leaves the old ones whole, and two files may each have a `helpers.py`.
"""

import builtins
import hashlib
import linecache
import os
import sys
import threading
import traceback
import uuid
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import msgspec

from netsel_agent.user_files.sources import UserModule, imported_modules
from netsel_bridge.errors import InputError

Modules = Mapping[str, UserModule]

_PREFIX = "netsel_user_"
_MAIN = "__file_itself__"
_lock = threading.RLock()
_packages: dict[str, Modules] = {}
# By a file's path, the folders that running it has put on `sys.path`.
_added_folders: dict[str, list[str]] = {}


def modules_of(main: UserModule) -> dict[str, UserModule]:
    """Read the user's modules that `main` imports. It is run, as it may extend `sys.path`."""
    with suppress(Exception, SystemExit):  # It comes again when the file is used.
        run_once(main, _known_modules(main))
    return _known_modules(main)


def run_once(main: UserModule, modules: Modules) -> ModuleType:
    """Run `main`, once in each process."""
    digest = hashlib.sha256(msgspec.msgpack.encode((main, modules), order="sorted")).hexdigest()
    return _run(_PREFIX + digest[:16], main, modules)


def members_of(main: UserModule, modules: Modules) -> dict[str, Any]:
    """What running `main` defines, or a one-line error."""
    try:
        return vars(run_once(main, modules))
    except (Exception, SystemExit) as error:
        cause = describe_failure(error, main.path, *(module.path for module in modules.values()))
        raise InputError(f"cannot load {main.path}: {cause}") from error


def describe_failure(error: BaseException, *paths: str) -> str:
    """One line: the exception, and the last line of `paths` that it passed through."""
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in paths
    ]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def run_afresh(main: UserModule) -> ModuleType:
    """Run `main` and its modules as they are on disk, and keep nothing of them."""
    for last_try in False, True:  # The first may show, by extending `sys.path`, where they lie.
        package, modules = _PREFIX + uuid.uuid4().hex, _known_modules(main)
        try:
            module = _run(package, main, modules)
            if last_try or modules == _known_modules(main):
                break
        except Exception:
            if last_try or modules == _known_modules(main):
                raise
        finally:
            del _packages[package]
            for name in [name for name in list(sys.modules) if name.startswith(package)]:
                del sys.modules[name]
    return module


def _folders_added_by(main: UserModule) -> list[str]:
    return _added_folders.setdefault(os.path.abspath(main.path), [])


def _known_modules(main: UserModule) -> dict[str, UserModule]:
    return imported_modules(main, _folders_added_by(main))


def _run(package: str, main: UserModule, modules: Modules) -> ModuleType:
    with _lock:
        if _IMPORTER not in sys.meta_path:
            sys.meta_path.insert(0, _IMPORTER)
        if package not in _packages:
            _packages[package] = {**modules, _MAIN: main}
        before = list(sys.path)
        try:
            return import_module(f"{package}.{_MAIN}")
        finally:
            added = Counter(sys.path) - Counter(before)
            _folders_added_by(main).extend(map(os.path.abspath, added))


class _Importer(MetaPathFinder, Loader):
    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, _, name = fullname.partition(".")
        if not package.startswith(_PREFIX):
            return None
        # numba's cache imports the module that a function was first compiled in, which may be
        # of an earlier text. An empty one serves it.
        if not name or package not in _packages:
            return ModuleSpec(fullname, self, is_package=True)
        if not (module := _packages[package].get(name)):
            return None
        spec = ModuleSpec(fullname, self, origin=module.path, loader_state=module)
        spec.has_location = True
        if module.is_package:
            spec.submodule_search_locations = [os.path.dirname(module.path)]
        return spec

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        if (text := module.__spec__.loader_state) is None:
            return
        package = module.__name__.partition(".")[0]
        modules = _packages[package]

        def turned_import(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = None, level: int = 0
        ) -> ModuleType:
            top = name.partition(".")[0]
            # C code, such as pickle's, passes an empty list, and then looks in `sys.modules`.
            if level or top not in modules or fromlist in ([], ()):
                return builtins.__import__(name, globals, locals, fromlist, level)
            named = builtins.__import__(f"{package}.{name}", globals, locals, fromlist)
            return named if fromlist else sys.modules[f"{package}.{top}"]

        vars(module)["__builtins__"] = vars(builtins) | {"__import__": turned_import}
        # Tracebacks need the text, as the file may have changed or be on another machine.
        lines = text.source.splitlines(keepends=True)
        linecache.cache[text.path] = (len(text.source), None, lines, text.path)
        exec(compile(text.source, text.path, "exec"), vars(module))


_IMPORTER = _Importer()
