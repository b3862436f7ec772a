"""Keeps a user's policy from leaving traces of made-up outcomes in its logs or saved models."""

import builtins
import io
import os
import sys
from typing import Any

_CHANGES = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate", "sqlite3.connect"}


def discard_all_writing() -> None:
    """For the rest of this process, which must be one of its own. It is no defence against malice.

    What Python code prints or writes through `open` goes nowhere. Other changes to files raise.
    """
    real_open = open

    def open_harmlessly(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if set(mode) & set("wxa") and not isinstance(file, int):
            file, mode = os.devnull, mode.replace("x", "w")
        return real_open(file, mode, *args, **kwargs)

    def refuse_changes(event: str, args: tuple) -> None:
        is_file = event == "open" and not isinstance(args[0], int) and args[0] != os.devnull
        is_there = event == "os.mkdir" and os.path.isdir(args[0])
        if (is_file and args[2] & os.O_ACCMODE != os.O_RDONLY) or (
            event in _CHANGES and not is_there
        ):
            raise PermissionError(f"it changes {args[0]}")

    with real_open(os.devnull, "w") as nowhere:
        for stream in sys.stdout, sys.stderr:
            os.dup2(nowhere.fileno(), stream.fileno())
    builtins.open = io.open = open_harmlessly
    sys.addaudithook(refuse_changes)
