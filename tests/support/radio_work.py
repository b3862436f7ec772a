"""Shows the work of a cell with neighbours: fast, switched off, and with an unusual attribute.

Usage: python radio_work.py lte|wifi. It prints the events of 300 ms of each. Meanwhile the LTE
scheduler logs its calls to standard error, and the Wi-Fi receiver what it decodes.
"""

import os
import sys

from small_worlds import LTE, scenario

from netsel import Load, Wifi, replace
from netsel_ns3.process.fork import fork, wait
from netsel_ns3.sim.bindings import load_module, ns
from netsel_ns3.sim.builder import Topology
from netsel_ns3.sim.terminal import run_until

load_module("core", "log", "simulator")

BUSY = [Load(terminals=16, down_mbps=3, up_mbps=1)]
CELLS = {
    "lte": replace(LTE, load=[Load(at_fraction=1, terminals=16)]),
    "wifi": Wifi(name="wifi", rate_control="constant", mcs=9, max_ampdu_bytes=5000, load=BUSY),
}


def show_work(cell, **fields):
    world = scenario(networks=[cell], sleep_idle_terminals=False, warmup_s=1.4, **fields)
    topology = Topology(world, (0,), 1)
    topology.attach_terminals()
    run_until(800_000)
    before = ns.Simulator.GetEventCount()
    ns.LogComponentEnable("PfFfMacScheduler", ns.LOG_FUNCTION)
    ns.LogComponentEnable("PhyEntity", ns.LOG_DEBUG)
    run_until(1_100_000)
    print(ns.Simulator.GetEventCount() - before, flush=True)
    os.write(2, b"done\n")


for changes in (
    {},
    {"fast_neighbours": False},
    {"attributes": {"ns3::LteUePhy::EnableUplinkPowerControl": True}},
):
    wait(fork(lambda changes=changes: show_work(CELLS[sys.argv[1]], **changes)))
