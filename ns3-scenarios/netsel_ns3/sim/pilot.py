"""Times a few seconds of a radio domain, from which the cost of a whole job is estimated."""

import itertools
import resource
import time
from pathlib import Path

import msgspec

from netsel_bridge.errors import NetselError
from netsel_bridge.traffic_types import types_sending
from netsel_ns3.process.jobs import PilotCosts, PilotJob, Probe, ProbeCost, costs_path
from netsel_ns3.scenario.workload import microseconds
from netsel_ns3.sim.domain import build_domain
from netsel_ns3.sim.oracle import Counterfactual
from netsel_ns3.sim.terminal import run_until, take_report

_SETTLE_US = 300_000  # For queues to fill, and for the first use of all code, which is slow.
_WATCH_US = 1_000_000  # A run watches for longer whether its load may pause.
_STEP_US = 50_000
_QUIET_STEPS = 3  # A download with nothing in flight for this long has ended.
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
    sent = [x for probe in job.probes if (x := pilot.send(probe, load_cpu_per_s))]
    probes = [
        ProbeCost(probe, cpu_s, take_report(pilot.attachments[user], flow, probe.network, 0))
        for probe, cpu_s, user, flow in sent
    ]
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
            self.send(Probe(probe.network, "instant-messaging", 0.01, probe.users[:1]), 0)
        self.advance(_SETTLE_US)
        for pauser in self._topology.pausers:
            if pauser.IsWatching():
                self.advance(_WATCH_US)
                pauser.Decide()

    def fork_cpu_s(self) -> float:
        """A copy with next to no flow. It and its parent each copy the pages that they write to."""
        flow = next(self._ids), 0, "location", self._now_us, _BRIEF_US, _BRIEF_US
        Counterfactual(self.attachments[0], *flow).wait()
        return 2 * sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def send(self, probe: Probe, load_cpu_per_s: float) -> tuple[Probe, float, int, int] | None:
        """The probe, the CPU time that each of its flows added, and the first's user and id."""
        network = self._job.offered.index(probe.network)
        users = [user for user in probe.users if self.attachments[user].IsConnected(network)]
        flows = [(self.attachments[user], next(self._ids)) for user in users]
        if not flows:
            return None
        times_us = microseconds(probe.duration_s), microseconds(self._job.scenario.drain_s)
        may_end_early = probe.traffic_type in types_sending("download")
        before_s, start_us, quiet_steps = time.process_time(), self._now_us, 0
        for attachment, flow in flows:
            attachment.StartFlow(flow, network, probe.traffic_type, *times_us)
        while self._now_us < start_us + sum(times_us):
            self.advance(_STEP_US)
            in_flight = any(attachment.IsInFlight(flow) for attachment, flow in flows)
            quiet_steps = 0 if in_flight else quiet_steps + 1
            has_stopped = self._now_us >= start_us + times_us[0]
            if (has_stopped and quiet_steps) or (may_end_early and quiet_steps >= _QUIET_STEPS):
                break
        load_cpu_s = load_cpu_per_s * (self._now_us - start_us) / 1e6
        cpu_s = (time.process_time() - before_s - load_cpu_s) / len(flows)
        return probe, cpu_s, users[0], flows[0][1]
