"""What a campaign runs, what it is stored under, and what one attempt gives back."""

import hashlib
import io
import traceback
from dataclasses import dataclass
from typing import Protocol

import msgspec
import pandas as pd

from netsel.store.code_digests import refuse_changed_code
from netsel.store.results import Result, to_json
from netsel_bridge.errors import NetselError

_KEY_HEX_DIGITS = 24


class Task(Protocol):
    """A frozen msgspec Struct, such as `RunTask`."""

    def execute(self) -> Result: ...

    def command(self) -> str: ...

    def key_fields(self) -> object:
        """All that decides the result."""


@dataclass(frozen=True)
class Failure:
    """A task that gave no complete result, why not, and the command that repeats it."""

    task: Task
    message: str
    command: str


class Attempt(msgspec.Struct, frozen=True):
    """A result, an error or both, as JSON and Parquet, which any version of pandas reads."""

    error: str | None = None
    manifest: bytes | None = None
    tables: dict[str, bytes] = {}

    @classmethod
    def of(cls, result: Result, error: str | None = None) -> "Attempt":
        tables = {name: table.to_parquet() for name, table in result.tables.items()}
        return cls(error, to_json(result.manifest), tables)

    def result(self) -> Result | None:
        if self.manifest is None:
            return None
        tables = {name: pd.read_parquet(io.BytesIO(data)) for name, data in self.tables.items()}
        return Result(msgspec.json.decode(self.manifest), tables)


def task_key(task: Task) -> str:
    # As a worker receives it: a field of type float then holds 1.0, never 1.
    task = msgspec.msgpack.decode(msgspec.msgpack.encode(task), type=type(task))
    # MessagePack, because JSON writes NaN and both infinities alike.
    identity = msgspec.msgpack.encode(task.key_fields(), order="deterministic")
    return hashlib.sha256(identity).hexdigest()[:_KEY_HEX_DIGITS]


def attempt(task: Task) -> Attempt:
    """Run the task in this process. Only Ctrl-C gets out as an exception."""
    try:
        refuse_changed_code()
        result = task.execute()
        return Attempt.of(result, None if result.complete else "the run ended early")
    except NetselError as error:
        partial = getattr(error, "partial", None)
        return Attempt(str(error)) if partial is None else Attempt.of(partial, str(error))
    except (Exception, SystemExit) as error:
        return Attempt(f"{type(error).__name__}: {error}\n{traceback.format_exc().rstrip()}")
