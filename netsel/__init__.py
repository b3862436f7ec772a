"""Network selection with bandits, at packet level in ns-3. The only package that users import.

Names load on first use, so that `import netsel` and `netsel --help` are quick.
"""

import importlib
from typing import Any

_EXPORTS = {
    "netsel.simulate.own_script": ("attach",),
    "netsel.experiments.sweep": ("sweep",),
    "netsel.cli": ("run_script",),
    "netsel.experiments.paper": ("run_paper",),
    "netsel.simulate.replay": ("replay",),
    "netsel.scenarios.figure": ("scenario_figure",),
    "netsel.experiments.report": ("write_report",),
    "netsel.experiments.study": ("run_study",),
    "netsel.store.results": ("Result", "load"),
    "netsel.simulate.run": ("record", "run"),
    "netsel.simulate.rescue": ("SimulationError",),
    "netsel.scenarios.loading": ("load_scenario",),
    "netsel.scenarios.problem": ("problem_of",),
    "netsel.simulate.tables": ("schedule_of",),
    "netsel_agent.checker": ("check_policy",),
    "netsel_agent.mos": ("MosRow", "MosTable", "mos"),
    "netsel_analysis.calibration.table_file": ("read_mos_table",),
    "netsel_agent.policy": ("Policy",),
    "netsel_agent.problem": ("Flow", "Network", "Outcome", "Problem"),
    "netsel_agent.registry": ("default_problem", "make_policy"),
    "netsel_agent.runner": ("OutcomeTable", "play"),
    "netsel_bridge.errors": ("InputError", "NetselError"),
    "netsel_bridge.traffic_types": ("THIN_TYPES", "TRAFFIC_TYPES"),
    "netsel_ns3.scenario.access": ("Access",),
    "netsel_ns3.scenario.networks": ("Lte", "Wifi"),
    "netsel_ns3.scenario.networks.parts": ("Backhaul", "Load", "Outage", "Propagation"),
    "netsel_ns3.scenario.record": ("replace",),
    "netsel_ns3.scenario.routes": ("Ns2Trace", "RandomWaypoint", "Still", "Waypoints"),
    "netsel_ns3.scenario.scenario": ("Obstacle", "Scenario"),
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
