"""Loads a policy class from the text of a user's file."""

import inspect
from collections.abc import Mapping
from typing import Any

from netsel_agent.policy import Policy
from netsel_agent.user_files.running import Modules, members_of
from netsel_agent.user_files.sources import UserModule
from netsel_bridge.errors import InputError, unknown_name


def load_class(
    main: UserModule, modules: Modules, class_name: str, params: Mapping[str, Any]
) -> type[Policy]:
    """Run the file, once per process, and return the class if it takes `params`."""
    path, members = main.path, members_of(main, modules)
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
