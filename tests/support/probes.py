"""Looks inside a simulator process, and writes the findings of each probe to a JSON file."""

import json
import os
import sys
from pathlib import Path

import cppyy
import numpy as np
import psutil
from small_worlds import LTE, WIFI, scenario

import netsel
from netsel_ns3.process.fork import fork, wait
from netsel_ns3.scenario.ns2_mobility import with_mobility_read
from netsel_ns3.sim.bindings import load_module, ns
from netsel_ns3.sim.builder import Topology
from netsel_ns3.sim.domain import attach_users
from netsel_ns3.sim.rehearsal import rehearse
from netsel_ns3.sim.sources import new_source
from netsel_ns3.sim.terminal import run_until

load_module("flow-monitor", "flow-monitor-helper", "ipv4-flow-classifier")
load_module("mobility", "ns2-mobility-helper")
load_module("internet", "ipv4-header")
load_module("wifi", "ctrl-headers", "wifi-ppdu", "wifi-psdu", "wifi-tx-vector")
cppyy.cppdef(
    """
    std::map<uint32_t, int> packetsByInterface;
    void CountPackets(ns3::Ptr<ns3::Node> node) {
        ns3::Callback<void, ns3::Ptr<const ns3::Packet>, ns3::Ptr<ns3::Ipv4>, uint32_t> count(
            [](ns3::Ptr<const ns3::Packet>, ns3::Ptr<ns3::Ipv4>, uint32_t interface) {
                ++packetsByInterface[interface];
            });
        node->GetObject<ns3::Ipv4>()->TraceConnectWithoutContext("Tx", count);
        node->GetObject<ns3::Ipv4>()->TraceConnectWithoutContext("Rx", count);
    }
    double rsrpDbm;
    void WatchRsrp() {
        ns3::Callback<void, uint16_t, uint16_t, double, double, bool, uint8_t> note(
            [](uint16_t, uint16_t, double rsrp, double, bool, uint8_t) { rsrpDbm = rsrp; });
        ns3::Config::ConnectWithoutContext(
            "/NodeList/*/DeviceList/*/ComponentCarrierMapUe/*/LteUePhy/ReportUeMeasurements", note);
    }
    std::map<std::string, int> wifiFrames;
    std::map<int64_t, int> answersByMicrosecond;
    void NoteWifiFrame(ns3::WifiConstPsduMap psdus, ns3::WifiTxVector txVector, double) {
        const auto psdu = psdus.begin()->second;
        ++wifiFrames["all"];
        wifiFrames["triggers"] += psdu->GetHeader(0).IsTrigger();
        wifiFrames["to_several"] += psdus.size() > 1;
        if (txVector.IsUlMu()) {
            const int together = ++answersByMicrosecond[ns3::Simulator::Now().GetMicroSeconds()];
            wifiFrames["from_several"] += together == 2;
        }
        if (psdu->GetHeader(0).IsBlockAck()) {
            ns3::CtrlBAckResponseHeader answer;
            psdu->GetPayload(0)->PeekHeader(answer);
            wifiFrames["multi_station_acks"] += answer.IsMultiSta();
        }
    }
    void CountWifiFrames() {
        ns3::Config::ConnectWithoutContext(
            "/NodeList/*/DeviceList/*/Phy/PhyTxPsduBegin", ns3::MakeCallback(&NoteWifiFrame));
    }
    """
)


def build(**fields):
    world = scenario(**fields)
    networks = tuple(range(len(world.networks)))
    topology = Topology(world, networks, seed=1)
    (attachment,) = attach_users(topology, networks)
    topology.attach_terminals()
    return topology, attachment


def send(attachment, flow, network, traffic_type, duration_us=400_000):
    start_us = 1_000_000 + 2 * flow * duration_us
    run_until(start_us)
    source = new_source(netsel.Traffic(name=traffic_type).filled(duration_us / 1e6))
    attachment.StartFlow(flow, network, source, duration_us, duration_us)
    run_until(start_us + 2 * duration_us)
    return attachment.TakeResult(flow)


def flow_monitor(network):
    lossy = netsel.Backhaul(down_mbps=20, loss_rate=0.02)
    topology, attachment = build(networks=[netsel.replace(network, backhaul=lossy)])
    helper = ns.FlowMonitorHelper()
    helper.Install(topology.users[0])
    monitor = helper.Install(topology.server)
    ours = send(attachment, 0, 0, "live-video", 1_000_000)
    theirs = monitor.GetFlowStats().at(1)
    return {
        "sent": [ours.packetsSent, theirs.txPackets],
        "loss": [ours.lossRate, 1 - theirs.rxPackets / theirs.txPackets],
        "delay": [ours.delayS, theirs.delaySum.GetSeconds() / theirs.rxPackets],
        "jitter": [ours.jitterS, theirs.jitterSum.GetSeconds() / (theirs.rxPackets - 1)],
        "throughput": [ours.throughputMbps, (theirs.rxBytes - 28 * theirs.rxPackets) * 8e-6],
    }


def devices():
    second_lte = netsel.replace(LTE, name="b", carrier_mhz=1840)
    networks = [LTE, second_lte, WIFI, netsel.replace(WIFI, name="d", channel=44)]
    topology, attachment = build(networks=networks)
    ipv4 = topology.users[0].GetObject[ns.Ipv4]()
    interfaces = [ipv4.GetInterfaceForDevice(x.devices[0]) for x in topology.sites.values()]
    cppyy.gbl.CountPackets(topology.users[0])
    counts = []
    for flow in range(8):
        cppyy.gbl.packetsByInterface.clear()
        send(attachment, flow, flow % 4, "online-game" if flow < 4 else "on-demand-audio")
        counts.append([cppyy.gbl.packetsByInterface[interface] for interface in interfaces])
    return counts


def leftovers(network):
    lossy = netsel.Backhaul(down_mbps=2, loss_rate=0.1)
    _topology, attachment = build(networks=[netsel.replace(network, backhaul=lossy)], flows=1000)
    types = ["on-demand-audio", "online-game", "instant-messaging", "live-video"]

    def state():
        lists = [f"/NodeList/*/$ns3::{x}L4Protocol/SocketList/*" for x in ("Tcp", "Udp")]
        sockets = sum(ns.Config.LookupMatches(path).GetN() for path in lists)
        return sockets, psutil.Process().memory_info().rss

    sockets_before, _ = state()
    for flow in range(500):
        send(attachment, flow, 0, types[flow % 4], 150_000)
        if flow == 99:
            _, bytes_before = state()
    run_until(160_000_000)
    sockets, bytes_after = state()
    return {"sockets": sockets - sockets_before, "bytes_a_flow": (bytes_after - bytes_before) / 400}


def signal():
    shadowed = netsel.Propagation(shadowing_db=6, shadowing_distance_m=200, fading="none")
    topology, _attachment = build(
        networks=[netsel.replace(LTE, propagation=shadowed)],
        users=[netsel.RandomWaypoint(corners_m=[(0, 0), (20, 20)])],
        flows=30,
    )
    cppyy.gbl.WatchRsrp()
    run_until(20_000_000)
    position = topology.users[0].GetObject[ns.MobilityModel]().GetPosition()
    now_s = np.array([20.0])
    return {
        "ns3": [position.x, position.y, cppyy.gbl.rsrpDbm - LTE.sensitivity_dbm],
        "ours": [
            *topology.world.tracks[0].positions_m(now_s)[0],
            topology.world.signal_db(0, np.array([0]), now_s)[0],
        ],
    }


def wifi_frames(ofdma):
    busy = [netsel.Load(terminals=4, down_mbps=5, up_mbps=5)]
    _kept = build(networks=[netsel.Wifi(name="wifi", ofdma=ofdma, load=busy)])
    cppyy.gbl.CountWifiFrames()
    run_until(2_500_000)
    kinds = ["all", "triggers", "to_several", "from_several", "multi_station_acks"]
    return {kind: cppyy.gbl.wifiFrames[kind] for kind in kinds}


def ns2_mobility(path, n_nodes=40):
    nodes = ns.NodeContainer()
    nodes.Create(n_nodes)
    ns.Ns2MobilityHelper(str(path)).Install()
    models = [nodes.Get(node).GetObject[ns.MobilityModel]() for node in range(n_nodes)]
    routes = [netsel.Ns2Trace(path=path, node=node, start_s=0) for node in range(n_nodes)]
    times_s, positions = np.arange(0, 200, 0.75), []
    for time_s in times_s:
        run_until(round(time_s * 1e6))
        positions.append([[at.x, at.y] for at in (model.GetPosition() for model in models)])
    ours = [x.track(200, None).positions_m(times_s) for x in with_mobility_read(routes, Path())]
    return {"ns3": positions, "ours": np.stack(ours, axis=1).tolist()}


def main(folder):
    rehearse()
    probes = {
        "devices": devices,
        "signal": signal,
        "ns2": lambda: ns2_mobility(folder / "walk.tcl"),
    }
    probes |= {"ofdma": lambda: wifi_frames(True), "no-ofdma": lambda: wifi_frames(False)}
    for network in (LTE, WIFI):
        probes[f"flow-monitor-{network.name}"] = lambda network=network: flow_monitor(network)
        probes[f"leftovers-{network.name}"] = lambda network=network: leftovers(network)
    for name, probe in probes.items():
        path = folder / f"{name}.json"
        wait(fork(lambda path=path, probe=probe: path.write_text(json.dumps(probe()))))
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
