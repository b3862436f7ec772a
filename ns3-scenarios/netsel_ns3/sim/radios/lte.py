"""Builds LTE cells. All those of one process share a helper and an EPC, as ns-3 requires."""

from typing import Any

from netsel_ns3.scenario.networks.lte import SCHEDULERS, Lte
from netsel_ns3.scenario.world import World
from netsel_ns3.sim.bindings import load_module, ns, plugin
from netsel_ns3.sim.defaults import set_from_fields
from netsel_ns3.sim.medium import Medium
from netsel_ns3.sim.nodes import assign_address
from netsel_ns3.sim.radios.base import Radio
from netsel_ns3.sim.site import Site

load_module("lte", "lte-helper", "point-to-point-epc-helper")
load_module("spectrum", "spectrum-channel")

_UPLINK_EARFCN_OFFSET = 18_000
_EPC_LINK_MBPS = 9000  # Less its tunnels' headers.
_SRS_PERIODS_MS = (40, 80, 160, 320)


class LteRadio(Radio):
    address_prefix = "7.1"  # The EPC routes only addresses under 7 to terminals.
    cell_needs_internet_stack = False  # The EPC installs it.

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._helper = ns.CreateObject[ns.LteHelper]()
        self._epc = ns.CreateObject[ns.PointToPointEpcHelper]()
        self._helper.SetEpcHelper(self._epc)
        self._medium: Medium | None = None

    def build(self, sites: list[Site[Lte]]) -> Medium:
        for site in sites:
            self._build_cell(site)
        self._medium = self._medium or self._new_medium(sites[0])
        for site in sites:
            # The two directions lie many coherence bandwidths apart.
            self._medium.add_links(site, sites, directions_fade_apart=True)
        return self._medium

    def finish_attach(self, site: Site[Lte]) -> bool:
        """Also prepare the bearers, which exist only now."""
        buffer_bytes = round(site.network.rlc_buffer_kb * 1000)
        if not all(plugin.PrepareBearer(site.cell_device, x, buffer_bytes) for x in site.devices):
            return False
        if self.scenario.takes_short_cuts:
            plugin.ShortlistTerminals(site.cell_device)
            for device in site.devices[len(self.world.tracks) :]:
                plugin.MakeLean(site.cell_device, device)
        return True

    def new_sensors(self, site: Site[Lte]) -> list[Any]:
        sensors = [plugin.LteSensor(device) for device in self.user_devices(site)]
        for sensor in sensors:
            sensor.AddCell(site.cell_device)
        return sensors

    def watch_losses(self, site: Site[Lte], trace: Any) -> None:
        for device in self.user_devices(site):
            plugin.WatchLteLosses(trace, site.cell_device, device)

    def new_bare_path(self, site: Site[Lte]) -> Any:
        # Only a backhaul this fast can fill the EPC's queues, which lie above its devices.
        if site.network.backhaul.down_mbps > _EPC_LINK_MBPS:
            return None
        return plugin.LteBarePath(*site.backhaul, site.cell_device, self._epc.GetSgwNode())

    def _build_cell(self, site: Site[Lte]) -> None:
        helper = self._helper
        set_from_fields(self.scenario, _defaults(site.network, len(site.terminals)))
        helper.SetSchedulerType(SCHEDULERS[site.network.scheduler])
        cell_devices = helper.InstallEnbDevice(ns.NodeContainer(site.cell))
        helper.AssignStreams(cell_devices, site.stream("radio", 0))
        site.cell_device, site.gateway = cell_devices.Get(0), self._epc.GetPgwNode()
        plugin.ShapeGrants(site.cell_device)
        for index, terminal in enumerate(site.terminals):
            devices = helper.InstallUeDevice(ns.NodeContainer(terminal))
            helper.AssignStreams(devices, site.stream("radio", index + 1))
            site.devices.append(devices.Get(0))
            assign_address(site.devices[-1], site.radio_address(index))
            helper.Attach(devices, site.cell_device)

    def _new_medium(self, first: Site[Lte]) -> Medium:
        """The helper has one channel each way, for all carriers."""
        helper = self._helper
        channels = helper.GetDownlinkSpectrumChannel(), helper.GetUplinkSpectrumChannel()
        medium = Medium(self.world, first.network, *channels)
        for channel in channels:
            plugin.FilterForeignCells(channel, self.scenario.attach_end_s)
        return medium


def _defaults(cell: Lte, terminals: int) -> dict[str, object]:
    earfcn, blocks = cell.downlink_earfcn(), cell.resource_blocks
    # A failed random access holds a sounding slot for a while, so leave spare ones.
    srs_period_ms = next((x for x in _SRS_PERIODS_MS if x >= 2 * terminals), _SRS_PERIODS_MS[-1])
    return {
        "ns3::LteEnbNetDevice::DlEarfcn": earfcn,
        "ns3::LteEnbNetDevice::UlEarfcn": earfcn + _UPLINK_EARFCN_OFFSET,
        "ns3::LteEnbNetDevice::DlBandwidth": blocks,
        "ns3::LteEnbNetDevice::UlBandwidth": blocks,
        "ns3::LteUeNetDevice::DlEarfcn": earfcn,
        "ns3::LteEnbPhy::TxPower": cell.power_dbm,
        "ns3::LteUePhy::TxPower": cell.terminal_power_dbm,
        "ns3::LteUePowerControl::Pcmax": cell.terminal_power_dbm,
        "ns3::LteUePhy::DownlinkCqiPeriodicity": f"{cell.cqi_period_ms}ms",
        "ns3::LteEnbRrc::SrsPeriodicity": srs_period_ms,
        "ns3::LteEnbRrc::EpsBearerToRlcMapping": f"Rlc{cell.rlc_mode.title()}Always",
        f"ns3::LteRlc{cell.rlc_mode.title()}::MaxTxBufferSize": round(cell.rlc_buffer_kb * 1000),
    }
