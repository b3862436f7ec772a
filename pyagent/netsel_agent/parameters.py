"""A policy's parameter: its default, its range, and how text becomes its value."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from netsel_bridge.errors import InputError, unknown_name

Value = bool | int | float | str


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


@dataclass(frozen=True)
class Parameter:
    """A default of None is derived from the problem."""

    kind: type
    default: Value | None
    lowest: float = 0
    highest: float = 1e6
    choices: tuple[str, ...] = ()

    def checked(self, name: str, value: Any) -> Value:
        if self.kind is str:
            if value not in self.choices:
                raise unknown_name(name, value, self.choices)
        elif self.kind is bool:
            if value not in (True, False):
                raise InputError(f"{name} must be true or false, not {value!r}")
        elif (
            not isinstance(value, Real)
            or isinstance(value, bool)
            or not self.lowest <= float(value) <= self.highest
            or (self.kind is int and value % 1)
        ):
            noun = "a whole number" if self.kind is int else "a number"
            raise InputError(
                f"{name} must be {noun} from {self.lowest:g} to {self.highest:g}, not {value!r}"
            )
        return self.kind(value)
