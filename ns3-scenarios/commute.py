"""A four-minute walk round a block, past three hotspots and through an underpass."""

from netsel import (
    Backhaul,
    Load,
    Lte,
    Obstacle,
    Propagation,
    Scenario,
    Waypoints,
    Wifi,
    run_script,
)

through_walls = Propagation(extra_loss_db=6, shadowing_db=3, shadowing_distance_m=25)

scenario = Scenario(
    name="commute",
    flows=640,
    traffic_types=["online-game", "web-browsing", "live-video"],
    users=[
        Waypoints(
            points_m=[(0, 0), (110, 0), (110, 58), (0, 58), (0, 0)], segment_starts=[0, 1, 2, 3]
        )
    ],
    obstacles=[Obstacle(centre_m=(12, 58), radius_m=11, loss_db=40)],
    networks=[
        Lte(
            name="lte",
            position_m=(450, 250),
            bandwidth_mhz=5,
            propagation=Propagation(shadowing_db=4, shadowing_distance_m=50),
            backhaul=Backhaul(down_mbps=20),
            load=[Load(backhaul_down_mbps=4)],
        ),
        Wifi(
            name="home",
            position_m=(8, 8),
            propagation=through_walls,
            backhaul=Backhaul(down_mbps=30, up_mbps=10, delay_ms=6),
        ),
        # A strong signal, and a line that its guests keep full.
        Wifi(
            name="cafe",
            position_m=(95, -6),
            channel=44,
            propagation=through_walls,
            terminal_distance_m=(3, 10),
            backhaul=Backhaul(down_mbps=4, up_mbps=1, queue_ms=250),
            load=[Load(terminals=1, down_mbps=0.2, backhaul_down_mbps=3.6)],
        ),
        # Fast, over a lossy wireless backhaul.
        Wifi(
            name="station",
            position_m=(80, 66),
            channel=149,
            propagation=through_walls,
            backhaul=Backhaul(down_mbps=20, up_mbps=5, delay_ms=8, loss_rate=0.012),
        ),
    ],
)

if __name__ == "__main__":
    run_script(__file__)
