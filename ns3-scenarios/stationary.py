"""The paper's scenario 1 in packets: five unlike networks, all 11 traffic types, steady load."""

from netsel import Backhaul, Load, Lte, Scenario, Still, Wifi, run_script

scenario = Scenario(
    name="stationary",
    flows=600,
    users=[Still(position_m=(0, 0))],
    networks=[
        Lte(
            name="lte-a",
            position_m=(450, 100),
            bandwidth_mhz=5,
            load=[Load(terminals=1, down_mbps=0.3, backhaul_down_mbps=2)],
        ),
        # Farther away, with a distant core.
        Lte(
            name="lte-b",
            position_m=(-600, 450),
            carrier_mhz=1840,
            bandwidth_mhz=5,
            core_delay_ms=40,
            load=[Load(terminals=1, down_mbps=0.3)],
        ),
        # Quick to answer, but behind a slow DSL line.
        Wifi(
            name="wifi-a",
            position_m=(12, 5),
            backhaul=Backhaul(down_mbps=3, up_mbps=0.8, delay_ms=8),
            load=[Load(terminals=1, down_mbps=0.2)],
        ),
        # Shared with a busy office.
        Wifi(
            name="wifi-b",
            position_m=(-20, -10),
            channel=44,
            backhaul=Backhaul(down_mbps=10, up_mbps=2, delay_ms=15),
            load=[Load(terminals=2, down_mbps=0.2, backhaul_down_mbps=7)],
        ),
        # Fast but lossy.
        Wifi(
            name="wifi-c",
            position_m=(5, 30),
            band_ghz=2.4,
            channel=6,
            backhaul=Backhaul(down_mbps=30, up_mbps=10, delay_ms=6, loss_rate=0.015),
            load=[Load(backhaul_down_mbps=2)],
        ),
    ],
)

if __name__ == "__main__":
    run_script(__file__)
