"""What a policy is told about a scenario, and the MOS table that scores its flows."""

from pathlib import Path
from typing import TypeVar

import msgspec

from netsel.scenarios.reward import with_reward
from netsel.scenarios.traffic import with_curves, with_frames_read
from netsel_agent.mos import MosTable, default_table
from netsel_agent.problem import Network, Problem
from netsel_analysis.calibration.table_file import read_mos_table
from netsel_bridge.errors import InputError
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.workload import Workload
from netsel_ns3.scenario.world import World

_W = TypeVar("_W", bound=Workload)


def problem_of(scenario: Scenario) -> Problem:
    return workload_problem(
        scenario,
        tuple(Network(network.name, network.technology) for network in scenario.networks),
        scenario.flows * (len(scenario.users) if scenario.shared_agent else 1),
        changes=len(World(scenario).epoch_starts(0)[0]) - 1,
    )


def workload_problem(
    workload: Workload, networks: tuple[Network, ...], horizon: int, changes: int | None
) -> Problem:
    listed = tuple(with_frames_read(workload.traffic_types, Path()))
    if listed != workload.traffic_types:
        workload = msgspec.structs.replace(workload, traffic_types=listed)
    traffic = tuple(entry.type for entry in workload.mix.values())
    table = with_curves(mos_table_of(workload), traffic)
    problem = Problem(networks, table, horizon, workload.distinct_traffic_types, changes, traffic)
    return with_reward(problem, workload.reward)


def mos_table_of(workload: Workload) -> MosTable:
    if isinstance(workload.mos_table, str):
        return read_mos_table(workload.mos_table, workload.round_mos)
    rows = workload.mos_table or msgspec.to_builtins(default_table().rows)
    try:
        return msgspec.convert({"rows": rows, "rounded": workload.round_mos}, MosTable)
    except msgspec.ValidationError as error:
        raise InputError(f"mos_table: {error}") from None


def with_mos_table(workload: _W) -> _W:
    """With the rows of its table, the default one too, as a result stores them."""
    rows = tuple(msgspec.to_builtins(mos_table_of(workload).rows))
    return msgspec.structs.replace(workload, mos_table=rows)
