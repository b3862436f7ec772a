"""When a radio domain's background load may pause, because no user could tell."""

import itertools
from collections.abc import Sequence

import numpy as np

from netsel_ns3.scenario.load import gaps_s, rate_changes
from netsel_ns3.scenario.world import STEP_S, World

WATCH_S = 10.0  # The load runs for this long first. It pauses only if its queues stay short.
_LEAD_S = 10.0  # Time for such queues, the schedulers and the rate control to settle again.


def unobserved_periods_s(world: World, domain: Sequence[int]) -> list[tuple[float, float]]:
    """The periods of constant load in which no user is in reach, or will be soon."""
    scenario = world.scenario
    networks = [scenario.networks[index] for index in domain]
    if not scenario.takes_short_cuts or any(network.learns_slowly for network in networks):
        return []
    changes_s = {
        at_s
        for network in networks
        for steps in rate_changes(scenario, network).values()
        for at_s, _ in steps
    }
    if not changes_s:
        return []
    changes_s.update(
        itertools.chain(*(x for network in networks for x in world.outages_s(network)))
    )
    observed = [
        (from_s - _LEAD_S, until_s + scenario.longest_lifetime_s)
        for index in domain
        for user in range(len(scenario.users))
        for from_s, until_s in _in_reach_s(world, index, user)
    ]
    periods = gaps_s(scenario, observed + [(at_s, at_s) for at_s in changes_s])
    return [(from_s, until_s) for from_s, until_s in periods if until_s - from_s > WATCH_S]


def _in_reach_s(world: World, network: int, user: int) -> list[tuple[float, float]]:
    """Coverage may ask for more than this, but never for less."""
    in_reach = world.user_loss_db(network, user) <= world.scenario.networks[network].max_loss_db
    edges_s = np.flatnonzero(np.diff(in_reach, prepend=False)) * STEP_S
    if in_reach[-1]:
        edges_s = np.append(edges_s, world.scenario.end_s)
    return list(zip(edges_s[::2].tolist(), edges_s[1::2].tolist(), strict=True))
