"""One LTE cell and one Wi-Fi hotspot, whose loads change in turn while the user strolls."""

from netsel import Backhaul, Load, Lte, Scenario, Waypoints, Wifi, run_script

scenario = Scenario(
    name="two-cell",
    traffic_types=["voice-call", "live-video", "file-sharing"],
    users=[Waypoints(points_m=[(5, 0), (20, 10)])],
    networks=[
        Lte(
            name="lte",
            position_m=(350, 0),
            bandwidth_mhz=5,
            load=[
                Load(terminals=1, down_mbps=0.5),
                Load(at_fraction=2 / 3, terminals=6, down_mbps=3),
            ],
        ),
        Wifi(
            name="wifi",
            backhaul=Backhaul(down_mbps=4, up_mbps=1, queue_ms=300),
            load=[
                Load(terminals=1, down_mbps=0.3),
                Load(at_fraction=1 / 3, terminals=4, down_mbps=1.1),
                Load(at_fraction=2 / 3, terminals=1, down_mbps=0.3),
            ],
        ),
    ],
)

if __name__ == "__main__":
    run_script(__file__)
