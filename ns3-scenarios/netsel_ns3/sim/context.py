"""What a phone could know before a flow, in a scenario and in a user's own script."""

import math
import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netsel_bridge.errors import InputError
from netsel_ns3.scenario.access import Access
from netsel_ns3.scenario.workload import Schedule
from netsel_ns3.scenario.world import World
from netsel_ns3.sim.bindings import load_module, ns

load_module("mobility", "mobility-model")

_RANGES = {"signal_db": (-1e4, 1e4), "load": (0, 1), "sinr_db": (-1e4, 1e4)}


class Context(NamedTuple):
    """The first four have an entry for each network."""

    covered: Sequence[bool]
    signal_db: Sequence[float | None]
    load: Sequence[float | None]
    sinr_db: Sequence[float | None]
    position_m: tuple[float, float] | None
    speed_mps: float | None


class ScenarioSenses:
    """Takes coverage, signal and movement from the world, and load and SINR from the air."""

    def __init__(self, world: World, schedule: Schedule, sensors: dict[int, list[Any]]) -> None:
        """`sensors` has, for each network on offer, one for each user."""
        users, times_s = schedule.user, schedule.start_us / 1e6
        self._users = users
        self._sensors = list(zip(*sensors.values(), strict=True))
        self._covered = np.column_stack([world.covered(x, users, times_s) for x in sensors])
        self._signal_db = np.column_stack([world.signal_db(x, users, times_s) for x in sensors])
        self._positions_m, self._speeds_mps = world.movement(users, times_s)

    def __call__(self, flow: int) -> Context:
        sensors = self._sensors[self._users[flow]]
        return Context(
            self._covered[flow].tolist(),
            self._signal_db[flow].tolist(),
            [_known(sensor.GetLoad()) for sensor in sensors],
            [_known(sensor.GetSinrDb()) for sensor in sensors],
            tuple(self._positions_m[flow].tolist()),
            self._speeds_mps.item(flow),
        )


def script_context(terminal: Any, networks: Sequence[Access], covered: Sequence[bool]) -> Context:
    """Ask the script's functions, and the terminal's mobility model if it has one."""
    signal_db, load, sinr_db = ([_ask(x, field) for x in networks] for field in _RANGES)
    position_m = speed_mps = None
    if mobility := terminal.GetObject[ns.MobilityModel]():
        position = mobility.GetPosition()
        position_m, speed_mps = (position.x, position.y), mobility.GetVelocity().GetLength()
    return Context(covered, signal_db, load, sinr_db, position_m, speed_mps)


def _ask(access: Access, field: str) -> float | None:
    function, (low, high) = getattr(access, field), _RANGES[field]
    value = function() if function else None
    if value is None:
        return None
    if not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        raise InputError(
            f"network {access.name!r}: {field} must return None or a number from {low:g} to "
            f"{high:g}, not {' '.join(repr(value).split())[:60]}"
        )
    return float(value)


def _known(value: float) -> float | None:
    return value if math.isfinite(value) else None
