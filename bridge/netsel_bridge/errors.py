"""The errors that netsel raises on purpose. The command line prints them without a traceback."""

from collections.abc import Iterable


class NetselError(Exception):
    """A failure whose message is written for the user."""


class InputError(NetselError, ValueError):
    """A name, value or file that netsel cannot use."""


class BridgeError(NetselError):
    """The other side of the bridge died, failed or broke the protocol."""


class SimulatorDisconnected(BridgeError):
    """A simulator left without a word. Whoever started it may know how it died."""


def unknown_name(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """Build the one-line error for a mistyped name."""
    return InputError(f"unknown {kind} {name!r}; choose from: {', '.join(choices)}")
