"""The range of a reward, which policies need to know before the first flow."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import numpy as np
from msgspec.structs import replace

from netsel_agent.charges import usual_charges
from netsel_agent.columns import Columns
from netsel_agent.implied import MEAN_DOWNLOAD_MB
from netsel_agent.problem import Problem
from netsel_agent.reward_function import called, loaded
from netsel_agent.rewarding import rewards_of
from netsel_bridge.ranges import BEST_MOS, MAX_REWARD, WORST_MOS

_FAST_MBPS = 50
# Throughput, delay and loss from flawless to useless, and a flow that delivered nothing.
_KPIS = [*product((_FAST_MBPS, 2, 0.05), (0.005, 0.1, 2), (0, 0.02, 0.5)), (0, np.nan, 1)]
_ORIGIN = ", made up to try the function"


def reward_range(problem: Problem, bounds: Sequence[float] | None) -> Sequence[float]:
    """The lowest and highest reward: the user's `bounds`, or else those of usual flows."""
    terms = problem.reward
    if terms.function:
        loaded(terms.function, problem.reward_sources)
        return bounds or _tried_range(replace(problem, horizon=1, changes=None))
    dearest = float(usual_charges(problem).max()) + terms.switch_cost
    return bounds or (WORST_MOS - dearest, BEST_MOS - min(terms.cost_per_flow, default=0.0))


@lru_cache(maxsize=32)
def _tried_range(problem: Problem) -> tuple[float, float]:
    found = []
    for traffic_type in range(len(problem.traffic_types)):
        columns = _made_up_flows(problem, traffic_type)
        with np.errstate(all="ignore"):
            rewards = np.array([x for x in called(columns, strict=False) if x is not None])
            # A function may rightly assume things that only some of these flows break.
            if not (usable := np.abs(rewards) <= MAX_REWARD).any(axis=(0, 1)).all():
                rewards_of(columns)  # It raises the first fault.
        found += rewards[usable].tolist()
    lowest, highest = min(found), max(found)
    return lowest, highest if highest > lowest else lowest + max(abs(lowest), 1.0)


def _made_up_flows(problem: Problem, traffic_type: int) -> Columns:
    networks = np.arange(len(problem.networks))
    throughput_mbps, delay_s, loss_rate = np.array(_KPIS).T[..., None].repeat(len(networks), axis=2)
    traffic = problem.traffic_of(problem.traffic_types[traffic_type])
    if traffic and traffic.is_download and traffic.is_transfer:  # The fastest ones must finish.
        size_mb = traffic.download_mb or MEAN_DOWNLOAD_MB[traffic.source]
        ample_mbps = max(2 * 8 * size_mb / traffic.mean_duration_s, _FAST_MBPS)
        throughput_mbps[throughput_mbps == _FAST_MBPS] = ample_mbps
    offered_mbps = np.maximum(throughput_mbps, 0.05)
    if traffic and traffic.is_stream:
        offered_mbps = np.full_like(offered_mbps, max(traffic.down_mbps, traffic.up_mbps))
    busy = np.linspace(0, 1, len(_KPIS))[:, None]
    given = {
        "flow": 0,
        "user": 0,
        "start_s": 0.0,
        "x_m": 0.0,
        "y_m": 0.0,
        "speed_mps": 1.0,
        "traffic_type": np.array(traffic_type),
        "network": networks,
        "load": busy,
        **dict.fromkeys(("signal_db", "sinr_db"), 40 * (1 - busy)),
        "offered_mbps": offered_mbps,
        "throughput_mbps": np.minimum(throughput_mbps, offered_mbps),
        "delay_s": delay_s,
        "jitter_s": delay_s / 10,
        "loss_rate": loss_rate,
    }
    return Columns(problem, given, modelled=True, origin=_ORIGIN)
