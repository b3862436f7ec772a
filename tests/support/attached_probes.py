"""Users' scripts in small. It runs those that standard input names, and writes JSON."""

import itertools
import json
import os
import sys
from pathlib import Path

import netsel
from netsel_ns3.sim.bindings import load_module, ns
from netsel_ns3.sim.sources import new_source
from netsel_ns3.sim.terminal import new_attachment, run_until

load_module("core", "string", "config", "rng-seed-manager", "simulator")
load_module("internet", "internet-stack-helper", "ipv4-address-helper", "ipv4-address-generator")
load_module("internet", "ipv4-static-routing-helper", "ipv4-list-routing-helper")
load_module("internet", "neighbor-cache-helper")
load_module("point-to-point", "point-to-point-helper", "point-to-point-net-device")
load_module("mobility", "mobility-helper", "constant-position-mobility-model")
load_module("mobility", "constant-velocity-mobility-model")
load_module("csma", "csma-helper")
load_module("spectrum", "multi-model-spectrum-channel")
load_module("wifi", "yans-wifi-helper", "spectrum-wifi-helper")
for module in ("aodv", "olsr", "dsdv"):
    load_module(module, f"{module}-helper")


def new_nodes(count, routing=None):
    nodes = ns.NodeContainer()
    nodes.Create(count)
    stack = ns.InternetStackHelper()
    if routing:
        stack.SetRoutingHelper(routing)
    stack.Install(nodes)
    return nodes, [nodes.Get(index) for index in range(count)]


def number(devices, subnet):
    ns.Ipv4AddressHelper(ns.Ipv4Address(f"10.0.{subnet}.0"), ns.Ipv4Mask("/24")).Assign(devices)


def wire(one, other, subnet):
    link = ns.PointToPointHelper()
    link.SetDeviceAttribute("DataRate", ns.StringValue("3Mbps"))
    link.SetChannelAttribute("Delay", ns.StringValue("10ms"))
    devices = link.Install(ns.NodeContainer(ns.NodeContainer(one), ns.NodeContainer(other)))
    number(devices, subnet)
    return devices


def default_route(node, gateway, interface):
    table = ns.Ipv4StaticRoutingHelper().GetStaticRouting(node.GetObject[ns.Ipv4]())
    table.SetDefaultRoute(ns.Ipv4Address(gateway), interface)


def two_wires():
    _, (phone, server) = new_nodes(2)
    links = [wire(phone, server, subnet) for subnet in (1, 2)]
    networks = [netsel.Access("a", "10.0.1.1"), netsel.Access("b", "10.0.2.1")]
    return netsel.attach(phone, server, networks), links


def unfinished_download(out):
    phone, links = two_wires()
    flows = phone.run("fixed:b", out, flows=2, traffic_types=["file-sharing"]).flows
    queue = links[0].Get(0).GetObject[ns.PointToPointNetDevice]().GetQueue()
    return {"mbps": flows["throughput_mbps"].tolist(), "strays": queue.GetTotalReceivedPackets()}


def own_frames(out):
    """0.8 Mbit/s down, whose packets take 12.7 ms, and a few bytes up that take 10.3 ms."""
    rows = "".join(f"{at},1000,down\n{at},100,up\n" for at in range(0, 200, 10))
    (path := out.with_suffix(".csv")).write_text("time_ms,size_bytes,direction\n" + rows)
    own = netsel.Traffic(name="cloud", like="online-game", frames=path, deadline_ms=12)
    flows = two_wires()[0].run("fixed:a", out, flows=1, traffic_types=[own]).flows
    return flows[["throughput_mbps", "late_share", "late_packet_share"]].iloc[0].tolist()


def seeded(out, seed, run):
    ns.RngSeedManager.SetSeed(seed)
    ns.RngSeedManager.SetRun(run)
    result = two_wires()[0].run("random", out, flows=8, flow_duration_s=0.1)
    return {"manifest": result.manifest, "types": result.flows["traffic_type"].tolist()}


def chain(out, routes):
    """phone - router - router - server. `routes` are default routes: node, gateway, interface."""
    _, nodes = new_nodes(4)
    for subnet, pair in enumerate(itertools.pairwise(nodes)):
        wire(*pair, subnet)
    phone = netsel.attach(nodes[0], nodes[3], [netsel.Access("chain", "10.0.0.1")])
    for node, gateway, interface in routes:
        default_route(nodes[node], gateway, interface)
    return phone.run("random", out, flows=1, traffic_types=["live-audio"]).flows["loss_rate"].sum()


def shared_link(out, gateway):
    """phone - Ethernet - router - wire - server."""
    _, (phone, router, server) = new_nodes(3)
    pair = ns.NodeContainer(ns.NodeContainer(phone), ns.NodeContainer(router))
    number(ns.CsmaHelper().Install(pair), 0)
    wire(router, server, 1)
    default_route(server, "10.0.1.1", 1)
    return uplink_loss(out, phone, server, netsel.Access("lan", "10.0.0.1", gateway=gateway))


def multi_link(out):
    """Wi-Fi 7, with a channel object for each of two bands."""
    container, nodes = new_nodes(2)
    ns.MobilityHelper().Install(container)
    phy, mac, wifi = ns.SpectrumWifiPhyHelper(2), ns.WifiMacHelper(), ns.WifiHelper()
    for link, band in enumerate((5, 6)):
        channel = ns.CreateObject[ns.MultiModelSpectrumChannel]()
        phy.AddChannel(channel, getattr(ns, f"WIFI_SPECTRUM_{band}_GHZ"))
        phy.Set(link, "ChannelSettings", ns.StringValue(f"{{0, 20, BAND_{band}GHZ, 0}}"))
    wifi.SetStandard(ns.WIFI_STANDARD_80211be)
    devices = ns.NetDeviceContainer()
    for node, role in zip(nodes, ("Sta", "Ap"), strict=True):
        mac.SetType(f"ns3::{role}WifiMac")
        devices.Add(wifi.Install(phy, mac, ns.NodeContainer(node)))
    number(devices, 0)
    return uplink_loss(out, *nodes, netsel.Access("wifi7", "10.0.0.1"))


def uplink_loss(out, phone, server, network):
    result = netsel.attach(phone, server, [network]).run(
        "random", out, flows=1, traffic_types=["location"]
    )
    return float(result.flows["loss_rate"].iloc[0])


def context(out, moves, load):
    """What the policy is told of the only flow, which starts at 3 s."""
    _, (phone, server) = new_nodes(2)
    wire(phone, server, 1)
    if moves:
        mobility = ns.CreateObject[ns.ConstantVelocityMobilityModel]()
        mobility.SetVelocity(ns.Vector3D(3, 4, 0))
        phone.AggregateObject(mobility)
    access = netsel.Access("a", "10.0.1.1", load=lambda: load, sinr_db=lambda: 12)
    attachment = netsel.attach(phone, server, [access])
    run_until(3_000_000)
    return attachment._sense(0)._asdict()


def outage(out):
    """The server loses its route halfway through the only flow."""
    _, (phone, server) = new_nodes(2)
    wire(phone, server, 1)
    attachment = new_attachment(phone, server, [netsel.Access("a", "10.0.1.1")])
    source = new_source(netsel.Traffic(name="live-audio").filled(1))
    attachment.StartFlow(0, 0, source, 1_000_000, 500_000)
    run_until(500_000)
    server.GetObject[ns.Ipv4]().SetDown(1)
    run_until(1_500_000)
    return attachment.TakeResult(0).lossRate


def mesh(out, protocol, hops, spacing_m=80, **fields):
    """Ad hoc stations in a row, each of which hears only its neighbours."""
    routing = getattr(ns, f"{protocol.removesuffix('+static')}Helper")()
    if protocol.endswith("+static"):
        learner, routing = routing, ns.Ipv4ListRoutingHelper()
        routing.Add(ns.Ipv4StaticRoutingHelper(), 0)
        routing.Add(learner, 10)
    container, nodes = new_nodes(hops + 1, routing)
    for index, node in enumerate(nodes):
        place = ns.CreateObject[ns.ConstantPositionMobilityModel]()
        place.SetPosition(ns.Vector3D(index * spacing_m, 0, 0))
        node.AggregateObject(place)
    channel = ns.YansWifiChannelHelper()
    channel.SetPropagationDelay("ns3::ConstantSpeedPropagationDelayModel")
    ns.Config.SetDefault("ns3::RangePropagationLossModel::MaxRange", ns.StringValue("100"))
    channel.AddPropagationLoss("ns3::RangePropagationLossModel")
    phy, mac, wifi = ns.YansWifiPhyHelper(), ns.WifiMacHelper(), ns.WifiHelper()
    phy.SetChannel(channel.Create())
    wifi.SetStandard(ns.WIFI_STANDARD_80211a)
    wifi.SetRemoteStationManager("ns3::ConstantRateWifiManager")
    number(wifi.Install(phy, mac, container), 0)
    ns.NeighborCacheHelper().PopulateNeighborCache()  # Or ARP drops part of the first burst.
    phone = netsel.attach(nodes[0], nodes[-1], [netsel.Access("mesh", "10.0.0.1")])
    types = ["instant-messaging", "online-game"]
    result = phone.run("random", out, flows=6, traffic_types=types, **fields)
    found = json.loads(result.flows[["network", "loss_rate"]].to_json(orient="records"))
    return {"flows": found, "warmup_s": result.manifest["scenario"]["warmup_s"]}


def server_outside_aodv(out):
    _, (phone,) = new_nodes(1, ns.AodvHelper())
    _, (server,) = new_nodes(1)
    wire(phone, server, 1)
    netsel.attach(phone, server, [netsel.Access("a", "10.0.1.1")]).run("random", out, flows=1)


def endless(out, policy):
    two_wires()[0].run(policy, out, flows=100_000, traffic_types=["live-video"])


def main(folder):
    found = {}
    for name, (probe, arguments) in json.loads(sys.stdin.read()).items():
        try:
            found[name] = globals()[probe](folder / name, **arguments)
        except netsel.InputError as error:
            found[name] = str(error)
        ns.Simulator.Destroy()
        ns.Ipv4AddressGenerator.Reset()
        ns.RngSeedManager.SetSeed(1)
        ns.RngSeedManager.SetRun(1)
    (folder / "found.json").write_text(json.dumps(found))
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
