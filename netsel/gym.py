"""Importing this registers `netsel/Packets-v0` and `netsel/Synthetic-v0` with Gymnasium."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import msgspec
import numpy as np

from netsel.scenarios.loading import load_scenario
from netsel.scenarios.problem import problem_of, workload_problem
from netsel.simulate.simulators import Simulators
from netsel.simulate.spec import RunSpec
from netsel_agent.outcome_table import NO_NETWORK, OutcomeTable, is_switch
from netsel_agent.policies.strongest_signal import StrongestSignal
from netsel_agent.policy import checked_choice
from netsel_agent.problem import Flow, Outcome, Problem
from netsel_agent.registry import PolicySpec, default_problem
from netsel_agent.runner import flows_of, outcome_reader
from netsel_analysis.ladder.drawing import draw_table
from netsel_analysis.models.synthetic import paper_models
from netsel_bridge.errors import InputError, NetselError
from netsel_bridge.traffic_types import TRAFFIC_TYPES
from netsel_ns3.scenario.record import convert
from netsel_ns3.scenario.reward import Reward
from netsel_ns3.scenario.traffic import Traffic
from netsel_ns3.scenario.workload import Workload

try:
    import gymnasium
    from gymnasium import spaces
except ImportError as error:
    raise ImportError("netsel.gym needs Gymnasium: install netsel with its `gym` extra") from error

Observation = dict[str, Any]
SIGNAL_RANGE_DB = (-100.0, 200.0)
# The fields of a flow that are observed as numbers. What is unknown is at the low end.
_RANGES = {
    "signal_db": SIGNAL_RANGE_DB,
    "sinr_db": SIGNAL_RANGE_DB,
    "load": (-1.0, 1.0),
    "position_m": (-1e7, 1e7),
    "speed_mps": (-1.0, 1e4),
}
MAX_SYNTHETIC_OUTCOMES = 10_000_000


class _Run(Protocol):
    """One episode, as `Simulators` steps through it."""

    def next_flow(self) -> Flow | None: ...

    def answer(self, network: int) -> None: ...

    def take_outcomes(self) -> list[tuple[Flow, int, Outcome]]: ...

    def close(self) -> None: ...


class _SelectionEnv(gymnasium.Env[Observation, Any]):
    """A step sends one flow over a network. Its reward is that of the flows that then ended."""

    def __init__(self, problem: Problem, n_users: int, fallback: bool, render_mode: None) -> None:
        if render_mode is not None:
            raise InputError(
                f"nothing is rendered, so render_mode must be None, not {render_mode!r}"
            )
        self.problem = problem
        n_networks = len(problem.networks)
        self.action_space = spaces.Discrete(n_networks)
        sizes = dict.fromkeys(_RANGES, n_networks) | {"position_m": 2, "speed_mps": 1}
        boxes: dict[str, Any] = {
            name: spaces.Box(*_RANGES[name], (size,), np.float32) for name, size in sizes.items()
        }
        ends = np.cumsum(list(sizes.values())).tolist()
        self._parts = {x: slice(end - sizes[x], end) for x, end in zip(sizes, ends, strict=True)}
        self._low = np.concatenate([box.low for box in boxes.values()])
        self._high = np.concatenate([box.high for box in boxes.values()])
        self._unknown = self._low.copy()
        self._unknown[self._parts["position_m"]] = 0.0
        self._previous: dict[int, int] = {}
        self.observation_space = spaces.Dict(
            traffic_type=spaces.Discrete(len(problem.traffic_types)),
            user=spaces.Discrete(n_users),
            previous_network=spaces.Discrete(n_networks + 1),
            **boxes,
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
        self._previous = {}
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
        self._previous[flow.user] = network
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
        reward = float(sum(outcome.reward for _, _, outcome in finished))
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

    def _sense(self, flow: Flow) -> np.ndarray:
        """The fields of `_RANGES`, end to end."""
        assert flow.signal_db and flow.sinr_db and flow.load and flow.position_m
        values = (*flow.signal_db, *flow.sinr_db, *flow.load, *flow.position_m, flow.speed_mps)
        sensed = np.array(values, np.float32)
        np.copyto(sensed, self._unknown, where=np.isnan(sensed))
        return sensed.clip(self._low, self._high)

    def _observe(self, flow: Flow) -> Observation:
        sensed, none = self._sense(flow), len(self.problem.networks)
        return {
            "traffic_type": np.int64(self.problem.traffic_types.index(flow.traffic_type)),
            "user": np.int64(flow.user),
            "previous_network": np.int64(self._previous.get(flow.user, none)),
            **{name: sensed[part] for name, part in self._parts.items()},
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
        traffic_types: Sequence[str | Traffic] | None = None,
        world_seed: int = 0,
        render_mode: None = None,
        reward: Reward | str = "mos",
    ) -> None:
        problem = default_problem(n_networks)
        most_flows = MAX_SYNTHETIC_OUTCOMES // n_networks
        if not (isinstance(flows, int) and 1 <= flows <= most_flows):
            raise InputError(f"flows must be a whole number from 1 to {most_flows}, not {flows!r}")
        if not (isinstance(epochs, int) and 1 <= epochs <= flows):
            raise InputError(f"epochs must be a whole number from 1 to flows, not {epochs!r}")
        types = TRAFFIC_TYPES if traffic_types is None else traffic_types
        workload = convert({"flows": 1, "traffic_types": types, "reward": reward}, Workload)
        problem = workload_problem(workload, problem.networks, flows, epochs - 1)
        self._shares = [entry.share for entry in workload.mix.values()]
        super().__init__(problem, n_users=1, fallback=False, render_mode=render_mode)
        self._models = paper_models(n_networks, epochs, world_seed)
        self._epoch = np.arange(flows) * epochs // flows

    def _start(self, seed: int) -> _Run:
        table = draw_table(self._models, self.problem, self._epoch, seed, self._shares)
        return _TableRun(table, self.problem)

    def _sense(self, flow: Flow) -> np.ndarray:
        return self._unknown.copy()


class _TableRun:
    def __init__(self, table: OutcomeTable, problem: Problem) -> None:
        self._outcome_at = outcome_reader(table)
        self._flows: Iterator[Flow] = flows_of(table, problem)
        self._flow: Flow | None = None
        self._previous = NO_NETWORK
        self._outcomes: list[tuple[Flow, int, Outcome]] = []

    def next_flow(self) -> Flow | None:
        self._flow = next(self._flows, None)
        return self._flow

    def answer(self, network: int) -> None:
        assert self._flow is not None
        outcome = self._outcome_at(self._flow.id, network, is_switch(self._previous, network))
        self._previous = network
        self._outcomes.append((self._flow, network, outcome))

    def take_outcomes(self) -> list[tuple[Flow, int, Outcome]]:
        outcomes, self._outcomes = self._outcomes, []
        return outcomes

    def close(self) -> None:
        pass


gymnasium.register("netsel/Packets-v0", "netsel.gym:PacketsEnv")
gymnasium.register("netsel/Synthetic-v0", "netsel.gym:SyntheticEnv")
