"""Wires each network to the server."""

from typing import Any

from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.sim.bindings import load_module, ns
from netsel_ns3.sim.defaults import set_from_fields, text_value
from netsel_ns3.sim.nodes import SUBNET_MASK, add_route, assign_address
from netsel_ns3.sim.site import Site

load_module("point-to-point", "point-to-point-helper")

_MIN_QUEUE_BYTES = 3100  # Two full packets.


def build_backhaul(scenario: Scenario, site: Site, server: Any) -> None:
    link = site.network.backhaul
    helper = ns.PointToPointHelper()
    helper.DisableFlowControl()
    helper.SetChannelAttribute("Delay", text_value(f"{site.network.wired_delay_ms}ms"))
    devices = helper.Install(
        ns.NodeContainer(ns.NodeContainer(server), ns.NodeContainer(site.gateway))
    )
    site.backhaul = [devices.Get(0), devices.Get(1)]
    ends = ((link.down_mbps, site.server_address), (link.up_mbps, site.gateway_address))
    for end, (device, (rate_mbps, address)) in enumerate(zip(site.backhaul, ends, strict=True)):
        queue_bytes = min(max(round(rate_mbps * link.queue_ms * 125), _MIN_QUEUE_BYTES), 1 << 30)
        device.SetAttribute("DataRate", text_value(f"{round(rate_mbps * 1e6)}bps"))
        device.SetAttribute(
            "TxQueue", text_value(f"ns3::DropTailQueue<Packet>[MaxSize={queue_bytes}B]")
        )
        if link.loss_rate:
            draw = f"ns3::UniformRandomVariable[Stream={site.stream('backhaul', end)}]"
            errors = {"ErrorRate": link.loss_rate, "ErrorUnit": "ERROR_UNIT_PACKET", "RanVar": draw}
            set_from_fields(scenario, {f"ns3::RateErrorModel::{k}": x for k, x in errors.items()})
            device.SetAttribute("ReceiveErrorModel", text_value("ns3::RateErrorModel"))
        assign_address(device, address)
    subnet = site.radio_address(None).removesuffix("1") + "0"
    add_route(site.backhaul[0], subnet, SUBNET_MASK, site.gateway_address)
    for device in site.devices[len(scenario.users) :]:
        add_route(device, "0.0.0.0", "0.0.0.0", site.radio_address(None))
