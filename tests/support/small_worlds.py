"""Scenarios small enough for a test to simulate packet by packet."""

import netsel
from netsel import Backhaul, Load, Lte, Still, Wifi

LTE = Lte(name="lte", position_m=(300, 0), bandwidth_mhz=3)
WIFI = Wifi(name="wifi", backhaul=Backhaul(down_mbps=4, up_mbps=2))
BUSY_WIFI = netsel.replace(
    WIFI, load=[Load(terminals=1, down_mbps=0.2), Load(at_fraction=0.5, backhaul_down_mbps=3.5)]
)


def scenario(**fields):
    defaults = {
        "name": "small",
        "flows": 8,
        "flow_duration_s": 0.4,
        "drain_s": 0.3,
        "warmup_s": 1,
        "traffic_types": ["voice-call", "live-video", "on-demand-audio"],
        "networks": [LTE, BUSY_WIFI],
        "users": [Still(position_m=(10, 0))],
    }
    return netsel.Scenario(**defaults | fields)
