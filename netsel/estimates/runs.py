"""Scales what a pilot measured up to whole runs."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np

from netsel.estimates.machine import fixed_cpu_s
from netsel.estimates.pilot import Pilot, probed_type
from netsel.estimates.policies import Timing, time_policies
from netsel.scenarios.problem import problem_of
from netsel.simulate.spec import RunSpec
from netsel_agent.outcome_table import OutcomeTable
from netsel_agent.registry import PolicySpec
from netsel_analysis.ladder.drawing import outcome_table
from netsel_analysis.ladder.recordings import OUTCOMES, Contexts
from netsel_bridge.messages import Report
from netsel_bridge.reward_terms import PLAIN_MOS
from netsel_bridge.traffic_types import BUILT_IN
from netsel_ns3.process.jobs import Probe, ProbeCost

_MOST_FLOWS = 2048
_MOST_POLICIES = 24
_NO_PROBE = ProbeCost(
    Probe(0, BUILT_IN["location"], 1, ()), 0, 0, Report(0, 0, 0, 0, 0, None, None, 1)
)


class RunCosts:
    """The CPU time of runs of the scenario that `pilot` is for. Making this runs the pilot."""

    def __init__(self, pilot: Pilot) -> None:
        self._world, self._scenario = pilot.world, pilot.world.scenario
        self._problem = problem_of(self._scenario)
        if self._problem.reward.function:  # It may read columns that a pilot lacks.
            self._problem = msgspec.structs.replace(self._problem, reward=PLAIN_MOS)
        measured = pilot.run()
        self.pilot_cpu_s = sum(costs.total_cpu_s for _, costs in measured)
        # By network, those of its whole domain.
        self._start_s, self._load_per_s, self._fork_s = np.zeros((3, len(self._problem.networks)))
        self._domain_sizes = np.ones(len(self._problem.networks))
        # By probed type and network, each probe's weight and cost.
        self._probes: dict[tuple[str, int], list[tuple[float, ProbeCost]]] = defaultdict(list)
        for sample, costs in measured:
            share = sample.scene.share
            self._domain_sizes[sample.domain] = len(sample.domain)
            self._start_s[sample.domain] += share * costs.start_cpu_s
            self._load_per_s[sample.domain] += share * costs.load_cpu_per_s
            self._fork_s[sample.domain] += share * costs.fork_cpu_s
            keys = [(x.probe.traffic.name, x.probe.network) for x in costs.probes]
            for key, cost in zip(keys, costs.probes, strict=True):
                self._probes[key].append((share / keys.count(key), cost))

    def total_cpu_s(self, runs: Sequence[RunSpec]) -> float:
        """A shipped policy plays the pilot's outcomes, which shows where it will send the flows.

        A user's does not: it might keep what it learnt from them, in a file or on a server.
        """
        table, flow_cpu_s, settled_s = self._flows(runs[0].seed)
        policies: dict[str, PolicySpec] = {x.policy.label: x.policy for x in runs if x.policy}
        labels = list(policies)[:_MOST_POLICIES]
        shipped = [label for label in labels if policies[label].source is None]
        cases = [(policies[label], self._problem, table) for label in shipped]
        timings = dict.fromkeys(labels, Timing())
        timings.update(zip(shipped, time_policies(cases, flow_by_flow=True), strict=True))
        scenario, total_s = self._scenario, 0.0
        agents = 1 if scenario.shared_agent else len(scenario.users)
        known: dict[tuple[str, float] | None, float] = {}
        for position, run in enumerate(runs):
            key = (run.policy.label, run.oracle_share) if run.policy else None
            if key not in known:
                if key is None:
                    known[key] = self._recording_s(table.available, flow_cpu_s)
                else:
                    timing = timings.get(key[0]) or timings[labels[position % len(labels)]]
                    known[key] = agents * timing.cpu_s(self._problem.horizon)
                    copy_s = key[1] * (self._fork_s + self._load_per_s * settled_s + flow_cpu_s)
                    known[key] += self._run_s(table.available, flow_cpu_s, timing.choices, copy_s)
            total_s += known[key] + fixed_cpu_s("store a run")
        return total_s

    def _recording_s(self, available: np.ndarray, flow_cpu_s: np.ndarray) -> float:
        """Each network has a process of its own, which simulates its whole domain."""
        return float(self._process_s().sum() + self._all_flows_s(available * flow_cpu_s))

    def _run_s(
        self, available: np.ndarray, flow_cpu_s: np.ndarray, choices: list[int], copy_s: np.ndarray
    ) -> float:
        """`copy_s` is what the oracle spends on each network that is not chosen."""
        taken = available / available.sum(axis=1, keepdims=True).clip(min=1)
        taken[: len(choices)] = np.equal.outer(choices, np.arange(available.shape[1]))
        flows_s = self._all_flows_s(taken * flow_cpu_s + (available - taken) * copy_s)
        return float((self._process_s() / self._domain_sizes).sum() + flows_s)

    def _process_s(self) -> np.ndarray:
        """By network, what its domain's process costs without the users' flows."""
        scenario = self._scenario
        asking_s = scenario.flows * len(scenario.users) * fixed_cpu_s("ask about a flow")
        return (
            self._start_s + self._load_per_s * (scenario.end_s - scenario.attach_end_s) + asking_s
        )

    def _all_flows_s(self, sampled_s: np.ndarray) -> float:
        return self._scenario.flows * len(self._scenario.users) * sampled_s.sum(axis=1).mean()

    def _flows(self, seed: int) -> tuple[OutcomeTable, np.ndarray, np.ndarray]:
        """Flows from all over the run: what a probe like each got, its CPU time and its length."""
        scenario, networks = self._scenario, range(len(self._problem.networks))
        schedule = scenario.schedule(len(scenario.users), seed)
        rng = np.random.default_rng(0)
        rows = np.sort(rng.permutation(len(schedule.user))[:_MOST_FLOWS])
        user, time_s = schedule.user[rows], schedule.start_us[rows] / 1e6
        types = np.array(
            [self._problem.traffic_types.index(schedule.traffic_type[x]) for x in rows]
        )
        available, signal_db = (
            np.column_stack([sense(network, user, time_s) for network in networks])
            for sense in (self._world.covered, self._world.signal_db)
        )
        times_s, kpis = (np.zeros((*available.shape, size)) for size in (2, len(OUTCOMES)))
        for index, (name, entry) in enumerate(scenario.mix.items()):
            own, length_s = types == index, entry.type.lead_in_s + entry.type.mean_duration_s
            for network in networks:
                weights, costs = zip(*self._like(name, network), strict=True)
                scaled_s = [
                    np.array([x.cpu_s, x.settled_s])
                    * (length_s / (x.probe.traffic.lead_in_s + x.probe.duration_s))
                    for x in costs
                ]
                times_s[own, network] = np.average(scaled_s, weights=weights, axis=0)
                got = np.array([[getattr(x.report, kpi) for kpi in OUTCOMES] for x in costs], float)
                kpis[own, network] = rng.choice(got, own.sum(), p=np.divide(weights, sum(weights)))
        zeros = np.zeros(len(rows), int)
        contexts = Contexts(user, zeros, zeros, types, time_s, available, signal_db)
        outcomes = dict(zip(OUTCOMES, np.moveaxis(kpis, 2, 0), strict=True))
        return outcome_table(contexts, outcomes, self._problem), times_s[..., 0], times_s[..., 1]

    def _like(self, traffic_type: str, network: int) -> list[tuple[float, ProbeCost]]:
        """A network that was in reach in no scene borrows the probes of the others."""
        probed = probed_type(self._scenario, traffic_type)
        anywhere = [x for key, own in self._probes.items() if key[0] == probed for x in own]
        return self._probes.get((probed, network)) or anywhere or [(1, _NO_PROBE)]
