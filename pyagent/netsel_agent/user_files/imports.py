"""Reads which modules a Python source imports, without running it."""

import ast
from functools import lru_cache


@lru_cache(maxsize=1024)
def imported_names(source: str, package: str) -> frozenset[str]:
    """The full name of all that any import statement names, in a module of `package`.

    `from a import b` gives "a.b", which may be a module or something that `a` defines.
    """
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return frozenset()  # Whoever runs it gets the error.
    parents = package.split(".") if package else []
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = parents[: len(parents) + 1 - node.level] if node.level else []
            base += [node.module] if node.module else []
            names |= {".".join([*base, alias.name]) for alias in node.names}
    return frozenset(names)
