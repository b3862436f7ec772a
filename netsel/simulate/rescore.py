"""Scores a stored recording again, from its KPIs."""

from pathlib import Path

import msgspec
import numpy as np

from netsel.scenarios.problem import problem_of, with_mos_table
from netsel.scenarios.reward import with_function_read
from netsel.store.provenance import scoring_code
from netsel.store.results import Result, load
from netsel_agent.columns import CONTEXT, MEASURED, SCORES, Columns
from netsel_agent.rewarding import rewards_of
from netsel_analysis.ladder.recordings import codes
from netsel_bridge.errors import InputError
from netsel_ns3.scenario.record import convert, replace
from netsel_ns3.scenario.reward import Reward
from netsel_ns3.scenario.scenario import Scenario


def rescore(recording: str | Path | Result, reward: Reward | str) -> Result:
    """The recording as it would be under another reward. Nothing is simulated or written."""
    result, scenario = opened_recording(recording, "rescore")
    return rescored(result, replace(scenario, reward=with_function_read(reward, Path())))


def opened_recording(recording: str | Path | Result, job: str) -> tuple[Result, Scenario]:
    result = recording if isinstance(recording, Result) else load(recording)
    if result.manifest["kind"] != "recording" or not result.complete:
        raise InputError(f"{job} needs a complete result of `netsel record`")
    return result, convert(result.manifest["scenario"], Scenario)


def rescored(recording: Result, scenario: Scenario) -> Result:
    """What recording `scenario`, which has the same packets, would give."""
    problem, flows = problem_of(scenario), recording.flows
    stored = [x for x in ("flow", "user", "start_s", *CONTEXT, *MEASURED) if x in flows]
    indices = {
        "traffic_type": codes(flows["traffic_type"], problem.traffic_types),
        "network": np.where(flows["available"], codes(flows["network"], problem.network_names), -1),
    }
    columns = Columns(problem, {name: flows[name].to_numpy() for name in stored} | indices)
    scores = {name: columns[name] for name in SCORES if name in flows}
    if "reward" in flows or not problem.reward.is_mos:
        scores |= {"reward": rewards_of(columns)[0], "switched": False}
    scoring = {
        "scenario": msgspec.json.decode(msgspec.json.encode(with_mos_table(scenario))),
        "code": recording.manifest.get("code", {}) | {"scoring": scoring_code()},
    }
    tables = recording.tables | {"flows": flows.assign(**scores)}
    return Result(recording.manifest | scoring, tables)
