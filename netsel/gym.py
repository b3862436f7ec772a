"""Importing this registers `netsel/Packets-v0` and `netsel/Synthetic-v0` with Gymnasium."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import msgspec
import numpy as np

from netsel.scenarios.loading import load_scenario
from netsel.scenarios.problem import problem_of
from netsel.simulate.simulators import Simulators
from netsel.simulate.spec import RunSpec
from netsel_agent.outcome_table import OutcomeTable
from netsel_agent.policies.strongest_signal import StrongestSignal
from netsel_agent.policy import checked_choice
from netsel_agent.problem import Flow, Outcome, Problem
from netsel_agent.registry import PolicySpec, default_problem
from netsel_agent.reward import reward_of
from netsel_agent.runner import flows_of, outcome_reader
from netsel_analysis.ladder.drawing import draw_table
from netsel_analysis.models.synthetic import paper_models
from netsel_bridge.errors import InputError, NetselError

try:
    import gymnasium
    from gymnasium import spaces
except ImportError as error:
    raise ImportError("netsel.gym needs Gymnasium: install netsel with its `gym` extra") from error

Observation = dict[str, Any]
SIGNAL_RANGE_DB = (-100.0, 200.0)
_WEAKEST_DB, _STRONGEST_DB = np.array(SIGNAL_RANGE_DB, np.float32)[:, None]
MAX_SYNTHETIC_OUTCOMES = 10_000_000


class _Run(Protocol):
    """One episode, as `Simulators` steps through it."""

    def next_flow(self) -> Flow | None: ...

    def answer(self, network: int) -> None: ...

    def take_outcomes(self) -> list[tuple[Flow, int, Outcome]]: ...

    def close(self) -> None: ...


class _SelectionEnv(gymnasium.Env[Observation, Any]):
    """A step sends one flow over a network. Its reward is the MOS of the flows that then ended."""

    def __init__(self, problem: Problem, n_users: int, fallback: bool, render_mode: None) -> None:
        if render_mode is not None:
            raise InputError(
                f"nothing is rendered, so render_mode must be None, not {render_mode!r}"
            )
        self.problem = problem
        n_networks = len(problem.networks)
        self.action_space = spaces.Discrete(n_networks)
        self.observation_space = spaces.Dict(
            traffic_type=spaces.Discrete(len(problem.traffic_types)),
            user=spaces.Discrete(n_users),
            signal_db=spaces.Box(*SIGNAL_RANGE_DB, (n_networks,), np.float32),
            action_mask=spaces.MultiBinary(n_networks),
        )
        self._fallback = StrongestSignal(problem, 0) if fallback else None
        self._run: _Run | None = None
        self._flow: Flow | None = None

    def _start(self, seed: int) -> _Run:
        raise NotImplementedError

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.close()
        run_seed = int(self.np_random.integers(2**31)) if seed is None else seed
        self._run = self._start(run_seed)
        self._flow = self._advance(self._run)
        if self._flow is None:
            self.close()
            raise InputError("no flow of this scenario has an available network")
        return self._observe(self._flow), {"seed": run_seed, **self._describe(self._flow)}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        run, flow = self._run, self._flow
        if run is None or flow is None:
            raise gymnasium.error.ResetNeeded("no episode is running; call reset()")
        network = self._network_for(flow, action)
        run.answer(network)
        self._flow = self._advance(run)
        finished = run.take_outcomes()
        outcomes = [
            {"flow": ended.id, "user": ended.user, "network": used, **msgspec.to_builtins(outcome)}
            for ended, used, outcome in finished
        ]
        # The world does not end with the last flow, so the episode is cut off, not terminated.
        truncated = self._flow is None
        shown = self._flow or flow
        if truncated:
            self.close()
        reward = float(sum(reward_of(outcome) for _, _, outcome in finished))
        info = {"network": network, "outcomes": outcomes, **self._describe(shown)}
        return self._observe(shown), reward, False, truncated, info

    def action_masks(self) -> np.ndarray:
        """Which networks the waiting flow can use."""
        if self._flow is None:
            raise gymnasium.error.ResetNeeded("no episode is running; call reset()")
        return self._mask(self._flow).astype(bool)

    def close(self) -> None:
        run, self._run, self._flow = self._run, None, None
        if run is not None:
            run.close()

    def _advance(self, run: _Run) -> Flow | None:
        try:
            return run.next_flow()
        except (NetselError, KeyboardInterrupt):
            self.close()
            raise

    def _network_for(self, flow: Flow, action: Any) -> int:
        # Learners often give an array of no dimension.
        if type(action) is not int and self.action_space.contains(action):
            action = int(action)
        if self._fallback and self.action_space.contains(action) and not self._mask(flow)[action]:
            return self._fallback.choose(flow)
        return checked_choice(self.problem, flow, action)

    def _mask(self, flow: Flow) -> np.ndarray:
        return np.array(flow.available or [True] * len(self.problem.networks), np.int8)

    def _observe(self, flow: Flow) -> Observation:
        signal_db = np.array(flow.signal_db or [np.nan] * len(self.problem.networks), np.float32)
        return {
            "traffic_type": np.int64(self.problem.traffic_types.index(flow.traffic_type)),
            "user": np.int64(flow.user),
            "signal_db": np.fmin(np.fmax(signal_db, _WEAKEST_DB), _STRONGEST_DB),  # NaN is weakest
            "action_mask": self._mask(flow),
        }

    def _describe(self, flow: Flow) -> dict[str, Any]:
        return {"flow": flow.id, "time_s": flow.time_s, "action_mask": self._mask(flow)}


class PacketsEnv(_SelectionEnv):
    """A scenario in ns-3. `reset(seed=N)` meets the world of `netsel run --seed N`."""

    def __init__(
        self,
        scenario: str | Path = "two-cell",
        flows: int | None = None,
        overrides: Sequence[str] = (),
        fallback: bool = False,
        render_mode: None = None,
    ) -> None:
        self.scenario = load_scenario(scenario, flows=flows, overrides=overrides)
        super().__init__(problem_of(self.scenario), len(self.scenario.users), fallback, render_mode)

    def _start(self, seed: int) -> _Run:
        return Simulators(RunSpec(self.scenario, seed, PolicySpec("gymnasium")))


class SyntheticEnv(_SelectionEnv):
    """The paper's distributions. `world_seed` draws the networks, a reset's seed the flows."""

    def __init__(
        self,
        n_networks: int = 5,
        flows: int = 1000,
        epochs: int = 1,
        traffic_types: Sequence[str] | None = None,
        world_seed: int = 0,
        render_mode: None = None,
    ) -> None:
        problem = default_problem(n_networks)
        most_flows = MAX_SYNTHETIC_OUTCOMES // n_networks
        if not (isinstance(flows, int) and 1 <= flows <= most_flows):
            raise InputError(f"flows must be a whole number from 1 to {most_flows}, not {flows!r}")
        if not (isinstance(epochs, int) and 1 <= epochs <= flows):
            raise InputError(f"epochs must be a whole number from 1 to flows, not {epochs!r}")
        types = problem.traffic_types if traffic_types is None else tuple(traffic_types)
        problem = Problem(problem.networks, problem.mos_table, flows, types, epochs - 1)
        super().__init__(problem, n_users=1, fallback=False, render_mode=render_mode)
        self._models = paper_models(n_networks, epochs, world_seed)
        self._epoch = np.arange(flows) * epochs // flows

    def _start(self, seed: int) -> _Run:
        return _TableRun(draw_table(self._models, self.problem, self._epoch, seed), self.problem)


class _TableRun:
    def __init__(self, table: OutcomeTable, problem: Problem) -> None:
        self._outcome_at = outcome_reader(table)
        self._flows: Iterator[Flow] = flows_of(table, problem)
        self._flow: Flow | None = None
        self._outcomes: list[tuple[Flow, int, Outcome]] = []

    def next_flow(self) -> Flow | None:
        self._flow = next(self._flows, None)
        return self._flow

    def answer(self, network: int) -> None:
        assert self._flow is not None
        outcome = self._outcome_at(self._flow.id, network)
        self._outcomes.append((self._flow, network, outcome))

    def take_outcomes(self) -> list[tuple[Flow, int, Outcome]]:
        outcomes, self._outcomes = self._outcomes, []
        return outcomes

    def close(self) -> None:
        pass


gymnasium.register("netsel/Packets-v0", "netsel.gym:PacketsEnv")
gymnasium.register("netsel/Synthetic-v0", "netsel.gym:SyntheticEnv")
