"""Builds 802.11ax cells. Those of one radio domain share a channel object."""

from typing import Any

from netsel_ns3.scenario.networks.wifi import RATE_MANAGERS, Wifi, scan_ms
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.world import World
from netsel_ns3.sim.bindings import load_module, ns, plugin
from netsel_ns3.sim.defaults import set_from_fields, text_value
from netsel_ns3.sim.medium import Medium
from netsel_ns3.sim.nodes import assign_address
from netsel_ns3.sim.radios.base import Radio
from netsel_ns3.sim.site import Site

load_module("spectrum", "multi-model-spectrum-channel")
load_module("wifi", "spectrum-wifi-helper", "yans-wifi-helper")

_NEVER_MISSED_BEACONS = 10_000_000
_ATTACH_POWER_DBM = 20  # So that a faint radio attaches too, and a loud one drowns no other.


class WifiRadio(Radio):
    address_prefix = "21.0"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._meters: list[Any] = []  # The sensors only point to them.

    def build(self, sites: list[Site[Wifi]]) -> Medium:
        any_ofdma = any(site.network.ofdma for site in sites)
        # The quicker Yans model knows neither resource units nor partly overlapping channels.
        spectrum = any_ofdma or len({site.network.channel for site in sites}) > 1
        quick = not spectrum and self.scenario.takes_short_cuts
        if spectrum:
            phy = ns.SpectrumWifiPhyHelper()
            channel = ns.CreateObject[ns.MultiModelSpectrumChannel]()
        else:
            phy, channel = ns.YansWifiPhyHelper(), ns.CreateObject[ns.YansWifiChannel]()
            plugin.SetPhyType(phy, "netsel::QuickWifiPhy" if quick else "netsel::YansPhy")
        medium = Medium(self.world, sites[0].network, channel)
        plugin.SetWifiDelay(channel)
        phy.SetChannel(channel)
        for site in sites:
            # Without a colour, OFDMA frames name a station by a number that every cell gives out.
            colour = site.index + 1 if any_ofdma else 0
            set_from_fields(self.scenario, {"ns3::HeConfiguration::BssColor": colour})
            _build_cell(self.scenario, site, phy, _scans_ms(site, sites))
            for index, device in enumerate((*site.devices, site.cell_device)):
                if any_ofdma:
                    plugin.InstallOfdmaPhy(device)
                if quick:
                    plugin.InstallQuickReceiver(device, index < len(self.scenario.users))
        for site in sites:
            medium.add_links(site, sites, directions_fade_apart=False)
        return medium

    def finish_attach(self, site: Site[Wifi]) -> bool:
        """Also give each radio its own power."""
        plugin.SetWifiPower(site.cell_device, site.network.power_dbm)
        for device in site.devices:
            plugin.SetWifiPower(device, site.network.terminal_power_dbm)
        if self.scenario.takes_short_cuts:
            for device in (site.cell_device, *site.devices):
                plugin.HastenRateSearch(device)
        return all(plugin.IsLinkUp(device) for device in site.devices)

    def new_sensors(self, site: Site[Wifi]) -> list[Any]:
        self._meters.append(plugin.AirtimeMeter(site.cell_device))
        sensors = [plugin.WifiSensor(device) for device in self.user_devices(site)]
        for sensor in sensors:
            sensor.AddCell(self._meters[-1])
        return sensors

    def watch_losses(self, site: Site[Wifi], trace: Any) -> None:
        for device in (site.cell_device, *self.user_devices(site)):
            plugin.WatchWifiLosses(trace, device)

    def new_bare_path(self, site: Site[Wifi]) -> Any:
        return plugin.WifiBarePath(*site.backhaul, site.cell_device)


def _scans_ms(site: Site[Wifi], sites: list[Site[Wifi]]) -> list[int]:
    """Stations take turns across all the cells that they can collide with, users first."""
    turns = sorted((index, x.index) for x in sites for index in range(len(x.terminals)))
    # Four share a turn, which works only if one access point answers them.
    offset_ms = 5 * ([x.index for x in sites].index(site.index) % 4)
    return [scan_ms(turn) + offset_ms for turn, (_, x) in enumerate(turns) if x == site.index]


def _build_cell(scenario: Scenario, site: Site[Wifi], phy: Any, scans_ms: list[int]) -> None:
    cell = site.network
    helper = ns.WifiHelper()
    helper.SetStandard(ns.WIFI_STANDARD_80211ax)
    helper.SetRemoteStationManager(RATE_MANAGERS[cell.rate_control])
    set_from_fields(scenario, _defaults(cell, ssid=f"network-{site.index}"))

    def install(mac: Any, node: Any, terminal: int | None) -> Any:
        devices = helper.Install(phy, mac, ns.NodeContainer(node))
        helper.AssignStreams(devices, site.stream("radio", 0 if terminal is None else terminal + 1))
        plugin.ResetManagementQueue(devices.Get(0))
        assign_address(devices.Get(0), site.radio_address(terminal))
        return devices.Get(0)

    mac = ns.WifiMacHelper()
    mac.SetType("ns3::ApWifiMac")
    if cell.ofdma:
        mac.SetMultiUserScheduler("netsel::OfdmaScheduler")
    site.cell_device, site.gateway = install(mac, site.cell, None), site.cell
    for index, terminal in enumerate(site.terminals):
        set_from_fields(scenario, {"ns3::StaWifiMac::WaitBeaconTimeout": f"{scans_ms[index]}ms"})
        mac = ns.WifiMacHelper()
        if index < len(scenario.users) and not cell.ofdma:
            mac.SetType("ns3::StaWifiMac")
        else:
            # A background terminal stays associated while it sleeps, as in power save. With
            # OFDMA all do: ns-3 aborts when it schedules a station that has left unnoticed.
            mac.SetType("ns3::StaWifiMac", "MaxMissedBeacons", text_value(_NEVER_MISSED_BEACONS))
        site.devices.append(install(mac, terminal, index))
        plugin.PinArp(site.devices[-1], site.cell_device)
        plugin.RejoinIfRefused(site.devices[-1], site.cell_device)


def _defaults(cell: Wifi, ssid: str) -> dict[str, object]:
    band = f"BAND_{cell.band_ghz:g}GHZ".replace(".", "_")
    defaults: dict[str, object] = {
        "ns3::WifiMac::Ssid": ssid,
        "ns3::WifiMac::BE_MaxAmpduSize": cell.max_ampdu_bytes,
        "ns3::WifiMacQueue::MaxSize": f"{cell.queue_packets}p",
        "ns3::WifiMacQueue::MaxDelay": f"{cell.queue_ms}ms",
        "ns3::WifiPhy::ChannelSettings": f"{{{cell.channel}, {cell.width_mhz}, {band}, 0}}",
        "ns3::WifiPhy::TxPowerStart": _ATTACH_POWER_DBM,
        "ns3::WifiPhy::TxPowerEnd": _ATTACH_POWER_DBM,
        "ns3::WifiPhy::Antennas": cell.spatial_streams,
        "ns3::WifiPhy::MaxSupportedTxSpatialStreams": cell.spatial_streams,
        "ns3::WifiPhy::MaxSupportedRxSpatialStreams": cell.spatial_streams,
        "ns3::HeConfiguration::GuardInterval": f"{cell.guard_ns}ns",
    }
    if cell.mcs is not None:
        control = "ErpOfdmRate6Mbps" if cell.band_ghz == 2.4 else "OfdmRate6Mbps"
        defaults["ns3::ConstantRateWifiManager::DataMode"] = f"HeMcs{cell.mcs}"
        defaults["ns3::ConstantRateWifiManager::ControlMode"] = control
    return defaults
