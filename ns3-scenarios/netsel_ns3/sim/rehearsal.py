"""Has cppyy compile its call wrappers once, so that forked processes need not each do so."""

import gc

from netsel_bridge.traffic_types import BUILT_IN
from netsel_ns3.scenario.networks import Lte, Wifi
from netsel_ns3.scenario.networks.parts import Load
from netsel_ns3.scenario.routes import Waypoints
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.sim.bindings import load_module, ns
from netsel_ns3.sim.builder import Topology
from netsel_ns3.sim.context import ScenarioSenses
from netsel_ns3.sim.domain import attach_users
from netsel_ns3.sim.sources import new_source
from netsel_ns3.sim.terminal import take_report

load_module("core", "simulator")


def rehearse() -> None:
    """Build a tiny world, start a flow and throw it all away."""
    one_terminal = (Load(at_fraction=0.9, terminals=1, down_mbps=1),)
    scenario = Scenario(
        name="rehearsal",
        flows=10,
        warmup_s=1,
        networks=(
            Lte(name="lte", bandwidth_mhz=1.4, load=one_terminal),
            Wifi(name="wifi", load=one_terminal),
        ),
        users=(Waypoints(points_m=((1, 0), (9, 0))),),
    )
    topology = Topology(scenario, (0, 1), seed=0)
    (attachment,) = attach_users(topology, (0, 1))
    topology.add_sensors((0, 1))
    topology.attach_terminals()
    ScenarioSenses(topology.world, scenario.schedule(1, 0), topology.sensors)(0)
    attachment.IsConnected(0)
    attachment.StartFlow(0, 0, new_source(BUILT_IN["location"]), 100_000, 100_000)
    attachment.IsSettled(0)
    take_report(attachment, 0, 0, 0)
    ns.Simulator.Destroy()
    _KEPT.append(topology)
    # A collection in a child would copy every page that holds a Python object.
    gc.freeze()


# Freeing ns-3's objects in Python's order after Destroy() is not safe.
_KEPT: list[object] = []
