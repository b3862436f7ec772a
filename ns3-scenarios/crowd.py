"""Ten learning users in one square, who load each other on three small networks."""

from netsel import Backhaul, Lte, Scenario, Still, Wifi, run_script

scenario = Scenario(
    name="crowd",
    flows=60,
    traffic_types=["voice-call", "live-video", "web-browsing"],
    users=[Still(position_m=(6 * column, 8 * row)) for column in range(5) for row in range(2)],
    shared_agent=False,
    networks=[
        Lte(name="lte", position_m=(400, 0), bandwidth_mhz=3),
        Wifi(name="wifi-a", position_m=(0, 15), backhaul=Backhaul(down_mbps=8, up_mbps=2)),
        Wifi(
            name="wifi-b",
            position_m=(25, -8),
            channel=44,
            backhaul=Backhaul(down_mbps=8, up_mbps=2),
        ),
    ],
)

if __name__ == "__main__":
    run_script(__file__)
