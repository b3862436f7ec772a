"""Lets a policy choose among the outcomes of a recording, without ns-3."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from netsel.scenarios.problem import problem_of
from netsel.scenarios.reward import check_function_is_here
from netsel.simulate.rescore import opened_recording, rescore, rescored
from netsel.store.provenance import scoring_code
from netsel.store.results import Result
from netsel_agent.columns import PER_NETWORK_CONTEXT
from netsel_agent.outcome_table import is_switch, previous_networks
from netsel_agent.registry import build_policy, parse_policy
from netsel_agent.runner import play
from netsel_analysis.ladder.drawing import outcome_table
from netsel_analysis.ladder.recordings import Recording, in_recorded_order
from netsel_bridge.errors import InputError
from netsel_ns3.scenario.reward import Reward
from netsel_ns3.scenario.scenario import why_no_replay

_log = logging.getLogger("netsel")


def replay(
    recording: str | Path | Result,
    policy: str,
    seed: int | None = None,
    *,
    reward: Reward | str | None = None,
) -> pd.DataFrame:
    """The flows table of a run by this policy. Its seed and reward default to the recording's."""
    result, scenario = opened_recording(recording, "replay")
    if reason := why_no_replay(scenario):
        raise InputError(f"replay is not valid here: {reason}; use `netsel run`")
    if reward is None:
        check_function_is_here(scenario.reward)
    else:
        result, scenario = opened_recording(rescore(result, reward), "replay")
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
    recorded = Recording.from_ordered(flows, problem)
    table = outcome_table(recorded.contexts, recorded.outcomes, problem, modelled=False)
    seed = result.manifest["seed"] if seed is None else seed
    choices = play(build_policy(parse_policy(policy), problem, seed), table)
    # A flow with no network has choice -1, and the same outcome in each of its rows.
    rows = np.arange(len(choices)) * len(problem.networks) + choices.clip(min=0)
    flows = flows.iloc[rows].reset_index(drop=True)
    if (choices < 0).any():
        flows.loc[choices < 0, flows.columns.intersection(["network", *PER_NETWORK_CONTEXT])] = (
            np.nan
        )
    if "reward" in flows:
        flows["reward"] = table.rewards_for(choices)
        flows["switched"] = is_switch(previous_networks(table.user, choices), choices)
    return flows
