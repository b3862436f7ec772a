"""`netsel list`."""

import textwrap

import typer


def list_names() -> None:
    """List the scenarios, policies and traffic types."""
    from netsel.scenarios.shipped import shipped_scenarios, summary_of
    from netsel_agent.catalogue import POLICIES
    from netsel_bridge.traffic_types import TRAFFIC_TYPES

    lines = ["Scenarios"]
    lines += [f"  {name:24}{summary_of(path)}" for name, path in shipped_scenarios().items()]
    lines += ["", "Policies"]
    for name, entry in POLICIES.items():
        parameters = f" [{', '.join(entry.parameters)}]" if entry.parameters else ""
        lines.append(f"  {name:24}{entry.summary}{parameters}")
    lines += ["", "Traffic types"]
    lines += ["  " + x for x in textwrap.wrap(", ".join(TRAFFIC_TYPES), 96, break_on_hyphens=False)]
    typer.echo("\n".join(lines))
