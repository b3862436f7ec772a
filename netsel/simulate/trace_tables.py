"""Makes the tables that `--trace` asks for."""

import numpy as np
import pandas as pd

from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.world import World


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


def packet_table(raw: pd.DataFrame) -> pd.DataFrame:
    """From the plugin's rows, with a `network` column added, to seconds and nulls."""
    arrived_ns = raw["arrived_ns"].where(raw["arrived_ns"] >= 0)
    return (
        raw[["flow", "network", "uplink", "ip_bytes"]]
        .astype({"flow": int, "uplink": bool, "ip_bytes": int})
        .assign(sent_s=raw["sent_ns"] / 1e9, delay_s=(arrived_ns - raw["sent_ns"]) / 1e9)
        .sort_values(["flow", "network"], kind="stable", ignore_index=True)
    )
