"""Shows the work of a cell of idle neighbours: fast, switched off, and with an unusual attribute.

Prints the events of 100 ms of each. The scheduler logs its calls to standard error meanwhile.
"""

import os

from small_worlds import LTE, scenario

from netsel import Load, replace
from netsel_ns3.process.fork import fork, wait
from netsel_ns3.sim.bindings import load_module, ns
from netsel_ns3.sim.builder import Topology
from netsel_ns3.sim.terminal import run_until

load_module("core", "log", "simulator")


def show_work(**fields):
    cell = replace(LTE, load=[Load(at_fraction=1, terminals=16)])
    topology = Topology(scenario(networks=[cell], sleep_idle_terminals=False, **fields), (0,), 1)
    topology.attach_terminals()
    run_until(600_000)
    before = ns.Simulator.GetEventCount()
    ns.LogComponentEnable("PfFfMacScheduler", ns.LOG_FUNCTION)
    run_until(700_000)
    print(ns.Simulator.GetEventCount() - before, flush=True)
    os.write(2, b"done\n")


for changes in (
    {},
    {"fast_neighbours": False},
    {"attributes": {"ns3::LteUePhy::EnableUplinkPowerControl": True}},
):
    wait(fork(lambda changes=changes: show_work(**changes)))
