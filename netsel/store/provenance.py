"""Names the code that a result rests on, for its manifest and its key."""

from functools import cache
from typing import Any

from netsel.store.code_digests import (
    digest,
    files_digest,
    imports_digest,
    package_digest,
    python_digest,
)
from netsel_agent.mos import MosTable
from netsel_agent.registry import PolicySpec, modules_behind, resolved_params
from netsel_ns3.process.install import ns3_version, plugin_sources


@cache
def simulator_code() -> dict[str, str]:
    """All that makes the packets, and turns them into a table of KPIs."""
    from netsel.simulate.spec import RunSpec

    module, plugin = RunSpec.__module__, plugin_sources()
    python = [*map(package_digest, ("netsel_ns3", "netsel_bridge"))]
    python.append(imports_digest(module, within=module.rpartition(".")[0]))
    return {
        "ns3": ns3_version(),
        "plugin": files_digest(plugin, [*plugin.rglob("*.h"), *plugin.rglob("*.cc")]),
        "python": digest(python),
    }


def scoring_code() -> str:
    return imports_digest(MosTable.__module__, within="netsel_agent")


def policy_code(spec: PolicySpec) -> dict[str, Any]:
    """A user's policy may build on any shipped one, so it rests on them all."""
    if spec.source is None:
        shipped = digest([imports_digest(name, "netsel_agent") for name in modules_behind(spec)])
        files = {}
    else:
        shipped = package_digest("netsel_agent")
        files = {name: python_digest(module.source) for name, module in spec.modules.items()}
        files[spec.file] = python_digest(spec.source)
    return {"name": spec.name, "params": resolved_params(spec), "shipped": shipped, "user": files}
