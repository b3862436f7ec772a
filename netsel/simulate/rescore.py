"""Scores a stored recording again, from its KPIs."""

import msgspec
from msgspec.structs import replace

from netsel.scenarios.problem import problem_of, with_mos_table
from netsel.store.provenance import scoring_code
from netsel.store.results import Result
from netsel_agent.mos import round_mos
from netsel_agent.scoring import score_rows
from netsel_analysis.ladder.recordings import codes
from netsel_ns3.scenario.scenario import Scenario


def rescored(recording: Result, scenario: Scenario) -> Result:
    """What recording `scenario`, which has the same packets, would give."""
    problem = problem_of(scenario)
    flows, table = recording.flows, problem.mos_table
    unrounded = score_rows(
        replace(problem, mos_table=replace(table, rounded=False)),
        codes(flows["traffic_type"], problem.traffic_types),
        codes(flows["network"], problem.network_names),
        *flows[["throughput_mbps", "delay_s", "loss_rate"]].to_numpy().T,
    )
    mos = round_mos(unrounded) if table.rounded else unrounded
    flows = flows.assign(mos=mos, mos_unrounded=unrounded)
    scoring = {
        "scenario": msgspec.to_builtins(with_mos_table(scenario)),
        "code": recording.manifest.get("code", {}) | {"scoring": scoring_code()},
    }
    return Result(recording.manifest | scoring, recording.tables | {"flows": flows})
