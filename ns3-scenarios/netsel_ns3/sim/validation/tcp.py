"""Downloads over a bare backhaul, with what Linux gets on the same links."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from netsel_ns3.scenario.access import Access
from netsel_ns3.scenario.networks import Wifi
from netsel_ns3.scenario.networks.parts import Backhaul
from netsel_ns3.scenario.routes import Still
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.traffic import Traffic
from netsel_ns3.sim.backhaul import build_backhaul
from netsel_ns3.sim.defaults import start_world
from netsel_ns3.sim.nodes import new_node
from netsel_ns3.sim.site import Site
from netsel_ns3.sim.sources import new_source
from netsel_ns3.sim.terminal import new_attachment, run_until

_DOWNLOAD_US = 100_000_000  # Ample for the slowest.
_DRAIN_US = 1_000_000


@dataclass(frozen=True)
class LinuxDownload:
    link: Backhaul
    size_bytes: int
    linux_mbps: float
    runs: int = 1  # Without random loss, every run is the same.

    @property
    def label(self) -> str:
        return (
            f"TCP {self.size_bytes / 1e6:g} MB, {self.link.down_mbps:g} Mbit/s, "
            f"{self.link.delay_ms:g} ms, {self.link.loss_rate:.1%} loss, Mbit/s"
        )

    @property
    def tolerance(self) -> float:
        return 0.25 if self.link.loss_rate else 0.10


_LOSSY = {"down_mbps": 14, "up_mbps": 4, "queue_ms": 100, "loss_rate": 0.008}
_FAR = Backhaul(down_mbps=12, up_mbps=4, delay_ms=40, queue_ms=100)
# Means of Linux 6.18's Cubic over an emulated drop-tail link, from the SYN to the last byte.
LINUX_DOWNLOADS = (
    LinuxDownload(Backhaul(delay_ms=6, **_LOSSY), 10_000_000, 9.1, runs=10),
    LinuxDownload(Backhaul(delay_ms=40, **_LOSSY), 3_000_000, 3.1, runs=80),
    LinuxDownload(_FAR, 2_000_000, 9.3),
    LinuxDownload(_FAR, 625_000, 6.1),
    LinuxDownload(Backhaul(down_mbps=4, up_mbps=1, delay_ms=10, queue_ms=250), 2_000_000, 3.8),
)


def attach_to_wire(link: Backhaul, seed: int = 1, attributes: Mapping[str, Any] = {}) -> Any:
    """Attach a terminal that sits where the backhaul ends, with no radio in between."""
    network = Wifi(name="wire", backhaul=link)
    scenario = Scenario(
        name="wire",
        networks=(network,),
        users=(Still(position_m=(1, 0)),),
        attributes=dict(attributes),
    )
    start_world(scenario, seed)
    server, terminal = new_node(), new_node()
    site = Site(0, network, "21.0", cell=None, terminals=[], gateway=terminal)
    build_backhaul(scenario, site, server)
    return new_attachment(terminal, server, [Access(network.name, site.gateway_address)])


def mean_goodput_mbps(download: LinuxDownload, seed: int = 1) -> float:
    attachment = attach_to_wire(download.link, seed)
    file = Traffic(name="file-sharing", download_mb=download.size_bytes / 1e6)
    for run in range(download.runs):
        attachment.StartFlow(run, 0, new_source(file.filled()), _DOWNLOAD_US, _DRAIN_US)
        run_until((run + 1) * (_DOWNLOAD_US + _DRAIN_US))
    return fmean(attachment.TakeResult(run).throughputMbps for run in range(download.runs))
