"""The base of every scenario record: frozen, and checked when it is made."""

import functools
import numbers
import os
import re
from collections.abc import Mapping, Sequence
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

import msgspec
from msgspec import Meta

from netsel_bridge.errors import InputError, unknown_name

Fraction = Annotated[float, Meta(ge=0, le=1)]
Rate = Annotated[float, Meta(ge=0, le=10_000)]
Seconds = Annotated[float, Meta(ge=0, le=1e6)]
Metres = Annotated[float, Meta(ge=0, le=1e6)]
Decibels = Annotated[float, Meta(ge=-200, le=200)]
Coordinate = Annotated[float, Meta(ge=-1e7, le=1e7)]
Point = tuple[Coordinate, Coordinate]
_T = TypeVar("_T")
if TYPE_CHECKING:  # Scripts give lists, and a record keeps them as tuples.
    Many = Sequence[_T]
else:
    Many = tuple[_T, ...]


def microseconds(seconds: float) -> int:
    """Times are whole microseconds, so that one flow's end equals the next one's start exactly."""
    return round(seconds * 1e6)


class _Checked(msgspec.StructMeta):
    """Checks the arguments of a record that a script makes, as msgspec does only for files."""

    def __call__(cls, *positional: Any, **fields: Any) -> Any:
        if positional:
            raise InputError(f"{cls.__name__} takes its fields by name")
        return convert(fields, cls)


class Record(
    msgspec.Struct, metaclass=_Checked, frozen=True, kw_only=True, forbid_unknown_fields=True
):
    def __reduce__(self) -> tuple[Any, ...]:
        return convert, (msgspec.structs.asdict(self), type(self))


def convert(fields: Mapping[str, Any], record_type: Any) -> Any:
    """Build a record from plain values, or raise an InputError that names the field."""
    plain: Any = {
        name: msgspec.to_builtins(value, enc_hook=functools.partial(_plain_value, name))
        for name, value in fields.items()
    }
    plain = _check_names(plain, record_type, record_type.__name__.lower())
    try:
        return msgspec.convert(plain, record_type, strict=False)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$")
        place = record_type.__name__.lower() + path.rstrip("`")
        raise InputError(f"{place}: {cause.replace('`', '')}") from None


def replace(record: Any, **changes: Any) -> Any:
    """Copy a record with some fields changed, and check the copy."""
    fields = msgspec.structs.asdict(record)
    fields.pop("origin", None)  # The copy is no longer what that command line loads.
    return convert(fields | changes, type(record))


def _plain_value(field: str, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InputError(f"{field}: a scenario cannot hold a value of type {type(value).__name__}")


@functools.cache
def _field_types(record_type: type) -> dict[str, Any]:
    hints = get_type_hints(record_type)
    return {name: hints[name] for name in record_type.__struct_fields__}  # type: ignore[attr-defined]


def _check_names(value: Any, annotation: Any, place: str) -> Any:
    """Match field names and choices whatever their case. Refuse the rest, listing the valid."""
    arguments = get_args(annotation)
    if get_origin(annotation) is Literal:
        return _match(value, arguments, place)
    if value is not None and get_origin(arguments and arguments[0]) is Literal:  # An optional one.
        return _match(value, get_args(arguments[0]), place)
    if get_origin(annotation) is tuple and arguments[-1] is ...:
        if isinstance(value, str):
            value = [item for item in re.split(r"\s*[,;]\s*", value) if item]
        if isinstance(value, (list, tuple)):
            return [_check_names(x, arguments[0], f"{place}[{i}]") for i, x in enumerate(value)]
    options = [x for x in arguments or [annotation] if isinstance(x, _Checked)]
    if not options or not isinstance(value, dict):
        return value
    given = {str(key).strip().lower().replace("-", "_"): item for key, item in value.items()}
    if len(given) < len(value):
        raise InputError(f"{place} has the same field twice, in different spellings")
    by_kind = {x.__struct_config__.tag: x for x in options}  # type: ignore[attr-defined]
    checked: dict[str, Any] = {}
    if None not in by_kind:
        only_kind = next(iter(by_kind)) if len(by_kind) == 1 else None
        checked["kind"] = _match(given.pop("kind", only_kind), tuple(by_kind), f"{place}.kind")
    types = _field_types(by_kind[checked.get("kind")])
    for key, item in given.items():
        if key not in types:
            raise unknown_name(f"field of {place}", key, types)
        checked[key] = _check_names(item, types[key], f"{place}.{key}")
    return checked


def _match(value: Any, choices: tuple[Any, ...], place: str) -> Any:
    text = f"{value:g}" if isinstance(value, numbers.Real) else str(value).strip().lower()
    for choice in choices:
        if text == str(choice):
            return choice
    raise unknown_name(place, value, map(str, choices))
