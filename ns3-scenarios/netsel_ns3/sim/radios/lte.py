"""Builds LTE cells. All those of one process share a helper and an EPC, as ns-3 requires."""

from typing import Any

from netsel_ns3.scenario import spectrum
from netsel_ns3.scenario.networks import SCHEDULERS, Lte
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.sim.bindings import load, ns, plugin
from netsel_ns3.sim.defaults import set_from_fields
from netsel_ns3.sim.nodes import assign_address
from netsel_ns3.sim.site import Site

load("lte", "lte-helper", "point-to-point-epc-helper")
load("spectrum", "spectrum-channel")

_SRS_PERIODS_MS = (40, 80, 160, 320)


def build_lte(scenario: Scenario, sites: list[Site], medium: Any) -> Any:
    """Return the helper, which owns the EPC and must outlive the simulation."""
    helper = ns.CreateObject[ns.LteHelper]()
    epc = ns.CreateObject[ns.PointToPointEpcHelper]()
    helper.SetEpcHelper(epc)
    for site in sites:
        cell = site.network
        assert isinstance(cell, Lte)
        set_from_fields(scenario, _defaults(cell, len(site.terminals)))
        helper.SetSchedulerType(SCHEDULERS[cell.scheduler])
        cell_devices = helper.InstallEnbDevice(ns.NodeContainer(site.cell))
        helper.AssignStreams(cell_devices, site.stream("radio", 0))
        site.cell_device, site.gateway = cell_devices.Get(0), epc.GetPgwNode()
        plugin.ShapeGrants(site.cell_device)
        for index, terminal in enumerate(site.terminals):
            devices = helper.InstallUeDevice(ns.NodeContainer(terminal))
            helper.AssignStreams(devices, site.stream("radio", index + 1))
            site.devices.append(devices.Get(0))
            assign_address(site.devices[-1], site.radio_address(index))
            helper.Attach(devices, site.cell_device)
    for channel in helper.GetDownlinkSpectrumChannel(), helper.GetUplinkSpectrumChannel():
        medium.Install(channel)
        plugin.FilterForeignCells(channel, scenario.attach_end_s)
    return helper


def finish_attach(site: Site) -> bool:
    """Prepare the bearers, which exist only now. Return whether all have one."""
    assert isinstance(site.network, Lte)
    buffer_bytes = round(site.network.rlc_buffer_kb * 1000)
    return all(plugin.PrepareBearer(site.cell_device, x, buffer_bytes) for x in site.devices)


def _defaults(cell: Lte, terminals: int) -> dict[str, object]:
    earfcn = spectrum.downlink_earfcn(cell.carrier_mhz, cell.bandwidth_mhz)
    blocks = spectrum.RESOURCE_BLOCKS[cell.bandwidth_mhz]
    # A failed random access holds a sounding slot for a while, so leave spare ones.
    srs_period_ms = next((x for x in _SRS_PERIODS_MS if x >= 2 * terminals), _SRS_PERIODS_MS[-1])
    return {
        "ns3::LteEnbNetDevice::DlEarfcn": earfcn,
        "ns3::LteEnbNetDevice::UlEarfcn": earfcn + spectrum.UPLINK_EARFCN_OFFSET,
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
