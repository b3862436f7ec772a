"""What the policies in `policies/` declare, beyond the interface that a user's policy has too."""

from typing import Any, ClassVar

import msgspec
import numpy as np

from netsel_agent.outcome_table import OutcomeTable
from netsel_agent.parameters import PolicyParameters, Value
from netsel_agent.policy import Policy, check_flow
from netsel_agent.problem import Flow, Problem
from netsel_bridge.reward_terms import RewardTerms

Candidates = list[dict[str, Value]]


class ShippedPolicy(Policy):
    summary: ClassVar[str]  # its line in `netsel list`
    context_free: ClassVar[bool] = False  # if so, `per-type:` can copy it
    tuned: ClassVar[tuple[str, tuple[float, ...]]] = "", ()  # a parameter, and the values to try
    # Its parameters that name another policy. The constructor gets those classes after the seed.
    wraps: ClassVar[tuple[str, ...]] = ()

    class Parameters(PolicyParameters, frozen=True):
        pass

    def __init__(self, problem: Problem, seed: int, **params: Any) -> None:
        super().__init__(problem, seed)
        self.parameters = msgspec.convert(params, self.Parameters)

    @classmethod
    def why_unfit(cls, reward: RewardTerms) -> str | None:
        """Say why the policy cannot serve this reward, if so."""
        return None

    @classmethod
    def tuning_candidates(cls, problem: Problem) -> Candidates:
        """The settings that tuning tries: eight, so that all get the same budget, or none."""
        name, values = cls.tuned
        return [{name: value} for value in values]


class Baseline(ShippedPolicy):
    """Does not learn, and so can choose for any number of flows at once."""

    def choose_all(self, available: np.ndarray, signal_db: np.ndarray) -> np.ndarray:
        """One choice for each row of two [flow, network] arrays."""
        raise NotImplementedError

    def choose(self, flow: Flow) -> int:
        n_networks = len(self.problem.networks)
        check_flow(flow, n_networks)
        available = [True] * n_networks if flow.available is None else flow.available
        signal_db = [np.nan] * n_networks if flow.signal_db is None else flow.signal_db
        return int(self.choose_all(np.array([available], bool), np.array([signal_db], float))[0])

    def play_rows(self, table: OutcomeTable, rows: np.ndarray, choices: np.ndarray) -> None:
        choices[rows] = self.choose_all(table.available[rows], table.signal_db[rows])
