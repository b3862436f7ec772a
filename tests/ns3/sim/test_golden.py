"""One small recording for each technology, kept so that any change of the packet model shows.

After a change that is meant, run this file as a script, and say in the changelog what moved.
"""

from pathlib import Path

import pandas as pd
import pytest

import netsel
from netsel import Backhaul, Load, Lte, Propagation, Wifi

FOLDER = Path(__file__).with_name("golden")
COLUMNS = ["traffic_type", "signal_db", "throughput_mbps", "delay_s", "jitter_s", "loss_rate"]
SHARED = {
    "propagation": Propagation(shadowing_db=3),
    "backhaul": Backhaul(down_mbps=20, up_mbps=5, loss_rate=0.003),
    "load": [
        Load(terminals=2, down_mbps=1, up_mbps=0.2, backhaul_down_mbps=2),
        Load(at_fraction=0.5, terminals=1, down_mbps=3, transport="tcp"),
    ],
}
NETWORKS = {
    "lte": Lte(name="lte", position_m=(600, 0), bandwidth_mhz=5, **SHARED),
    "wifi": Wifi(name="wifi", **SHARED),
}


def record(network):
    scenario = netsel.Scenario(
        name="golden",
        networks=[network],
        users=[netsel.Waypoints(points_m=[(10, 0), (40, 0)], speed_mps=3)],
        traffic_types=["online-game", "meeting-video", "web-browsing", "file-sharing"],
        flows=10,
        flow_duration_s=0.6,
        drain_s=0.3,
        warmup_s=1,
    )
    return netsel.record(scenario, seed=1).flows[COLUMNS]


@pytest.mark.parametrize("name", NETWORKS)
def test_the_packet_model_has_not_changed(name):
    stored = pd.read_csv(FOLDER / f"{name}.csv")
    pd.testing.assert_frame_equal(
        record(NETWORKS[name]), stored, check_dtype=False, rtol=1e-8, atol=0
    )


if __name__ == "__main__":
    for name, network in NETWORKS.items():
        record(network).to_csv(FOLDER / f"{name}.csv", index=False, float_format="%.10g")
