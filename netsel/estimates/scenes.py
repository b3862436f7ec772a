"""Picks a few moments that stand for a radio domain's whole run, and freezes it at each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from netsel_ns3.scenario.load import rate_changes
from netsel_ns3.scenario.networks import AnyNetwork
from netsel_ns3.scenario.networks.parts import Load
from netsel_ns3.scenario.pauses import WATCH_S, unobserved_periods_s
from netsel_ns3.scenario.record import replace
from netsel_ns3.scenario.routes import Still
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.world import World

_MOMENTS = 240
_MOST_SCENES = 6
_TOLERANCE = 0.15  # Of the whole run's `_busyness`, which may be put down to the wrong scene.
_MOST_MBPS_PER_MHZ = 5
_LONGEST_WARMUP_S = 20
_FROZEN_RUN_S = 10_000


@dataclass(frozen=True)
class Scene:
    """In `scenario` the load stays as it is at one moment, and the users where they then are."""

    scenario: Scenario
    share: float  # Of the run.
    busyness: float
    users_in_reach: dict[int, list[int]]  # By network.


def scenes_of(world: World, domain: Sequence[int]) -> list[Scene]:
    """The largest share comes first."""
    scenario = world.scenario
    # Evenly spaced moments could all fall on the same part of a lap.
    fractions = (np.arange(_MOMENTS) + np.random.default_rng(0).random(_MOMENTS)) / _MOMENTS
    times_s = np.array([scenario.time_at_s(x) for x in fractions])
    positions_m = np.stack([track.positions_m(times_s) for track in world.tracks], axis=1)
    reach = {x: world.covers(x, positions_m.reshape(-1, 2)).reshape(_MOMENTS, -1) for x in domain}
    reached = np.column_stack([x.any(axis=1) for x in reach.values()])
    pauses_s = [(from_s + WATCH_S, to_s) for from_s, to_s in unobserved_periods_s(world, domain)]
    runs = np.searchsorted(np.ravel(pauses_s), times_s) % 2 == 0
    # Load also runs before a user arrives. In a scene it takes a user in reach to keep it running.
    positions_m[runs & ~reached.any(axis=1), 0] = scenario.networks[domain[0]].position_m
    loads = {x: _loads_at(scenario, scenario.networks[x], times_s) for x in domain}
    busyness = np.hstack([_busyness(scenario.networks[x], loads[x]) for x in domain])
    # Only the pilot can tell whether the load will pause where it may.
    busyness = np.column_stack(
        [busyness * runs[:, None], busyness * ~runs[:, None], np.ones(_MOMENTS)]
    )
    if len(domain) > 1:  # So that each of its networks has a scene in which flows can be timed.
        busyness = np.hstack([busyness, reached])
    return [
        Scene(
            _frozen(scenario, positions_m[moment], {x: loads[x][moment] for x in domain}),
            share,
            busyness[moment].sum(),
            {x: np.flatnonzero(reach[x][moment]).tolist() for x in domain},
        )
        for moment, share in _representatives(busyness, reached.sum(axis=1) > 0)
    ]


def _loads_at(scenario: Scenario, network: AnyNetwork, times_s: np.ndarray) -> list[dict]:
    """The fields of the `Load` that is in force at each time, part of the way up a ramp too."""
    loads: list[dict] = [{"terminals": 0} for _ in times_s]
    for sender, steps in rate_changes(scenario, network).items():
        at_s, rates_mbps = np.array([(0, 0), *steps]).T
        current_mbps = rates_mbps[np.searchsorted(at_s, times_s, side="right") - 1]
        field = "up_mbps" if sender.uplink else "down_mbps"
        for moment in np.flatnonzero(current_mbps):
            load = loads[moment]
            load[f"backhaul_{field}" if sender.terminal is None else field] = current_mbps[moment]
            if sender.terminal is not None:
                load["terminals"] = max(load["terminals"], sender.terminal + 1)
                load["transport"] = "tcp" if sender.tcp else "udp"
    return loads


def _busyness(network: AnyNetwork, loads: list[dict]) -> np.ndarray:
    """Rough measures of work, as [moment, measure]. They tell moments apart, and are no costs."""

    def field(name: str) -> np.ndarray:
        return np.array([load.get(name, 0) for load in loads], float)

    terminals = field("terminals")
    most_mbps = _MOST_MBPS_PER_MHZ * network.band_mhz[1]
    on_air = [np.minimum(terminals * field(x), most_mbps) for x in ("down_mbps", "up_mbps")]
    is_tcp = np.array([load.get("transport") == "tcp" for load in loads])
    wired = (field("backhaul_down_mbps") + field("backhaul_up_mbps")) / 10
    return np.column_stack([*on_air, sum(on_air) * is_tcp, terminals, wired])


def _representatives(busyness: np.ndarray, preferred: np.ndarray) -> list[tuple[int, float]]:
    """Moments and their shares. The state that matters least joins its nearest, again and again."""
    states, state_of, counts = np.unique(busyness, axis=0, return_inverse=True, return_counts=True)
    distances = np.array([abs(states - state).sum(axis=1) for state in states])
    np.fill_diagonal(distances, np.inf)
    allowance = _TOLERANCE * busyness.sum()
    while (kept := np.flatnonzero(counts)).size > 1:
        errors = counts[kept, None] * distances[np.ix_(kept, kept)]
        dropped, nearest = kept[list(np.unravel_index(errors.argmin(), errors.shape))]
        allowance -= errors.min()
        if allowance < 0 and len(kept) <= _MOST_SCENES:
            break
        counts[nearest], counts[dropped] = counts[nearest] + counts[dropped], 0
    picked = []
    for state in sorted(np.flatnonzero(counts), key=lambda x: -counts[x]):
        moments = np.flatnonzero(state_of.ravel() == state)
        if preferred[moments].any():
            moments = moments[preferred[moments]]
        picked.append((int(moments[len(moments) // 2]), counts[state] / len(busyness)))
    return picked


def _frozen(scenario: Scenario, positions_m: np.ndarray, loads: dict[int, dict]) -> Scenario:
    networks = list(scenario.networks)
    for index, load in loads.items():
        # The real loads follow long after the pilot. They decide what is built, and how.
        later = [
            replace(x, at_fraction=(1 + x.at_fraction) / 2, ramp_fraction=0)
            for x in networks[index].load
        ]
        networks[index] = replace(networks[index], load=[Load(**load), *later], outages=())
    return replace(
        scenario,
        networks=networks,
        users=[Still(position_m=position_m) for position_m in positions_m],
        warmup_s=min(scenario.warmup_s, _LONGEST_WARMUP_S),
        flows=1,
        arrivals="poisson",
        arrival_rate_hz=1 / _FROZEN_RUN_S,
    )
