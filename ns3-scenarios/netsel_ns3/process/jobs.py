"""What a run asks of one simulator process, and where that process leaves its files."""

from pathlib import Path

import msgspec
import numpy as np

from netsel_bridge.messages import Report
from netsel_bridge.traffic_types import TrafficType
from netsel_ns3.scenario.scenario import Scenario


class DomainJob(msgspec.Struct, frozen=True, tag=True):
    scenario: Scenario
    built: tuple[int, ...]  # The networks to simulate.
    offered: tuple[int, ...]  # Those of them that may carry the users' flows.
    seed: int
    endpoint: str
    folder: str  # Its own, for the log and the captures.
    oracle_share: float = 0.0
    captures: tuple[str, ...] = ()  # What `--trace` asks for.

    @property
    def network_names(self) -> str:
        return ", ".join(self.scenario.networks[index].name for index in self.built)

    def oracle_flows(self) -> np.ndarray:
        """For each flow, whether it is tried on the networks not chosen."""
        flows = self.scenario.flows * len(self.scenario.users)
        return np.random.default_rng([self.seed, *b"oracle"]).random(flows) < self.oracle_share


class Probe(msgspec.Struct, frozen=True):
    """A flow of a pilot. Each of `users` sends one at the same time."""

    network: int  # In the scenario.
    traffic: TrafficType
    duration_s: float
    users: tuple[int, ...]


class PilotJob(DomainJob, frozen=True, kw_only=True):
    """Times the load alone for `idle_s`, then each probe. It leaves `PilotCosts` in its folder."""

    idle_s: float
    probes: tuple[Probe, ...]


class ProbeCost(msgspec.Struct, frozen=True):
    probe: Probe
    cpu_s: float  # Of one flow, beyond that of the load meanwhile.
    settled_s: float  # The simulated time until its result was final.
    report: Report


class PilotCosts(msgspec.Struct, frozen=True):
    start_cpu_s: float  # To build the networks and attach their terminals.
    load_cpu_per_s: float  # For each simulated second.
    fork_cpu_s: float  # For each copy that the oracle makes.
    probes: list[ProbeCost]  # Those whose network was connected.
    total_cpu_s: float  # Of the pilot itself.


def no_room_for_captures(folder: Path) -> str:
    return (
        f"the temporary folder is full ({folder}), and traces wait there until the run ends; "
        "free some space, or set TMPDIR to a larger folder"
    )


def log_path(folder: Path) -> Path:
    return folder / "ns-3.log"


def costs_path(folder: Path) -> Path:
    return folder / "costs.msgpack"


def packets_path(folder: Path) -> Path:
    return folder / "packets.csv"


def radio_path(folder: Path) -> Path:
    return folder / "radio.csv"


def pcap_path(folder: Path, user: int, network: int) -> Path:
    return folder / f"user{user}-network{network}.pcap"
