"""Names the code that a result rests on, for its manifest and its key."""

from functools import cache
from typing import Any

from netsel.store.code_digests import (
    digest,
    files_digest,
    imports_digest,
    module_digest,
    package_digest,
    python_digest,
)
from netsel_agent.registry import PolicySpec, classes_behind, resolved_params
from netsel_agent.reward_range import reward_range
from netsel_ns3.process.install import ns3_version, plugin_sources

# Whatever else lies in these two packages counts, so a new or moved module is never missed.
_NO_EFFECT = (
    "netsel_bridge.errors",
    "netsel_bridge.sockets",
    "netsel_ns3.process.install",
    "netsel_ns3.sim.pilot",
    "netsel_ns3.sim.validation",
)


@cache
def simulator_code() -> dict[str, str]:
    """All that makes the packets, and turns them into a table of KPIs."""
    plugin = plugin_sources()
    python = [package_digest(name, without=_NO_EFFECT) for name in ("netsel_ns3", "netsel_bridge")]
    python.append(imports_digest("netsel.simulate.simulators", within="netsel"))
    python.append(module_digest("netsel.simulate.run"))
    return {
        "ns3": ns3_version(),
        "plugin": files_digest(plugin, [*plugin.rglob("*.h"), *plugin.rglob("*.cc")]),
        "python": digest(python),
    }


def scoring_code() -> str:
    """All that turns KPIs into scores and rewards."""
    scoring = imports_digest(reward_range.__module__, within="netsel_agent")
    return digest([scoring, module_digest("netsel.simulate.rescore")])


def policy_code(spec: PolicySpec) -> dict[str, Any]:
    """A user's policy may build on any shipped one, so it rests on them all."""
    if spec.source is None:
        classes = classes_behind(spec)
        sources = [imports_digest(each.__module__, within="netsel_agent") for each in classes]
        shipped = digest([sources, [each.__name__ for each in classes]])
        files = {}
    else:
        shipped = package_digest("netsel_agent")
        files = {name: python_digest(module.source) for name, module in spec.modules.items()}
        files[spec.file] = python_digest(spec.source)
    builder = module_digest("netsel_agent.registry")
    caller = imports_digest("netsel.simulate.deciders", within="netsel")
    return {
        "name": spec.name,
        "params": resolved_params(spec),
        "shipped": digest([shipped, builder, caller]),
        "user": files,
    }
