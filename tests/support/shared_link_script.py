"""A user's script with an Ethernet-like link behind a router, and a second, direct link."""

import sys

import netsel
from netsel_ns3.sim.bindings import load_module, ns

load_module(
    "internet", "internet-stack-helper", "ipv4-address-helper", "ipv4-global-routing-helper"
)
load_module("core", "string")
load_module("csma", "csma-helper")
load_module("point-to-point", "point-to-point-helper")

nodes = ns.NodeContainer()
nodes.Create(3)
ns.InternetStackHelper().Install(nodes)
phone, router, server = (nodes.Get(index) for index in range(3))
links = [
    (ns.PointToPointHelper(), router, server, "20ms"),
    (ns.CsmaHelper(), phone, router, "1us"),
    (ns.PointToPointHelper(), phone, server, "5ms"),
]
for subnet, (link, one, other, delay) in enumerate(links):
    link.SetChannelAttribute("Delay", ns.StringValue(delay))
    if subnet != 1:
        link.SetDeviceAttribute("DataRate", ns.StringValue("100Mbps"))
    devices = link.Install(ns.NodeContainer(ns.NodeContainer(one), ns.NodeContainer(other)))
    ns.Ipv4AddressHelper(ns.Ipv4Address(f"10.0.{subnet}.0"), ns.Ipv4Mask("/24")).Assign(devices)
ns.Ipv4GlobalRoutingHelper.PopulateRoutingTables()

direct = netsel.Access("direct", "10.0.2.1", server_address="10.0.2.2")
try:
    netsel.attach(phone, server, [netsel.Access("shared", "10.0.1.9")])
except netsel.InputError as error:
    print(error)
shared = netsel.Access("shared", ns.Ipv4Address("10.0.1.1"), gateway="10.0.1.2")
netsel.attach(phone, server, [shared, direct]).run(
    sys.argv[1], "out", flows=12, traffic_types=["live-audio"], flow_duration_s=0.5, changes_s=[12]
)
