"""Reads nodes' movement from ns-2 mobility files, as SUMO and BonnMotion export them."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from netsel_bridge.errors import InputError
from netsel_ns3.scenario.record import replace
from netsel_ns3.scenario.routes import Ns2Trace, Route

MAX_FILE_BYTES = 1 << 30
_LAST_S = 1e6
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
_COMMAND = re.compile(
    rf'(?:\$ns_\s+at\s+{_NUMBER}\s+)?"?\s*\$node_\(\d+\)\s+'
    rf"(?:set\s+([xyz])_\s+{_NUMBER}|setdest\s+{_NUMBER}\s+{_NUMBER}\s+{_NUMBER}(?:\s+{_NUMBER})?)"
    r'[\s";]*(?:#.*)?',
    re.IGNORECASE,
)
TimedPoint = tuple[float, float, float]


class Trip(NamedTuple):
    """The corners of a node's path as (time_s, x_m, y_m), from time 0. Two at one time are a jump.

    `departure_s` is 0 unless the node enters the scene later.
    """

    points: list[TimedPoint]
    departure_s: float


class _Move(NamedTuple):
    """A jump along `axis` to one value or, with no axis, a setdest to x and y at a speed."""

    at_s: float
    axis: str
    values: list[float]


def with_mobility_read(routes: Sequence[Route], folder: Path) -> list[Route]:
    """Put each ns-2 file's points into the routes that name it.

    The users of one file share a clock, which starts when the first of them departs.
    """
    resolved = list(routes)
    by_file: dict[Path, dict[int, Ns2Trace]] = {}
    for user, route in enumerate(routes):
        if isinstance(route, Ns2Trace) and route.path:
            by_file.setdefault((folder / route.path).resolve(), {})[user] = route
    for path, by_user in by_file.items():
        trips = {user: read_trip(path, route.node) for user, route in by_user.items()}
        departure_s = min(
            (trips[user].departure_s for user, route in by_user.items() if route.start_s is None),
            default=min(trip.departure_s for trip in trips.values()),
        )
        for user, route in by_user.items():
            read = {"points": trips[user].points, "points_node": route.node}
            resolved[user] = replace(route, path="", departure_s=departure_s, **read)
    return resolved


def read_trip(path: Path, node: int) -> Trip:
    """Read one node's path. It waits for its first command, and stays where its last one ends."""
    start_m, moves = _commands_of(path, node)
    points = [(0.0, *start_m)]
    for at_s, axis, values in moves:
        x_m, y_m = _stop_at(points, at_s)
        if axis:
            points.append((at_s, values[0], y_m) if axis == "x" else (at_s, x_m, values[0]))
        elif speed_mps := values[2]:
            arrival_s = at_s + math.dist((x_m, y_m), values[:2]) / speed_mps
            points.append((arrival_s, values[0], values[1]))
    if points[-1][0] > _LAST_S:
        _stop_at(points, _LAST_S)
    # SUMO marks a vehicle's departure with a setdest that takes it nowhere.
    for at_s, axis, values in moves[:1]:
        if not axis and (tuple(values[:2]) == start_m or values[2] == 0):
            return Trip(points, at_s)
    return Trip(points, 0.0)


def _commands_of(path: Path, node: int) -> tuple[tuple[float, float], list[_Move]]:
    """The node's first position, and its moves in order of time."""
    start_m: dict[str, float] = {}
    moves = []
    for number, line in _lines_of(path, node):
        place = f"{path}, line {number}"
        match = _COMMAND.fullmatch(line.lower())
        if not match or not (match[1] or match[2]):
            raise InputError(f"{place}: not an ns-2 set or setdest command: {line[:80]}")
        at, axis, *texts = match.groups("")
        values = [float(text) for text in texts if text]
        if len(values) == 4:
            raise InputError(
                f"{place}: this setdest is 3D, but users move on the ground; export the trace in 2D"
            )
        if not all(abs(x) <= 1e7 for x in values) or not 0 <= float(at or 0) <= _LAST_S:
            raise InputError(f"{place}: a number is out of range")
        if not axis and values[2] < 0:
            raise InputError(f"{place}: the speed is negative")
        if not at:
            start_m[axis] = values[0]
        elif axis != "z":
            moves.append(_Move(float(at), axis, values))
    if not {"x", "y"} <= start_m.keys():
        raise InputError(f"{path} does not set X_ and Y_ of $node_({node})")
    return (start_m["x"], start_m["y"]), sorted(moves, key=lambda move: move.at_s)


def _lines_of(path: Path, node: int) -> list[tuple[int, str]]:
    if not path.is_file():
        raise InputError(f"there is no mobility trace {path}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB")
    try:
        with path.open(encoding="utf-8-sig") as file:
            return [
                (number, line.strip())
                for number, line in enumerate(file, 1)
                if f"$node_({node})" in line.lower() and not line.lstrip().startswith("#")
            ]
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text") from None


def _stop_at(points: list[TimedPoint], at_s: float) -> tuple[float, float]:
    """End the path at this time, cutting short a move under way, and return the position."""
    time_s, x_m, y_m = points[-1]
    if time_s > at_s:
        points.pop()
        before_s, before_x_m, before_y_m = points[-1]
        share = (at_s - before_s) / (time_s - before_s)
        x_m, y_m = before_x_m + share * (x_m - before_x_m), before_y_m + share * (y_m - before_y_m)
    if points[-1] != (at_s, x_m, y_m):
        points.append((at_s, x_m, y_m))
    return x_m, y_m
