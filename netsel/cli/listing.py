"""`netsel list`."""

import textwrap

import typer


def list_names() -> None:
    """List the scenarios, policies and traffic types."""
    from netsel.scenarios.shipped import shipped_scenarios, summary_of
    from netsel_agent.policies import OTHER_FORMS, POLICIES, shipped_class
    from netsel_bridge.traffic_types import TRAFFIC_TYPES

    lines = ["Scenarios"]
    lines += [f"  {name:24}{summary_of(path)}" for name, path in shipped_scenarios().items()]
    lines += ["", "Policies"]
    for name in POLICIES:
        policy = shipped_class(name)
        parameters = ", ".join(policy.Parameters.__struct_encode_fields__)
        lines.append(f"  {name:24}{policy.summary}" + (f" [{parameters}]" if parameters else ""))
    lines += [f"  {form:24}{summary}" for form, summary in OTHER_FORMS.items()]
    lines += ["", "Traffic types"]
    lines += ["  " + x for x in textwrap.wrap(", ".join(TRAFFIC_TYPES), 96, break_on_hyphens=False)]
    typer.echo("\n".join(lines))
