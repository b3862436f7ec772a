"""Lets a policy choose among the outcomes of a recording, without ns-3."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from netsel.scenarios.problem import problem_of
from netsel.simulate.rescore import rescored
from netsel.store.provenance import scoring_code
from netsel.store.results import Result, load
from netsel_agent.registry import build_policy, parse_policy
from netsel_agent.runner import play
from netsel_analysis.ladder.drawing import outcome_table
from netsel_analysis.ladder.recordings import Recording, in_recorded_order
from netsel_bridge.errors import InputError
from netsel_ns3.scenario.record import convert
from netsel_ns3.scenario.scenario import Scenario, why_no_replay

_log = logging.getLogger("netsel")


def replay(recording: str | Path | Result, policy: str, seed: int | None = None) -> pd.DataFrame:
    """The flows table of a run by this policy. Its seed defaults to the recording's."""
    result = recording if isinstance(recording, Result) else load(recording)
    if result.manifest["kind"] != "recording" or not result.complete:
        raise InputError("replay needs a complete result of `netsel record`")
    scenario = convert(result.manifest["scenario"], Scenario)
    if reason := why_no_replay(scenario):
        raise InputError(f"replay is not valid here: {reason}; use `netsel run`")
    if result.manifest.get("code", {}).get("scoring") != scoring_code():
        stored_mos = result.flows["mos"]
        result = rescored(result, scenario)  # The policy must learn the MOS that its table shows.
        if changed := np.count_nonzero(~np.isclose(result.flows["mos"], stored_mos)):
            _log.warning(
                "Another netsel scored this recording. Replay scores it again, which differs from "
                "the stored MOS in %d of its %d rows.",
                changed,
                len(stored_mos),
            )
    problem = problem_of(scenario)
    flows = in_recorded_order(result.flows, problem.network_names)
    recorded = Recording.from_ordered(flows, len(problem.networks), problem.traffic_types)
    choices = play(
        build_policy(
            parse_policy(policy), problem, result.manifest["seed"] if seed is None else seed
        ),
        outcome_table(recorded.contexts, recorded.outcomes, problem),
    )
    # A flow with no network has choice -1, and the same outcome in each of its rows.
    rows = np.arange(len(choices)) * len(problem.networks) + choices.clip(min=0)
    flows = flows.iloc[rows].reset_index(drop=True)
    flows.loc[choices < 0, ["network", "signal_db"]] = np.nan
    return flows
