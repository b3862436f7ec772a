"""Times a few seconds of a radio domain, from which the cost of a whole job is estimated."""

import itertools
import resource
import time
from pathlib import Path

import msgspec

from netsel_bridge.errors import NetselError
from netsel_bridge.traffic_types import BUILT_IN
from netsel_ns3.process.jobs import PilotCosts, PilotJob, Probe, ProbeCost, costs_path
from netsel_ns3.scenario.record import microseconds
from netsel_ns3.sim.domain import build_domain
from netsel_ns3.sim.oracle import Counterfactual
from netsel_ns3.sim.sources import new_source
from netsel_ns3.sim.terminal import run_until, run_until_settled, take_report

_SETTLE_US = 300_000  # For queues to fill, and for the first use of all code, which is slow.
_WATCH_US = 1_000_000  # A run watches for longer whether its load may pause.
_BRIEF_US = 10_000


def run_pilot(job: PilotJob) -> None:
    """Leave the costs in the job's folder, or the words in which the scenario is refused."""
    outcome: PilotCosts | str
    try:
        outcome = _measure(job)
    except NetselError as error:
        outcome = str(error)
    unfinished = Path(job.folder, "costs.part")
    unfinished.write_bytes(msgspec.msgpack.encode(outcome))
    unfinished.rename(costs_path(Path(job.folder)))


def _measure(job: PilotJob) -> PilotCosts:
    pilot = _Pilot(job)
    start_cpu_s = time.process_time()
    pilot.settle()
    load_cpu_per_s = pilot.advance(microseconds(job.idle_s)) / job.idle_s
    fork_cpu_s = pilot.fork_cpu_s() if job.oracle_share else 0.0
    probes = [x for probe in job.probes if (x := pilot.send(probe, load_cpu_per_s))]
    total_cpu_s = time.process_time() + fork_cpu_s
    return PilotCosts(start_cpu_s, load_cpu_per_s, fork_cpu_s, probes, total_cpu_s)


class _Pilot:
    def __init__(self, job: PilotJob) -> None:
        self._job = job
        self._topology, self.attachments = build_domain(job)
        self._now_us = microseconds(job.scenario.attach_end_s)
        self._ids = itertools.count()

    def advance(self, by_us: int) -> float:
        """Simulate, and return the CPU time that it took."""
        before_s = time.process_time()
        self._now_us += by_us
        run_until(self._now_us)
        return time.process_time() - before_s

    def settle(self) -> None:
        for probe in self._job.probes[:1]:
            self.send(Probe(probe.network, BUILT_IN["instant-messaging"], 0.01, probe.users[:1]), 0)
        self.advance(_SETTLE_US)
        for pauser in self._topology.pausers:
            if pauser.IsWatching():
                self.advance(_WATCH_US)
                pauser.Decide()

    def fork_cpu_s(self) -> float:
        """A copy with next to no flow. It and its parent each copy the pages that they write to."""
        sending = new_source(BUILT_IN["instant-messaging"]), _BRIEF_US, _BRIEF_US
        times_us = self._now_us, self._now_us + 2 * _BRIEF_US
        Counterfactual(self.attachments[0], next(self._ids), 0, sending, *times_us).wait()
        return 2 * sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def send(self, probe: Probe, load_cpu_per_s: float) -> ProbeCost | None:
        network = self._job.offered.index(probe.network)
        users = [user for user in probe.users if self.attachments[user].IsConnected(network)]
        flows = [(self.attachments[user], next(self._ids)) for user in users]
        if not flows:
            return None
        scenario, start_us = self._job.scenario, self._now_us
        entry = scenario.mix.get(probe.traffic.name)
        source = new_source(probe.traffic, entry.frames if entry else ())
        times_us = microseconds(probe.duration_s), microseconds(scenario.drain_s)
        before_s = time.process_time()
        for attachment, flow in flows:
            attachment.StartFlow(flow, network, source, *times_us)
        finish_us = start_us + source.leadInUs + sum(times_us)
        self._now_us = run_until_settled(flows, start_us, finish_us)
        load_cpu_s = load_cpu_per_s * (self._now_us - start_us) / 1e6
        cpu_s = (time.process_time() - before_s - load_cpu_s) / len(flows)
        report = take_report(flows[0][0], flows[0][1], probe.network, 0)
        return ProbeCost(probe, cpu_s, (self._now_us - start_us) / 1e6, report)
