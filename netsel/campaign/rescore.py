"""Makes a recording from a stored one that differs only in how it is scored.

No policy steers a recording, so its packets do not depend on the MOS table or on rounding.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from netsel.folders import stored_manifest
from netsel.results import Result
from netsel.scenarios import problem_of
from netsel.spec import RunSpec
from netsel_agent.mos import round_mos
from netsel_agent.problem import WORST_MOS
from netsel_ns3.scenario import Scenario

Scoring = dict[str, Any]


def stored_scorings(runs: Path) -> list[Scoring]:
    """Each distinct way in which the recordings under `runs` are scored."""
    scorings = []
    for manifest in map(stored_manifest, sorted(runs.glob("*"))):
        if manifest and manifest["kind"] == "recording":
            scoring = {name: manifest["scenario"][name] for name in ("mos_table", "round_mos")}
            if scoring not in scorings:
                scorings.append(scoring)
    return scorings


def twins(recording: RunSpec, scorings: list[Scoring]) -> Iterator[RunSpec]:
    """The same recording under each scoring."""
    for scoring in scorings:
        yield replace(recording, scenario=replace(recording.scenario, **scoring))


def rescored(twin: Result, scenario: Scenario) -> Result:
    problem = problem_of(scenario)
    table = problem.mos_table
    technology = {network.name: network.technology for network in problem.networks}

    def unrounded(row: Any) -> float:  # row by row, as in a run, which gives the same last digit
        if math.isnan(row.delay_s):
            return WORST_MOS
        kpis = row.throughput_mbps, row.delay_s, row.loss_rate
        return table.unrounded(row.traffic_type, *kpis, technology[row.network])

    flows = twin.flows.assign(mos_unrounded=list(map(unrounded, twin.flows.itertuples())))
    flows["mos"] = round_mos(flows["mos_unrounded"]) if table.rounded else flows["mos_unrounded"]
    return Result(twin.manifest | {"scenario": scenario}, twin.tables | {"flows": flows})
