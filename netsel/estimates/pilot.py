"""A pilot: a few simulated seconds of each scene of a scenario, and the flows to time in them."""

import itertools
import math
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np

from netsel.estimates.scenes import Scene, scenes_of
from netsel.simulate.spec import RunSpec
from netsel_bridge.errors import NetselError
from netsel_bridge.traffic_types import TrafficType
from netsel_ns3.process.jobs import PilotCosts, PilotJob, Probe, costs_path
from netsel_ns3.process.launcher import borrow_host, return_host
from netsel_ns3.scenario.networks.base import radio_domains
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.world import World

_IDLE_SHARE = 0.005  # Of the job's simulated time.
_PROBED_SHARE = 0.03  # Of the job's flows.
_IDLE_RANGE_S = (0.4, 3.0)
_MOST_PROBES = 32  # On one network, for all types together.
_UNEVEN_SOURCES = {"pages": 3}  # Pages differ so much in size that it takes more of them.
_LIGHT_MBPS, _LIGHT_FRAMES_HZ = 0.1, 100
_USUAL_TRANSFER_S = 2.0
_POLL_S = 0.01


@dataclass
class Sample:
    """One simulator process of a pilot."""

    domain: list[int]
    scene: Scene
    idle_s: float
    probes: list[Probe] = field(default_factory=list)


def probed_type(scenario: Scenario, traffic_type: str) -> str:
    """Light streams all cost little, so one of them stands for the others."""
    light = [name for name, entry in scenario.mix.items() if _is_light(entry.type)]
    return light[0] if traffic_type in light else traffic_type


def _is_light(traffic: TrafficType) -> bool:
    few_bits = traffic.down_mbps + traffic.up_mbps < _LIGHT_MBPS
    return traffic.is_stream and few_bits and traffic.frames_hz < _LIGHT_FRAMES_HZ


class Pilot:
    """For runs of one scenario. The more there is to simulate, the more it times."""

    def __init__(self, runs: Sequence[RunSpec]) -> None:
        self._spec = runs[0]
        scenario = runs[0].scenario
        self.world = World(scenario)
        self._seeds = itertools.count(runs[0].seed % 2**32)
        self._job_s = len(runs) * scenario.end_s
        crossings = sum(1 / len(scenario.networks) if x.policy else 1 for x in runs)
        crossings += sum(x.oracle_share for x in runs)
        self._flows_per_network = crossings * scenario.flows * len(scenario.users)
        self._domains = [list(self._samples(x)) for x in radio_domains(scenario.networks)]

    @property
    def share(self) -> float:
        """Roughly how much it adds to the job: in simulated time or in downloads."""
        scenario, samples = self.world.scenario, [x for own in self._domains for x in own]
        probes = [probe for sample in samples for probe in sample.probes]
        simulated_s = sum(x.scene.scenario.attach_end_s + x.idle_s for x in samples)
        simulated_s += sum(x.traffic.lead_in_s + x.duration_s for x in probes)
        downloads = sum(len(x.users) for x in probes if x.traffic.is_download)
        flows = self._flows_per_network * len(scenario.networks)
        return max(simulated_s / len(self._domains) / self._job_s, downloads / flows)

    def run(self) -> list[tuple[Sample, PilotCosts]]:
        return self._run(self._domains)

    def glance_cpu_s(self) -> float:
        """The job's cost if it were always at its busiest and had no flows. This is quicker."""
        busiest = (max(own, key=lambda x: x.scene.busyness) for own in self._domains)
        measured = self._run([[replace(sample, probes=[])] for sample in busiest])
        return self._job_s * sum(costs.load_cpu_per_s for _, costs in measured)

    def _run(self, domains: list[list[Sample]]) -> list[tuple[Sample, PilotCosts]]:
        """It has a process for each domain at a time, as a run has."""
        measured = []
        with ExitStack() as stack:
            host = borrow_host()
            stack.callback(return_host, host)
            folder = host.new_run_folder()
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            stack.callback(host.stop)
            for turn, row in enumerate(itertools.zip_longest(*domains)):
                samples = list(filter(None, row))
                jobs = [self._job(x, folder / f"{turn}-{x.domain[0]}") for x in samples]
                host.start(jobs)
                for sample, job in zip(samples, jobs, strict=True):
                    while not (path := costs_path(Path(job.folder))).exists():
                        host.check(_POLL_S)
                    costs = msgspec.msgpack.decode(path.read_bytes(), type=PilotCosts | str)
                    if isinstance(costs, str):
                        raise NetselError(costs)
                    measured.append((sample, costs))
        return measured

    def _job(self, sample: Sample, folder: Path) -> PilotJob:
        folder.mkdir()
        return PilotJob(
            sample.scene.scenario,
            built=tuple(sample.domain),
            offered=tuple(sample.domain),
            seed=next(self._seeds),  # Or every network would get the same few flows.
            endpoint="",
            folder=str(folder),
            oracle_share=self._spec.oracle_share,
            captures=self._spec.captures,
            idle_s=sample.idle_s,
            probes=tuple(sample.probes),
        )

    def _samples(self, domain: list[int]) -> Iterator[Sample]:
        scenario, scenes = self.world.scenario, scenes_of(self.world, domain)
        idle_s = float(np.clip(_IDLE_SHARE * self._job_s / len(scenes), *_IDLE_RANGE_S))
        samples = [Sample(domain, scene, idle_s) for scene in scenes]
        shares: dict[str, float] = defaultdict(float)
        for name, entry in scenario.mix.items():
            shares[probed_type(scenario, name)] += entry.share
        # Downloads come last, as they can leave full queues behind.
        for traffic in sorted((scenario.mix[x].type for x in shares), key=lambda x: x.is_download):
            flows = self._flows_per_network * shares[traffic.name]
            wanted = min(_PROBED_SHARE * flows, _MOST_PROBES / len(shares))
            repeats = math.ceil(wanted * _UNEVEN_SOURCES.get(traffic.source, 1))
            duration_s = traffic.mean_duration_s
            if traffic.is_stream:  # Its cost is in proportion to its length.
                traffic = msgspec.structs.replace(traffic, lead_in_s=0.0)
                duration_s = min(duration_s, idle_s)
            for network in domain:
                reached = [x for x in samples if x.scene.users_in_reach[network]]
                for repeat in range(repeats if reached else 0):
                    sample = reached[repeat % len(reached)]
                    at_once = self._at_once(traffic)
                    users = np.resize(
                        np.roll(sample.scene.users_in_reach[network], repeat), at_once
                    )
                    sample.probes.append(Probe(network, traffic, duration_s, tuple(users.tolist())))
        yield from samples

    def _at_once(self, traffic: TrafficType) -> int:
        """How many flows of its sort share a network with a typical flow, itself included."""
        scenario = self.world.scenario
        starts_hz = (len(scenario.users) - 1) / scenario.mean_lifetime_s
        if scenario.arrival_rate_hz:
            starts_hz = len(scenario.users) * scenario.arrival_rate_hz
        alike = (x for x in scenario.mix.values() if x.type.is_download == traffic.is_download)
        others = starts_hz * sum(x.share * _busy_s(x.type) for x in alike)
        networks = len(scenario.networks) if self._spec.policy else 1
        return 1 + round(others / networks)


def _busy_s(traffic: TrafficType) -> float:
    """Most transfers end long before their time is up."""
    length_s = traffic.lead_in_s + traffic.mean_duration_s
    return min(length_s, _USUAL_TRANSFER_S) if traffic.is_transfer else length_s
