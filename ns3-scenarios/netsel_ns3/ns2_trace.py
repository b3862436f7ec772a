"""Reads one node's movement from an ns-2 mobility file, as SUMO and BonnMotion export it."""

import math
import re
from pathlib import Path

from netsel_bridge.errors import InputError

MAX_FILE_BYTES = 1 << 30
_JUMP_S = 0.001
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
_COMMAND = re.compile(
    rf'(?:\$ns_\s+at\s+{_NUMBER}\s+)?"?\s*\$node_\(\d+\)\s+'
    rf'(?:set\s+([xyz])_\s+{_NUMBER}|setdest\s+{_NUMBER}\s+{_NUMBER}\s+{_NUMBER})\s*"?\s*(?:;?\s*#.*)?',
    re.IGNORECASE,
)
TimedPoint = tuple[float, float, float]


def read_ns2_trace(path: Path, node: int) -> list[TimedPoint]:
    """Return the corners of the node's path as (time_s, x_m, y_m), from time 0."""
    start_m: dict[str, float] = {}
    moves: list[tuple[float, str | None, list[float]]] = []
    for number, line in _lines_of(path, node):
        match = _COMMAND.fullmatch(line)
        if not match or not (match[1] or match[2]):
            raise InputError(
                f"{path}, line {number}: not an ns-2 set or setdest command: {line[:80]}"
            )
        at, axis, *texts = match.groups()
        values = [float(text) for text in texts if text]
        if not all(abs(x) <= 1e7 for x in values) or not 0 <= float(at or 0) <= 1e6:
            raise InputError(f"{path}, line {number}: a number is out of range")
        if at is None:
            start_m[axis.lower()] = values[0]
        elif not axis or axis.lower() != "z":
            moves.append((float(at), axis and axis.lower(), values))
    if not {"x", "y"} <= start_m.keys():
        raise InputError(f"{path} does not set X_ and Y_ of $node_({node})")
    points = [(0.0, start_m["x"], start_m["y"])]
    for at_s, axis, values in sorted(moves, key=lambda move: move[0]):
        if axis:
            # Both coordinates of one jump land on the same point.
            if points[-1][0] != at_s + _JUMP_S:
                points.append((at_s + _JUMP_S, *_stop_at(points, at_s)))
            time_s, x_m, y_m = points[-1]
            points[-1] = (time_s, values[0], y_m) if axis == "x" else (time_s, x_m, values[0])
            continue
        *target_m, speed_mps = values
        here_m = _stop_at(points, at_s)
        if speed_mps > 0:
            arrival_s = at_s + math.dist(here_m, target_m) / speed_mps
            points.append((arrival_s, target_m[0], target_m[1]))
    return points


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
        is_jump = time_s == before_s + _JUMP_S
        share = 1 if is_jump else (at_s - before_s) / (time_s - before_s)
        x_m, y_m = before_x_m + share * (x_m - before_x_m), before_y_m + share * (y_m - before_y_m)
    if points[-1] != (at_s, x_m, y_m):
        points.append((at_s, x_m, y_m))
    return x_m, y_m
