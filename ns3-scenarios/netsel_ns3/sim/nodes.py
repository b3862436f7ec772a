"""Nodes with their positions, IP addresses and routes."""

from typing import Any

import numpy as np

from netsel_ns3.scenario.routes import Track
from netsel_ns3.scenario.world import TERMINAL_HEIGHT_M
from netsel_ns3.sim.bindings import load_module, ns
from netsel_ns3.sim.defaults import text_value

load_module("mobility", "constant-position-mobility-model", "waypoint-mobility-model")
load_module("internet", "internet-stack-helper", "ipv4-static-routing-helper")

SUBNET_MASK = "255.255.255.0"


def new_node(position_m: tuple[float, float, float] | None = None, internet: bool = True) -> Any:
    container = ns.NodeContainer()
    container.Create(1)
    node = container.Get(0)
    if internet:
        stack = ns.InternetStackHelper()
        stack.SetIpv6StackInstall(False)
        stack.Install(container)
    if position_m:
        mobility = ns.CreateObject[ns.ConstantPositionMobilityModel]()
        mobility.SetPosition(ns.Vector3D(*position_m))
        node.AggregateObject(mobility)
    return node


def new_terminal(position_m: np.ndarray) -> Any:
    return new_node((position_m[0], position_m[1], TERMINAL_HEIGHT_M))


def new_user(track: Track) -> Any:
    if len(track.times_s) == 1:
        return new_terminal(track.points_m[0])
    node = new_node()
    mobility = ns.CreateObject[ns.WaypointMobilityModel]()
    mobility.SetAttribute("LazyNotify", text_value("true"))  # Or each turn takes an event.
    for time_s, (x_m, y_m) in zip(track.times_s, track.points_m, strict=True):
        mobility.AddWaypoint(
            ns.Waypoint(ns.Seconds(time_s), ns.Vector3D(x_m, y_m, TERMINAL_HEIGHT_M))
        )
    node.AggregateObject(mobility)
    return node


def assign_address(device: Any, address: str, mask: str = SUBNET_MASK) -> None:
    """Unlike ns-3's address helper, this adds no queue discipline in front of the device."""
    ipv4 = _ipv4_of(device)
    interface = ipv4.AddInterface(device)
    ipv4.AddAddress(interface, ns.Ipv4InterfaceAddress(ns.Ipv4Address(address), ns.Ipv4Mask(mask)))
    ipv4.SetUp(interface)


def add_route(device: Any, destination: str, mask: str, gateway: str) -> None:
    ipv4 = _ipv4_of(device)
    ns.Ipv4StaticRoutingHelper().GetStaticRouting(ipv4).AddNetworkRouteTo(
        ns.Ipv4Address(destination),
        ns.Ipv4Mask(mask),
        ns.Ipv4Address(gateway),
        ipv4.GetInterfaceForDevice(device),
        0,
    )


def _ipv4_of(device: Any) -> Any:
    return device.GetNode().GetObject[ns.Ipv4]()
