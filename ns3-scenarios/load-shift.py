"""The paper's scenario 2 in packets: five networks, three traffic types, three load changes."""

from netsel import Backhaul, Load, Lte, Scenario, Still, Wifi, run_script

scenario = Scenario(
    name="load-shift",
    flows=600,
    traffic_types=["on-demand-video", "live-video", "live-audio"],
    users=[Still(position_m=(0, 0))],
    networks=[
        Lte(
            name="lte-a",
            position_m=(550, 100),
            bandwidth_mhz=5,
            terminal_distance_m=(800, 950),
            backhaul=Backhaul(down_mbps=12),
            load=[
                Load(backhaul_down_mbps=2),
                Load(at_fraction=0.25, terminals=3, down_mbps=1.5),
                Load(at_fraction=0.5, backhaul_down_mbps=10),
                Load(at_fraction=0.75, backhaul_down_mbps=7),
            ],
        ),
        Lte(
            name="lte-b",
            position_m=(-500, 400),
            carrier_mhz=1840,
            bandwidth_mhz=5,
            terminal_distance_m=(900, 1050),
            backhaul=Backhaul(down_mbps=10),
            load=[
                Load(terminals=3, down_mbps=1.5),
                Load(at_fraction=0.25, backhaul_down_mbps=6),
                Load(at_fraction=0.5, backhaul_down_mbps=1),
                Load(at_fraction=0.75, backhaul_down_mbps=8.5),
            ],
        ),
        Wifi(
            name="wifi-a",
            position_m=(12, 5),
            backhaul=Backhaul(down_mbps=12, up_mbps=2),
            load=[
                Load(backhaul_down_mbps=9),
                Load(at_fraction=0.25, terminals=1, down_mbps=0.3),
                Load(at_fraction=0.5, terminals=1, down_mbps=0.3, backhaul_down_mbps=11),
            ],
        ),
        Wifi(
            name="wifi-b",
            position_m=(-20, -10),
            channel=44,
            backhaul=Backhaul(down_mbps=10, up_mbps=2, delay_ms=15),
            load=[
                Load(terminals=2, down_mbps=0.3, backhaul_down_mbps=8.5),
                Load(at_fraction=0.5, backhaul_down_mbps=6),
                Load(at_fraction=0.75, terminals=1, down_mbps=0.3),
            ],
        ),
        # Fast but lossy: good for TCP, which repairs losses, and bad for live video.
        Wifi(
            name="wifi-c",
            position_m=(5, 30),
            band_ghz=2.4,
            channel=6,
            backhaul=Backhaul(down_mbps=14, up_mbps=4, delay_ms=6, loss_rate=0.008),
            load=[
                Load(backhaul_down_mbps=1),
                Load(at_fraction=0.25, backhaul_down_mbps=12),
                Load(at_fraction=0.5, backhaul_down_mbps=1),
                Load(at_fraction=0.75, backhaul_down_mbps=12),
            ],
        ),
    ],
)

if __name__ == "__main__":
    run_script(__file__)
