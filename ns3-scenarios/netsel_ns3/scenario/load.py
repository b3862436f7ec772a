"""Turns a network's load steps and ramps into rate changes for each background sender."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from netsel_ns3.scenario.networks import AnyNetwork
from netsel_ns3.scenario.networks.parts import Load
from netsel_ns3.scenario.scenario import Scenario

_RAMP_STEPS = 20
_WAKE_EARLY_S = 1.0  # Time to measure the channel again before sending.
_SLEEP_LATE_S = 3.0  # Time for queues to empty.


class Sender(NamedTuple):
    terminal: int | None  # None is cross traffic on the backhaul.
    uplink: bool
    tcp: bool


RateChanges = dict[Sender, list[tuple[float, float]]]


def rate_changes(scenario: Scenario, network: AnyNetwork) -> RateChanges:
    """For each sender, its (time_s, rate_mbps) changes in time order."""
    changes: RateChanges = defaultdict(list)
    current: dict[Sender, float] = {}
    for before, load in itertools.pairwise((Load(), *network.load)):
        steps = _RAMP_STEPS if load.ramp_fraction else 1
        for step in range(1, steps + 1):
            fraction = load.at_fraction + load.ramp_fraction * (step - 0.5) / steps
            at_s = scenario.time_at_s(fraction) if fraction else scenario.attach_end_s
            rates = _rates_mbps(before, load, step / steps)
            for sender in current | rates:
                if rates.get(sender, 0) != current.get(sender, 0):
                    changes[sender].append((at_s, rates.get(sender, 0)))
            current = rates
    return dict(changes)


def idle_periods_s(
    scenario: Scenario, changes: RateChanges, terminal: int
) -> list[tuple[float, float]]:
    """The periods in which a background terminal has nothing to send or receive."""
    busy = (
        (from_s - _WAKE_EARLY_S, until_s + _SLEEP_LATE_S)
        for sender, steps in changes.items()
        if sender.terminal == terminal
        for (from_s, rate_mbps), (until_s, _) in itertools.pairwise([*steps, (scenario.end_s, 0)])
        if rate_mbps
    )
    return gaps_s(scenario, busy)


def gaps_s(scenario: Scenario, periods: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """What the periods leave of the time from the end of attachment to the end of the run."""
    gaps, free_from_s = [], scenario.attach_end_s
    for from_s, until_s in sorted([*periods, (scenario.end_s, math.inf)]):
        if from_s > free_from_s:
            gaps.append((free_from_s, from_s))
        free_from_s = max(free_from_s, until_s)
    return gaps


def _rates_mbps(before: Load, after: Load, share: float) -> dict[Sender, float]:
    """Each sender's rate, a share of the way from one load to the next."""

    def between(field: str, start: Load = before, end: Load = after) -> float:
        return float((1 - share) * getattr(start, field) + share * getattr(end, field))

    # A load without terminals states no rate or transport, so a ramp keeps the other end's.
    first, last = (before if before.terminals else after), (after if after.terminals else before)
    rates = {}
    for uplink, field in ((False, "down_mbps"), (True, "up_mbps")):
        rates[Sender(None, uplink, False)] = between(f"backhaul_{field}")
        for terminal in range(round(between("terminals"))):
            rates[Sender(terminal, uplink, last.transport == "tcp")] = between(field, first, last)
    return rates
