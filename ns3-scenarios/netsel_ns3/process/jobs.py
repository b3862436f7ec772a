"""What a run asks of one simulator process, and where that process leaves its files."""

from pathlib import Path

import msgspec
import numpy as np

from netsel_ns3.scenario.scenario import Scenario


class DomainJob(msgspec.Struct, frozen=True):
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


def no_room_for_captures(folder: Path) -> str:
    return (
        f"the temporary folder is full ({folder}), and traces wait there until the run ends; "
        "free some space, or set TMPDIR to a larger folder"
    )


def log_path(folder: Path) -> Path:
    return folder / "ns-3.log"


def packets_path(folder: Path, user: int) -> Path:
    return folder / f"packets-{user}.csv"


def pcap_path(folder: Path, user: int, network: int) -> Path:
    return folder / f"user{user}-network{network}.pcap"
