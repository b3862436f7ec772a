"""Network selection with bandits, at packet level in ns-3. The only package that users import.

Names load on first use, so that `import netsel` and `netsel --help` are quick.
"""

import importlib
from typing import Any

_EXPORTS = {
    "netsel.attachment": ("attach",),
    "netsel.campaign.sweep": ("sweep",),
    "netsel.cli": ("run_script",),
    "netsel.paper": ("run_paper",),
    "netsel.replaying": ("replay",),
    "netsel.figures": ("scenario_figure",),
    "netsel.reports": ("write_report",),
    "netsel.study": ("run_study",),
    "netsel.results": ("Result", "load"),
    "netsel.runs": ("SimulationError", "record", "run"),
    "netsel.scenarios": ("load_scenario", "problem_of"),
    "netsel.tables": ("schedule_of",),
    "netsel_agent.checker": ("check_policy",),
    "netsel_agent.mos": ("MosRow", "MosTable", "mos", "read_mos_table"),
    "netsel_agent.policy": ("Policy",),
    "netsel_agent.problem": ("Flow", "Network", "Outcome", "Problem"),
    "netsel_agent.registry": ("default_problem", "make_policy"),
    "netsel_agent.runner": ("OutcomeTable", "play"),
    "netsel_bridge.errors": ("InputError", "NetselError"),
    "netsel_bridge.traffic_types": ("THIN_TYPES", "TRAFFIC_TYPES"),
    "netsel_ns3.access": ("Access",),
    "netsel_ns3.networks": ("Backhaul", "Load", "Lte", "Outage", "Propagation", "Wifi"),
    "netsel_ns3.record": ("replace",),
    "netsel_ns3.routes": ("Ns2Trace", "RandomWaypoint", "Still", "Waypoints"),
    "netsel_ns3.scenario": ("Obstacle", "Scenario"),
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name == "analysis":
        return importlib.import_module("netsel.analysis")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'netsel' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(_MODULE_OF[name]), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "analysis"]
