"""Makes the tidy tables of a run."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from netsel.simulate.flow_log import KPIS, NONE
from netsel.simulate.session import Session
from netsel_agent.columns import PER_FLOW_CONTEXT, PER_NETWORK_CONTEXT
from netsel_agent.outcome_table import is_switch
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.world import World

# From users and times to epochs and conditions.
Epochs = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def chosen_table(session: Session, epochs: Epochs) -> pd.DataFrame:
    """One row for each finished flow, on the network that it took."""
    chosen, outcomes = session.log.column("chosen"), _outcomes(session)
    outcome = np.where(chosen == NONE, 0, outcomes[np.arange(len(chosen)), chosen])
    rows = np.flatnonzero(outcome != NONE)
    return _table(session, epochs, rows, chosen[rows], outcome[rows])


def every_network_table(session: Session, epochs: Epochs) -> pd.DataFrame:
    """One row for each flow and network, for the flows measured on every available network."""
    outcomes = _outcomes(session)
    rows = np.flatnonzero((outcomes != NONE).all(axis=1))
    networks = np.tile(np.arange(outcomes.shape[1], dtype=np.int16), len(rows))
    return _table(session, epochs, rows, networks, outcomes[rows].ravel(), outcomes.shape[1])


def context_table(session: Session) -> pd.DataFrame:
    """One row for each flow and network, with what was known of it before the choice."""
    log, names = session.log, session.problem.network_names
    flow = log.column("flow").astype(int)
    columns = {
        "flow": flow.repeat(len(names)),
        "network": _named(np.tile(np.arange(len(names)), len(flow)), names),
        "available": log.column("available").ravel().astype(bool),
        **{name: log.column(name).ravel() for name in PER_NETWORK_CONTEXT},
        **{name: log.column(name).repeat(len(names)) for name in PER_FLOW_CONTEXT},
    }
    return pd.DataFrame(columns, copy=False)


def schedule_of(scenario: Scenario, seed: int) -> pd.DataFrame:
    """Each flow with each network's coverage and signal, without simulating."""
    world, schedule = World(scenario), scenario.schedule(len(scenario.users), seed)
    when = schedule.user, schedule.start_us / 1e6
    epoch, condition = world.epochs(*when)
    flows = pd.DataFrame(
        {"flow": np.arange(len(epoch)), "user": when[0], "start_s": when[1], "epoch": epoch}
    ).assign(condition=condition, traffic_type=schedule.traffic_type)
    return pd.concat(
        flows.assign(
            network=network.name,
            available=world.covered(index, *when),
            signal_db=world.signal_db(index, *when),
        )
        for index, network in enumerate(scenario.networks)
    ).sort_values("flow", kind="stable", ignore_index=True)


def _outcomes(session: Session) -> np.ndarray:
    """As [flow, network]. A network out of reach has the outcome of a flow that was not sent."""
    return np.where(session.log.column("available"), session.log.column("outcome"), 0)


def _table(
    session: Session,
    epochs: Epochs,
    rows: np.ndarray,
    networks: np.ndarray,
    outcomes: np.ndarray,
    repeats: int = 1,
) -> pd.DataFrame:
    """Each of the log's `rows`, `repeats` times, with one of `networks` and of `outcomes`."""
    log, problem = session.log, session.problem
    flow, user = (log.column(name)[rows].astype(int) for name in ("flow", "user"))
    start_s = log.column("start_s")[rows]
    epoch, condition = epochs(user, start_s)
    per_flow = {"flow": flow, "user": user, "start_s": start_s}
    per_flow |= {"epoch": epoch, "condition": condition}
    cells, has_network = (rows.repeat(repeats), networks), networks != NONE
    columns = {name: column.repeat(repeats) for name, column in per_flow.items()} | {
        "traffic_type": _named(log.column("traffic_type")[cells[0]], problem.traffic_types),
        "network": _named(networks, (*problem.network_names, None)),
        "available": log.column("available")[cells].astype(bool) & has_network,
        **{x: np.where(has_network, log.column(x)[cells], np.nan) for x in PER_NETWORK_CONTEXT},
        **{name: log.column(name)[cells[0]] for name in PER_FLOW_CONTEXT},
    }
    columns |= {name: log.kpi(name, outcomes) for name in KPIS}
    columns["switched"] = is_switch(log.column("previous")[cells[0]], networks) & (outcomes > 0)
    return pd.DataFrame(columns, copy=False)


def _named(indices: np.ndarray, names: Sequence[str | None]) -> pd.Series:
    return pd.Series(np.array(names, object)[indices], dtype=object).infer_objects()
