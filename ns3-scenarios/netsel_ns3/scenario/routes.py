"""How users move: the route records, and the timed track that each one gives."""

import math
from array import array
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from netsel_bridge.errors import InputError
from netsel_ns3.scenario.record import Coordinate, Many, Point, Record, Seconds

MAX_TRACK_POINTS = 2_000_000
_JUMP_S = 1e-6  # a track's resolution in time
Speed = Annotated[float, Meta(ge=0.01, le=150)]


@dataclass(frozen=True)
class Track:
    """Straight lines between timed points. `segments[i]` labels the leg that starts at point i."""

    times_s: np.ndarray
    points_m: np.ndarray
    segments: np.ndarray

    def positions_m(self, times_s: np.ndarray) -> np.ndarray:
        # np.interp copies the points that it is given, so it gets only those around these times.
        span_s = (times_s.min(), times_s.max()) if len(times_s) else (0, 0)
        first, last = np.searchsorted(self.times_s, span_s, side="right")
        near = slice(max(first - 1, 0), last + 1)
        known_s, points_m = self.times_s[near], self.points_m[near]
        return np.column_stack([np.interp(times_s, known_s, x) for x in points_m.T])

    def speeds_mps(self, times_s: np.ndarray) -> np.ndarray:
        """Just before each time. A jump is no movement, so the leg before it counts."""
        last = len(self.times_s) - 1
        ends = np.searchsorted(self.times_s, times_s.round(6))
        at_jump = (ends <= last) & (self._legs_s(ends.clip(max=last)) < 1.5 * _JUMP_S)
        ends = ends - at_jump
        moves = (ends > 0) & (ends <= last)
        ends, speeds_mps = ends[moves], np.zeros(len(times_s))
        legs_m = np.hypot(*(self.points_m[ends] - self.points_m[ends - 1]).T)
        speeds_mps[moves] = legs_m / self._legs_s(ends)
        return speeds_mps

    def segments_at(self, times_s: np.ndarray) -> np.ndarray:
        return self.segments[np.searchsorted(self.times_s, times_s, side="right") - 1]

    def _legs_s(self, ends: np.ndarray) -> np.ndarray:
        return self.times_s[ends] - self.times_s[ends - 1]


class _Route(Record, frozen=True, tag_field="kind"):
    pass


class Still(_Route, frozen=True, tag="still"):
    """A user who does not move."""

    position_m: Point

    def track(self, end_s: float, rng: np.random.Generator) -> Track:
        return Track(np.zeros(1), np.array([self.position_m], float), np.zeros(1, int))


class Waypoints(_Route, frozen=True, tag="waypoints"):
    """A walk through points: round and round if it ends where it starts, else back and forth."""

    points_m: Annotated[Many[Point], Meta(min_length=2)]
    speed_mps: Speed = 1.4
    pauses_s: Many[Seconds] = ()
    segment_starts: Many[Annotated[int, Meta(ge=0)]] = ()

    def __post_init__(self) -> None:
        if self.pauses_s and len(self.pauses_s) != len(self.points_m):
            raise InputError(f"pauses_s needs one entry for each of {len(self.points_m)} points")
        if max(self.segment_starts, default=0) >= len(self.points_m):
            raise InputError(f"segment_starts are indices of the {len(self.points_m)} points")

    def track(self, end_s: float, rng: np.random.Generator) -> Track:
        # Each point appears twice: on arrival and on departure.
        points_m = np.repeat(np.array(self.points_m, float), 2, axis=0)
        legs_s = np.hypot(*np.diff(points_m, axis=0).T) / self.speed_mps
        legs_s[::2] = self.pauses_s or 0
        starts = sorted({0, *self.segment_starts})
        segments = np.searchsorted(starts, np.arange(len(points_m)) // 2, side="right") - 1
        return _repeat(np.append(0, legs_s.cumsum()), points_m, segments, end_s)


class RandomWaypoint(_Route, frozen=True, tag="random-waypoint"):
    """Straight walks to random points of a rectangle, drawn from the scenario's `world_seed`."""

    corners_m: tuple[Point, Point]
    speed_mps: tuple[Speed, Speed] = (1, 2)
    pause_s: Seconds = 0

    def __post_init__(self) -> None:
        if math.dist(*self.corners_m) < 1:
            raise InputError("corners_m must be at least 1 m apart")

    def track(self, end_s: float, rng: np.random.Generator) -> Track:
        low_m, high_m = np.sort(self.corners_m, axis=0)
        slow_mps, fast_mps = sorted(self.speed_mps)
        here_m = low_m + (high_m - low_m) * rng.random(2)
        times_s, points_m = array("d", [0]), array("d", here_m)
        while times_s[-1] < end_s:
            check_turns(len(times_s))
            target_m = low_m + (high_m - low_m) * rng.random(2)
            walk_s = math.dist(here_m, target_m) / rng.uniform(slow_mps, fast_mps)
            times_s.extend([times_s[-1] + walk_s, times_s[-1] + walk_s + self.pause_s])
            points_m.extend(2 * target_m.tolist())
            here_m = target_m
        return _track(np.array(times_s), np.reshape(points_m, (-1, 2)), np.zeros(len(times_s), int))


class Ns2Trace(_Route, frozen=True, tag="ns2-trace"):
    """One node of an ns-2 mobility file, from the file's time `start_s`, or from its departure.

    Loading a scenario replaces `path` with `points`, `points_node` and `departure_s`.
    """

    path: str = ""
    node: Annotated[int, Meta(ge=0)] = 0
    start_s: Seconds | None = None
    points: tuple[tuple[Seconds, Coordinate, Coordinate], ...] = ()
    points_node: int | None = None
    departure_s: Seconds = 0

    def __post_init__(self) -> None:
        if not self.path and not self.points:
            raise InputError("an ns2-trace needs a path")
        if not self.path and self.points_node not in (None, self.node):
            raise InputError(f"node {self.points_node} has been read; set path again to change it")
        times_s = [point[0] for point in self.points]
        if times_s and (times_s[0] != 0 or times_s != sorted(times_s)):
            raise InputError("points must start at 0 s and be in time order")

    def track(self, end_s: float, rng: np.random.Generator) -> Track:
        trip = _with_steep_jumps(np.array(self.points, float))
        start_s = self.departure_s if self.start_s is None else self.start_s
        stop_s = start_s + end_s
        inside = (trip.times_s > start_s) & (trip.times_s < stop_s)
        times_s = np.concatenate([[start_s], trip.times_s[inside], [stop_s]])
        check_turns(len(times_s))
        points_m = trip.positions_m(times_s)
        if (points_m != points_m[0]).any():
            return _track(times_s - start_s, points_m, np.zeros(len(times_s), int))
        moved_s = trip.times_s[:-1][np.diff(trip.points_m, axis=0).any(axis=1)]
        moved_s = moved_s[moved_s >= start_s]
        if len(moved_s) and self.start_s is None and self.points_node is not None:
            raise InputError(
                f"node {self.node} of the ns-2 trace first moves at {moved_s[0]:g} s, but the run "
                f"covers {start_s:g} to {stop_s:g} s of the file; set the route's start_s, or "
                "lengthen the run"
            )
        return Track(np.zeros(1), points_m[:1], np.zeros(1, int))


Route = Still | Waypoints | RandomWaypoint | Ns2Trace


def _with_steep_jumps(points: np.ndarray) -> Track:
    """From rows of (time_s, x_m, y_m). A jump becomes a leg that ends at the jump's time."""
    times_s = points[:, 0].round(6)
    is_last = np.append(np.diff(times_s) > 0, True)
    is_first = np.append(True, is_last[:-1])
    times_s = np.where(is_last, times_s, times_s - _JUMP_S)
    keep = is_first | is_last
    return _track(times_s[keep], points[keep, 1:], np.zeros(keep.sum(), int))


def _repeat(times_s: np.ndarray, points_m: np.ndarray, segments: np.ndarray, end_s: float) -> Track:
    if (points_m == points_m[0]).all():
        return Track(times_s[:1], points_m[:1], segments[:1])
    if times_s[-1] == 0:
        raise InputError("a route moves, but takes no time")
    if (points_m[0] != points_m[-1]).any():
        times_s = np.append(times_s, 2 * times_s[-1] - times_s[-2::-1])
        points_m = np.vstack([points_m, points_m[-2::-1]])
        segments = np.concatenate([segments[:-1], segments[-2::-1], segments[:1]])
    laps = math.ceil(end_s / times_s[-1])
    check_turns(laps * len(times_s))
    lap_times_s = times_s + times_s[-1] * np.arange(laps)[:, None]
    return _track(lap_times_s.ravel(), np.tile(points_m, (laps, 1)), np.tile(segments, laps))


def _track(times_s: np.ndarray, points_m: np.ndarray, segments: np.ndarray) -> Track:
    """Keep the last of the points that share a time, as ns-3 wants times to rise."""
    times_s = times_s.round(6)
    keep = np.append(np.diff(times_s) > 0, True)
    return Track(times_s[keep], points_m[keep], segments[keep])


def check_turns(points: int) -> None:
    if points > MAX_TRACK_POINTS:
        raise InputError(f"the routes have more than {MAX_TRACK_POINTS:,} turns over the run")
