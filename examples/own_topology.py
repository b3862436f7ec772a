"""netsel in a topology of your own: a phone with a quick, narrow link and a slow, wide one.

Usage: python own_topology.py OUT_FOLDER
"""

import sys

from ns import ns

import netsel

# Your script as it is today. Any kind of device will do.
nodes = ns.NodeContainer()
nodes.Create(2)
ns.InternetStackHelper().Install(nodes)
for subnet, rate, delay in [("10.1.1.0", "2Mbps", "5ms"), ("10.1.2.0", "30Mbps", "45ms")]:
    link = ns.PointToPointHelper()
    link.SetDeviceAttribute("DataRate", ns.StringValue(rate))
    link.SetChannelAttribute("Delay", ns.StringValue(delay))
    addresses = ns.Ipv4AddressHelper(ns.Ipv4Address(subnet), ns.Ipv4Mask("255.255.255.0"))
    addresses.Assign(link.Install(nodes))

# This replaces ns.Simulator.Run().
phone = netsel.attach(
    terminal=nodes.Get(0),
    server=nodes.Get(1),
    networks=[netsel.Access("narrow", "10.1.1.1"), netsel.Access("wide", "10.1.2.1")],
)
result = phone.run(
    "sm-linear", out=sys.argv[1], flows=40, traffic_types=["online-game", "live-video"]
)
ns.Simulator.Destroy()

print(result.flows.groupby(["traffic_type", "network"])["mos"].agg(["size", "mean"]))
