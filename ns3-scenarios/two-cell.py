"""One LTE cell and one Wi-Fi hotspot, which become busy in turn while the user strolls."""

from netsel import Backhaul, Load, Lte, Scenario, Waypoints, Wifi, run_script

scenario = Scenario(
    name="two-cell",
    traffic_types=["voice-call", "online-game", "live-video", "file-sharing"],
    users=[Waypoints(points_m=[(5, 0), (20, 10)])],
    networks=[
        # Ample capacity and a long delay. The cell and its backhaul fill up for a while.
        Lte(
            name="lte",
            position_m=(550, 0),
            bandwidth_mhz=5,
            terminal_distance_m=(800, 950),
            backhaul=Backhaul(down_mbps=15),
            load=[
                Load(at_fraction=1 / 3, terminals=2, down_mbps=1.5, backhaul_down_mbps=11),
                Load(at_fraction=2 / 3),
            ],
        ),
        # A short delay behind a DSL line, which others fill in the end.
        Wifi(
            name="wifi",
            backhaul=Backhaul(down_mbps=4, up_mbps=1, queue_ms=250),
            load=[Load(at_fraction=2 / 3, terminals=2, down_mbps=0.5, backhaul_down_mbps=3)],
        ),
    ],
)

if __name__ == "__main__":
    run_script(__file__)
