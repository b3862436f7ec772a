"""The parameters of a policy: their ranges, and how text becomes their values."""

from numbers import Integral, Real
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from netsel_bridge.errors import InputError, unknown_name

Value = bool | int | float | str
NonNegative = Annotated[float, Meta(ge=0, le=1e6)]
Share = Annotated[float, Meta(ge=0, le=1)]


class PolicyParameters(msgspec.Struct, frozen=True, rename=lambda name: name.removesuffix("_")):
    """Each field has a range and a default. A default of None is derived from the problem."""


def parse_value(text: str) -> Value:
    """Read command-line text as a flag or a number if it is one."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for kind in int, float:
        try:
            return kind(text)
        except ValueError:
            pass
    return text


def format_value(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def plain_value(name: str, value: Any) -> Value:
    """`value` as a result can store it and a command can repeat it. NumPy's numbers are taken."""
    plain = value.item() if getattr(value, "ndim", None) == 0 else value
    if isinstance(plain, bool):
        return plain
    if isinstance(plain, str):
        return str.__str__(plain)
    if isinstance(plain, Integral):
        if abs(int(plain)) < 2**63:
            return int(plain)
    elif isinstance(plain, Real):
        return float(plain)
    raise InputError(f"{name} must be a number of 64 bits, a flag or text, not {value!r}")


def checked_value(parameters: type[PolicyParameters], name: str, value: Any) -> Value:
    """`value` in the type of the parameter `name`, or an error that gives its range."""
    try:
        plain = plain_value(name, value)
        # Lax for numbers, so that 1e3 is a whole number and 1 is true.
        checked = msgspec.convert({name: plain}, parameters, strict=isinstance(plain, str))
    except (InputError, msgspec.ValidationError):
        raise _refusal(parameters, name, value) from None
    return msgspec.to_builtins(checked)[name]


def _refusal(parameters: type[PolicyParameters], name: str, value: Any) -> InputError:
    """msgspec's own message gives only the bound that was passed, and no choices."""
    (field,) = (x for x in msgspec.structs.fields(parameters) if x.encode_name == name)
    kind: Any = msgspec.inspect.type_info(field.type)
    if isinstance(kind, msgspec.inspect.UnionType):
        kind = kind.types[0]  # the other is None
    if isinstance(kind, msgspec.inspect.LiteralType):
        return unknown_name(name, value, map(str, kind.values))
    if isinstance(kind, msgspec.inspect.BoolType):
        return InputError(f"{name} must be true or false, not {value!r}")
    noun = "a whole number" if isinstance(kind, msgspec.inspect.IntType) else "a number"
    return InputError(f"{name} must be {noun} from {kind.ge:g} to {kind.le:g}, not {value!r}")
