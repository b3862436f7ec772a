"""Makes the tables that `--trace` asks for."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from netsel_ns3.scenario.record import microseconds
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.workload import Schedule
from netsel_ns3.scenario.world import STEP_S, World

_PACKET_COLUMNS = {"flow": int, "uplink": bool, "kind": str, "measured": bool, "ip_bytes": int}
_RAW_PACKET_COLUMNS = _PACKET_COLUMNS | {"sent_ns": int, "arrived_ns": int, "lost_at": str}


def signal_table(scenario: Scenario) -> pd.DataFrame:
    """Each user's position, and each network's mean signal there, every 0.1 s."""
    world = World(scenario)
    parts = []
    grid_s = world.grid_s
    for user, track in enumerate(world.tracks):
        x_m, y_m = track.positions_m(grid_s).T
        when = np.full(len(x_m), user), grid_s.round(6)
        parts += [
            pd.DataFrame({"time_s": when[1], "user": user, "x_m": x_m, "y_m": y_m}).assign(
                network=network.name,
                signal_db=world.signal_db(index, *when),
                covered=world.covered(index, *when),
            )
            for index, network in enumerate(scenario.networks)
        ]
    return pd.concat(parts, ignore_index=True)


def packet_rows(path: Path, carried: pd.DataFrame) -> pd.DataFrame:
    """The plugin's rows in one file, with the `network` that `carried` gives each `flow`."""
    return carried.merge(pd.read_csv(path, dtype=_RAW_PACKET_COLUMNS), on="flow")


def packet_table(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """From `packet_rows` to seconds and nulls."""
    raw = pd.concat(parts, ignore_index=True).sort_values(
        ["flow", "network", "sent_ns"], kind="stable", ignore_index=True
    )
    arrived_ns = raw["arrived_ns"].where(raw["arrived_ns"] >= 0)
    return raw[["flow", "network", "uplink", "kind", "measured", "ip_bytes"]].assign(
        sent_s=raw["sent_ns"] / 1e9,
        delay_s=(arrived_ns - raw["sent_ns"]) / 1e9,
        lost_at=raw["lost_at"],
    )


def radio_table(paths: Sequence[Path], scenario: Scenario, seed: int) -> pd.DataFrame:
    """From the plugin's files to a row for each step, user and network, with the user's flow."""
    raw = pd.concat(map(pd.read_csv, paths)).sort_values(
        ["time_us", "user", "network"], ignore_index=True
    )
    time_us, user, network = (raw.pop(x).to_numpy(int) for x in ("time_us", "user", "network"))
    world, schedule = World(scenario), scenario.schedule(len(scenario.users), seed)
    flow = _running_flows(schedule, user, time_us)

    def covered_at(times_us: np.ndarray) -> np.ndarray:
        covered = np.zeros(len(raw), bool)
        for index in range(len(scenario.networks)):
            own = network == index
            covered[own] = world.covered(index, user[own], times_us[own] / 1e6)
        return covered

    # Out of reach the neighbours may pause, except while a flow may still be on the network.
    covered = covered_at(time_us)
    followed = covered | (flow >= 0) & covered_at(schedule.start_us[flow])
    raw.loc[~followed, "sinr_db"] = np.nan
    raw.loc[~covered | (raw["cell"] < 0), ["load", "down_load", "up_load"]] = np.nan
    shares = {name: float for name in raw if name.endswith(("load", "sinr_db", "mcs"))}
    head = pd.DataFrame(
        {
            "time_s": time_us / 1e6,
            "user": user,
            "network": np.array([x.name for x in scenario.networks])[network],
            "flow": pd.Series(flow, dtype="Int64").where(flow >= 0),
        }
    )
    return head.join(raw.astype(shares).assign(cell=raw["cell"].astype("Int64").replace(-1, pd.NA)))


def _running_flows(schedule: Schedule, users: np.ndarray, ends_us: np.ndarray) -> np.ndarray:
    """Each user's last flow to start before a step's end, or -1 if it was over by its start."""
    flows = np.full(len(users), -1)
    for user in np.unique(users):
        own, rows = np.flatnonzero(schedule.user == user), users == user
        started = np.searchsorted(schedule.start_us[own], ends_us[rows])
        latest = own[started - 1]
        running = schedule.finish_us[latest] > ends_us[rows] - microseconds(STEP_S)
        flows[rows] = np.where((started > 0) & running, latest, -1)
    return flows
