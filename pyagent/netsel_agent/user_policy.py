"""Loads a policy class from the text of a user's file."""

import hashlib
import inspect
import linecache
import sys
import threading
import tokenize
import traceback
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from netsel_agent.policy import Policy
from netsel_bridge.errors import InputError, unknown_name

_lock = threading.RLock()


def read_source(path: str) -> str:
    try:
        with tokenize.open(path) as file:
            return file.read()
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"cannot read the policy file {path}: {error}") from error


def describe_failure(error: BaseException, path: str) -> str:
    """One line: the exception, and the last line of `path` that it passed through."""
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path
    ]
    place = f" ({path}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def load_class(path: str, class_name: str, source: str, params: Mapping[str, Any]) -> type[Policy]:
    """Run `source`, once per process, and return the class if it takes `params`."""
    members = vars(_module(path, source))
    classes = {
        name: member
        for name, member in members.items()
        if inspect.isclass(member) and member.__module__ == members["__name__"]
    }
    policy_class = members.get(class_name)
    if not inspect.isclass(policy_class):
        raise unknown_name(f"class in {path}:", class_name, classes or ["(it defines none)"])
    if not issubclass(policy_class, Policy):
        raise InputError(f"{class_name} in {path} must be a subclass of netsel.Policy")
    signature = inspect.signature(policy_class)
    try:
        signature.bind("problem", "seed", **params)
    except TypeError as error:
        raise InputError(
            f"{class_name}{signature} must take the problem, the seed and its parameters: {error}"
        ) from None
    return policy_class


def _module(path: str, source: str) -> ModuleType:
    name = f"netsel_user_policy_{hashlib.sha256((path + source).encode()).hexdigest()[:16]}"
    with _lock:
        if name not in sys.modules:
            # Dataclasses look their module up while it runs. Tracebacks need the text, as the
            # file may be on another machine.
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = path
            linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
            try:
                exec(compile(source, path, "exec"), vars(module))
            except (Exception, SystemExit) as error:
                del sys.modules[name]
                raise InputError(f"cannot load {path}: {describe_failure(error, path)}") from error
        return sys.modules[name]
