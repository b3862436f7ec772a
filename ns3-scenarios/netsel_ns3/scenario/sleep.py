"""When background load pauses and its terminals sleep, because no user could tell."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from netsel_ns3.scenario.load import RateChanges
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.world import STEP_S, World

_WAKE_EARLY_S = 1.0  # Time to measure the channel again before sending.
_SLEEP_LATE_S = 3.0  # Time for queues to empty.
_LEAST_LEAD_S = 10.0  # Time for rate control, schedulers and queues to settle.
_LEAD_IN_QUEUES = 20  # An overload of 5% fills a queue in 20 times its length.

Periods = list[tuple[float, float]]


def pauses_s(world: World, domain: Sequence[int]) -> Periods:
    """The periods in which no user is in reach of a radio domain, or will be soon."""
    scenario = world.scenario
    networks = [scenario.networks[index] for index in domain]
    loads = [load for network in networks for load in network.load]
    # TCP remembers for too long: its buffers and windows would not be what they should.
    if not scenario.takes_short_cuts or not loads or any(x.transport == "tcp" for x in loads):
        return []
    lead_s = max(_LEAST_LEAD_S, *(_LEAD_IN_QUEUES * x.shared_queue_ms / 1000 for x in networks))
    in_reach = (
        period
        for index in domain
        for user in range(len(scenario.users))
        for period in _in_reach_s(world, index, user)
    )
    lifetime_s = scenario.lifetime_us / 1e6
    return _gaps(scenario, ((start - lead_s, end + lifetime_s) for start, end in in_reach))


def idle_periods_s(
    scenario: Scenario, changes: RateChanges, terminal: int, pauses: Periods
) -> Periods:
    """The periods in which a background terminal has nothing to send or receive."""
    loaded = (
        (from_s, until_s)
        for sender, steps in changes.items()
        if sender.terminal == terminal
        for (from_s, rate_mbps), (until_s, _) in itertools.pairwise([*steps, (scenario.end_s, 0)])
        if rate_mbps
    )
    busy = _gaps(scenario, [*_gaps(scenario, loaded), *pauses])
    return _gaps(scenario, ((start - _WAKE_EARLY_S, end + _SLEEP_LATE_S) for start, end in busy))


def _in_reach_s(world: World, network: int, user: int) -> Periods:
    """Coverage may ask for more than this, but never for less."""
    in_reach = world.user_loss_db(network, user) <= world.scenario.networks[network].max_loss_db
    edges_s = np.flatnonzero(np.diff(in_reach, prepend=False)) * STEP_S
    if in_reach[-1]:
        edges_s = np.append(edges_s, world.scenario.end_s)
    return list(zip(edges_s[::2].tolist(), edges_s[1::2].tolist(), strict=True))


def _gaps(scenario: Scenario, periods: Iterable[tuple[float, float]]) -> Periods:
    """What the periods leave of the time from attachment to the end."""
    gaps, free_from_s = [], scenario.attach_end_s
    for from_s, until_s in [*sorted(periods), (scenario.end_s, scenario.end_s)]:
        if from_s > free_from_s:
            gaps.append((free_from_s, from_s))
        free_from_s = max(free_from_s, until_s)
    return gaps
