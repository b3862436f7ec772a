"""Scores a stored recording again, from its KPIs."""

import math
from typing import Any

import msgspec

from netsel.scenarios.problem import problem_of, with_mos_table
from netsel.store.provenance import scoring_code
from netsel.store.results import Result
from netsel_agent.mos import round_mos
from netsel_bridge.ranges import WORST_MOS
from netsel_ns3.scenario.scenario import Scenario


def rescored(recording: Result, scenario: Scenario) -> Result:
    """What recording `scenario`, which has the same packets, would give."""
    problem = problem_of(scenario)
    table = problem.mos_table
    technology = {network.name: network.technology for network in problem.networks}

    def unrounded(row: Any) -> float:  # row by row, as in a run, which gives the same last digit
        if math.isnan(row.delay_s):
            return WORST_MOS
        kpis = row.throughput_mbps, row.delay_s, row.loss_rate
        return table.unrounded(row.traffic_type, *kpis, technology[row.network])

    flows = recording.flows.assign(mos_unrounded=list(map(unrounded, recording.flows.itertuples())))
    flows["mos"] = round_mos(flows["mos_unrounded"]) if table.rounded else flows["mos_unrounded"]
    scoring = {
        "scenario": msgspec.to_builtins(with_mos_table(scenario)),
        "code": recording.manifest.get("code", {}) | {"scoring": scoring_code()},
    }
    return Result(recording.manifest | scoring, recording.tables | {"flows": flows})
