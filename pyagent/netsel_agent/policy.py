"""The interface of every policy, and the checks on what passes through it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from netsel_agent.problem import Flow, Outcome, Problem
from netsel_bridge.errors import InputError


class Policy:
    """Chooses a network for each flow, and may learn from what the flow got.

    Outcomes can come late and in any order. All randomness must come from `self.rng`.
    """

    def __init__(self, problem: Problem, seed: int = 0) -> None:
        self.problem = problem
        # A stream of its own: a world drawn from the same seed must not be correlated with it.
        self.rng = np.random.default_rng([seed, *b"policy"])

    def choose(self, flow: Flow) -> int:
        """Return the index of a network that is available to `flow`."""
        raise NotImplementedError(f"{type(self).__name__} must define choose(self, flow)")

    def update(self, flow: Flow, network: int, outcome: Outcome) -> None:
        """Learn that `flow` got `outcome` on `network`."""

    def state(self) -> dict[str, float]:
        """Name what the policy believes now, for `--trace policy`."""
        return {}

    def available(self, flow: Flow) -> Sequence[int]:
        """The indices of the networks that `flow` can use."""
        n_networks = len(self.problem.networks)
        check_flow(flow, n_networks)
        if flow.available is None:
            return range(n_networks)
        return [network for network, usable in enumerate(flow.available) if usable]


def check_flow(flow: Flow, n_networks: int) -> None:
    """Refuse a flow that describes another number of networks, or can use none."""
    for values in flow.available, flow.signal_db, flow.load, flow.sinr_db:
        if values is not None and len(values) != n_networks:
            field = next(name for name in flow.__struct_fields__ if getattr(flow, name) is values)
            raise InputError(
                f"flow {flow.id}: {field} has {len(values)} entries for {n_networks} networks"
            )
    if flow.available is not None and not any(flow.available):
        raise InputError(f"flow {flow.id} has no available network")


def user_seeds(seed: int, users: int) -> list[int]:
    """The seed of each user's policy. The first is the run's, which pairs it with its replays."""
    return [seed, *np.random.SeedSequence(seed).generate_state(users - 1).tolist()]


def checked_choice(problem: Problem, flow: Flow, choice: Any) -> int:
    """Return `choice` as an int if it is the index of a network that `flow` can use."""
    is_index = type(choice) is int or isinstance(choice, np.integer)
    if not (is_index and 0 <= choice < len(problem.networks)):
        raise InputError(
            f"flow {flow.id}: the choice {choice!r:.80} is not the index of a network; "
            f"choose from: {_list_available(problem, flow)}"
        )
    if flow.available is not None and not flow.available[choice]:
        raise InputError(
            f"flow {flow.id}: the choice {choice} ({problem.networks[choice].name}) is "
            f"unavailable; choose from: {_list_available(problem, flow)}"
        )
    return int(choice)


def _list_available(problem: Problem, flow: Flow) -> str:
    return ", ".join(
        f"{network} ({name})"
        for network, name in enumerate(problem.network_names)
        if flow.available is None or flow.available[network]
    )
