"""Measures netsel's own builder against figures from ns-3's tests, theory and Linux.

Usage: python -m netsel_ns3.sim.validation.radios. It prints one JSON object for each check.
"""

import os
from collections.abc import Callable
from typing import Any

import msgspec

from netsel_ns3.process.fork import describe_exit, fork, wait
from netsel_ns3.scenario.load import Sender
from netsel_ns3.scenario.networks import AnyNetwork, Lte, Wifi
from netsel_ns3.scenario.networks.parts import Backhaul, Load, Propagation
from netsel_ns3.scenario.record import replace
from netsel_ns3.scenario.routes import Still
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.traffic import Traffic
from netsel_ns3.sim.bindings import load_module, ns
from netsel_ns3.sim.builder import Topology
from netsel_ns3.sim.domain import attach_users
from netsel_ns3.sim.rehearsal import rehearse
from netsel_ns3.sim.sources import new_source
from netsel_ns3.sim.terminal import run_until
from netsel_ns3.sim.validation.tcp import LINUX_DOWNLOADS, mean_goodput_mbps

load_module("point-to-point", "point-to-point-net-device")

_IP_PER_PAYLOAD = 1500 / 1472
_WIDE_OPEN = Backhaul(down_mbps=1000, up_mbps=1000, delay_ms=1)
_FREE_SPACE = Propagation(exponent=2, fading="none")

# (terminals, distance in metres, uplink): Mbit/s for each terminal.
_LTE_MBPS = {
    (1, 0, False): 17.568,
    (1, 0, True): 18.336,
    (1, 4800, False): 11.064,
    (1, 6000, False): 9.528,
    (1, 20000, False): 3.368,
    (3, 0, False): 5.856,
    (6, 0, False): 2.928,
    (12, 0, False): 1.464,
}
# (MCS, stations): Mbit/s in all.
_BIANCHI_MBPS = {
    (7, 5): 34.97,
    (7, 10): 33.07,
    (7, 20): 30.93,
    (11, 5): 43.00,
    (11, 10): 41.00,
    (11, 20): 38.59,
}


def _build(network: AnyNetwork, user_m: tuple[float, float], **fields: Any) -> Topology:
    scenario = Scenario(
        name="validation", networks=(network,), users=(Still(position_m=user_m),), **fields
    )
    topology = Topology(scenario, [0], seed=1)
    topology.attach_terminals()
    return topology


def _saturated_mbps(topology: Topology, uplink: bool, measure_s: float) -> float:
    """The background terminals' total rate at the IP layer, after time to settle."""
    terminals = range(topology.scenario.networks[0].background_terminals)
    loads = [topology.backgrounds[0].loads[Sender(x, uplink, False)] for x in terminals]
    received = []
    for after_s in (0.5, 0.5 + measure_s):
        run_until(round((topology.scenario.attach_end_s + after_s) * 1e6))
        received.append(sum(sender.GetReceivedBytes() for sender in loads))
    return (received[1] - received[0]) * _IP_PER_PAYLOAD * 8e-6 / measure_s


def _lte_mbps(terminals: int, distance_m: float, uplink: bool) -> float:
    each_mbps = 24 / terminals
    cell = Lte(
        name="lte",
        carrier_mhz=2120,
        bandwidth_mhz=5,
        power_dbm=30,
        propagation=_FREE_SPACE,
        backhaul=_WIDE_OPEN,
        terminal_distance_m=(distance_m, distance_m),
        burst_packets=1,
        load=(
            Load(
                terminals=terminals, down_mbps=each_mbps * (not uplink), up_mbps=each_mbps * uplink
            ),
        ),
    )
    return _saturated_mbps(_build(cell, (10, 0), warmup_s=1), uplink, 0.5) / terminals


def _wifi_mbps(mcs: int, stations: int) -> float:
    cell = Wifi(
        name="wifi",
        rate_control="constant",
        mcs=mcs,
        max_ampdu_bytes=0,
        queue_packets=50,
        queue_ms=100_000,
        propagation=_FREE_SPACE,
        backhaul=_WIDE_OPEN,
        terminal_distance_m=(0, 0),
        burst_packets=1,
        load=(Load(terminals=stations, up_mbps=80 / stations),),
    )
    # Bianchi's model has no retry limit.
    topology = _build(cell, (5, 0), attributes={"ns3::WifiMac::FrameRetryLimit": 65535})
    return _saturated_mbps(topology, True, 1.5)


def _video_flows(network: AnyNetwork, flows: int) -> tuple[Topology, list[Any]]:
    topology = _build(network, (10, 0))
    (attachment,) = attach_users(topology, (0,))
    source = new_source(Traffic(name="live-video", lead_in_s=0).filled())
    for flow in range(flows):
        run_until(3_000_000 + flow * 1_500_000)
        attachment.StartFlow(flow, 0, source, 1_000_000, 500_000)
    run_until(3_000_000 + flows * 1_500_000)
    return topology, [attachment.TakeResult(flow) for flow in range(flows)]


def _accounted_share(network: AnyNetwork) -> float:
    """Packets that arrived, plus ns-3's count of those dropped, over packets sent."""
    network = replace(network, backhaul=Backhaul(down_mbps=2), propagation=_FREE_SPACE)
    topology, results = _video_flows(network, 5)
    device = topology.sites[0].backhaul[0].GetObject[ns.PointToPointNetDevice]()
    dropped = device.GetQueue().GetTotalDroppedPackets()
    arrived = sum(result.packetsArrived for result in results)
    return (arrived + dropped) / sum(result.packetsSent for result in results)


def _delay_ms(network: AnyNetwork, terminals: int, each_mbps: float) -> float:
    busy = [Load(terminals=terminals, down_mbps=each_mbps)] if terminals else []
    _, results = _video_flows(replace(network, load=busy), 2)
    return 1e3 * sum(result.delayS for result in results) / len(results)


def _in_own_process(measure: Callable[..., float], *arguments: Any) -> float:
    reader, writer = os.pipe()
    child = fork(lambda: os.write(writer, repr(measure(*arguments)).encode()))
    os.close(writer)
    with open(reader) as pipe:
        text = pipe.read()
    if code := wait(child):
        raise SystemExit(f"the simulator {describe_exit(code)}")
    return float(text)


def _report(check: str, expected: str, measured: float, passed: bool) -> None:
    row = {"check": check, "expected": expected, "measured": measured, "passed": passed}
    print(msgspec.json.encode(row).decode(), flush=True)


def _compare(check: str, expected: float, tolerance: float, measured: float) -> None:
    passed = abs(measured - expected) <= tolerance * expected
    _report(check, f"{expected:g} ± {tolerance:.0%}", measured, passed)


def main() -> None:
    rehearse()
    for case, mbps in _LTE_MBPS.items():
        check = "LTE {2}, {0} at {1} m, Mbit/s each".format(*case[:2], "up" if case[2] else "down")
        _compare(check, mbps, 0.10, _in_own_process(_lte_mbps, *case))
    for (mcs, stations), mbps in _BIANCHI_MBPS.items():
        check = f"802.11ax MCS {mcs}, {stations} stations, Mbit/s"
        _compare(check, mbps, 0.05, _in_own_process(_wifi_mbps, mcs, stations))
    lte = Lte(name="LTE", bandwidth_mhz=5)
    wifi = Wifi(name="802.11ax", rate_control="constant", mcs=1)
    for network in (lte, wifi):
        check = f"{network.name} packets arrived or dropped, of those sent"
        _compare(check, 1, 0, _in_own_process(_accounted_share, network))
        before_ms = 0.0
        for terminals in (0, 2, 6):
            delay_ms = _in_own_process(_delay_ms, network, terminals, 3)
            check = f"{network.name} video delay beside {terminals} terminals, ms"
            _report(check, f"above {before_ms:.1f}", delay_ms, delay_ms > before_ms)
            before_ms = delay_ms
    for download in LINUX_DOWNLOADS:
        measured = _in_own_process(mean_goodput_mbps, download)
        _compare(download.label, download.linux_mbps, download.tolerance, measured)
    os._exit(0)


if __name__ == "__main__":
    main()
