"""Makes the tidy tables of a run."""

import math
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from netsel.simulate.session import Session
from netsel_agent.problem import Flow
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.world import World

# From users and times to epochs and conditions.
Epochs = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

_FLOW_COLUMNS = {"flow": int, "user": int, "start_s": float, "traffic_type": object}
_NETWORK_COLUMNS = {"network": object, "available": bool, "signal_db": float}
_KPIS = ("offered_mbps", "throughput_mbps", "delay_s", "jitter_s", "loss_rate", "mos")
_NOT_SENT = (0.0, 0.0, None, None, 1.0, 1.0, 1.0)


def chosen_table(session: Session, epochs: Epochs) -> pd.DataFrame:
    """One row for each finished flow, on the network that it took."""
    return _table(session, epochs, ((x, session.chosen.get(x.id)) for x in session.flows))


def every_network_table(session: Session, epochs: Epochs) -> pd.DataFrame:
    """One row for each flow and network, for the flows measured on every available network."""
    networks = range(len(session.problem.networks))
    flows = (
        flow for flow in session.flows if all(_kpis(session, flow, network) for network in networks)
    )
    return _table(session, epochs, ((flow, network) for flow in flows for network in networks))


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


def signal_table(scenario: Scenario) -> pd.DataFrame:
    """Each user's position, and each network's mean signal there, every 0.1 s."""
    world = World(scenario)
    parts = []
    for user, track in enumerate(world.tracks):
        x_m, y_m = track.positions_m(world.grid_s).T
        when = np.full(len(x_m), user), world.grid_s.round(6)
        parts += [
            pd.DataFrame({"time_s": when[1], "user": user, "x_m": x_m, "y_m": y_m}).assign(
                network=network.name,
                signal_db=world.signal_db(index, *when),
                covered=world.covered(index, *when),
            )
            for index, network in enumerate(scenario.networks)
        ]
    return pd.concat(parts, ignore_index=True)


def packet_table(raw: pd.DataFrame) -> pd.DataFrame:
    """From the plugin's rows, with a `network` column added, to seconds and nulls."""
    arrived_ns = raw["arrived_ns"].where(raw["arrived_ns"] >= 0)
    return (
        raw[["flow", "network", "uplink", "ip_bytes"]]
        .astype({"flow": int, "uplink": bool, "ip_bytes": int})
        .assign(sent_s=raw["sent_ns"] / 1e9, delay_s=(arrived_ns - raw["sent_ns"]) / 1e9)
        .sort_values(["flow", "network"], kind="stable", ignore_index=True)
    )


def _kpis(session: Session, flow: Flow, network: int | None) -> tuple[float | None, ...] | None:
    assert flow.available is not None
    if network is None or not flow.available[network]:
        return _NOT_SENT
    if (flow.id, network) not in session.reports:
        return None
    report, unrounded = session.reports[flow.id, network]
    return (*(getattr(report, name) for name in _KPIS), unrounded)


def _table(
    session: Session, epochs: Epochs, pairs: Iterable[tuple[Flow, int | None]]
) -> pd.DataFrame:
    names, rows = session.problem.network_names, []
    for flow, network in pairs:
        assert flow.available is not None and flow.signal_db is not None
        if kpis := _kpis(session, flow, network):
            where = (
                (None, False, math.nan)
                if network is None
                else (names[network], flow.available[network], flow.signal_db[network])
            )
            rows.append((flow.id, flow.user, flow.time_s, flow.traffic_type, *where, *kpis))
    types = _FLOW_COLUMNS | _NETWORK_COLUMNS | dict.fromkeys((*_KPIS, "mos_unrounded"), float)
    table = pd.DataFrame(rows, columns=list(types)).astype(types).infer_objects()
    epoch, condition = epochs(table["user"].to_numpy(), table["start_s"].to_numpy())
    table.insert(3, "epoch", epoch)
    table.insert(4, "condition", condition)
    return table
