"""Draws short, legal scenarios that use every field, and the options of a run for each."""

import math
import random

import msgspec

import netsel
from netsel import Backhaul, Load, Lte, Obstacle, Outage, Propagation, Wifi

LTE_CARRIERS_MHZ = (806, 942.5, 1840, 2140, 2145, 2655)
# (band in GHz, width in MHz): channels. Few, so that cells often share spectrum.
WIFI_CHANNELS = {
    (2.4, 20): (1, 3, 6, 13),
    (2.4, 40): (3, 6, 11),
    (5, 20): (36, 40, 149),
    (5, 40): (38, 46),
    (5, 80): (42, 155),
    (5, 160): (50,),
    (6, 20): (1, 5),
    (6, 40): (3,),
    (6, 80): (7,),
    (6, 160): (15,),
}
SOURCES = ("voice", "game", "video", "constant")
ATTRIBUTES = (
    {"ns3::TcpL4Protocol::SocketType": "ns3::TcpBbr"},
    {"ns3::TcpL4Protocol::SocketType": "ns3::TcpNewReno", "ns3::TcpSocketBase::Sack": False},
    {"ns3::TcpSocket::SegmentSize": 536},
    {"ns3::WifiRemoteStationManager::RtsCtsThreshold": 0},
    {"ns3::LteEnbPhy::NoiseFigure": 3},
)


class Draw(random.Random):
    def scale(self, least, most):
        """Even on a logarithmic scale."""
        return float(f"{math.exp(self.uniform(math.log(least), math.log(most))):.3g}")

    def whole(self, least, most):
        return round(self.scale(least, most))

    def point(self, reach_m):
        return self.randint(-reach_m, reach_m), self.randint(-reach_m, reach_m)

    def some(self, **fields):
        """About half of the fields. The others keep their defaults."""
        return {name: value for name, value in fields.items() if self.random() < 0.5}

    def several(self, make, counts):
        return [make(self) for _ in range(self.choice(counts))]


def random_scenario(seed, only=None):
    """`only` is "lte" or "wifi" for networks of that kind alone."""
    draw = Draw(seed)
    kinds = {"lte": [_lte], "wifi": [_wifi], None: [_lte, _wifi]}[only]
    networks = [draw.choice(kinds)(draw, f"n{i}") for i in range(draw.choice([1, 1, 2, 2, 3]))]
    poisson = {"arrivals": "poisson", "arrival_rate_hz": draw.scale(0.7, 5)}
    own_lengths = draw.random() < 0.15
    return netsel.Scenario(
        name=f"random-{seed}",
        networks=networks,
        users=draw.several(_route, [1, 1, 1, 2, 3]),
        flows=draw.randint(2, 6),
        flow_duration_s=None if own_lengths else draw.scale(0.1, 1),
        drain_s=draw.scale(0.01, 0.6),
        warmup_s=draw.choice([1.6, 2, 3]),
        obstacles=draw.several(_obstacle, [0, 0, 1, 2]),
        attributes=draw.choice(ATTRIBUTES) if draw.random() < 0.25 else {},
        **(poisson if draw.random() < 0.3 and not own_lengths else {}),
        **draw.some(
            traffic_types=[
                *draw.sample(netsel.TRAFFIC_TYPES, draw.randint(1, 4)),
                *draw.several(_traffic, [0, 1]),
            ],
            shared_agent=True,
            world_seed=draw.randint(0, 1000),
            sleep_idle_terminals=False,
            round_mos=False,
            mos_table=_stricter_mos_table(),
        ),
        fast_neighbours=draw.random() < 0.85,
        reward=_reward(Draw(f"reward {seed}"), networks),
    )


def _reward(draw, networks):
    """On the MOS, which every policy can serve."""
    return netsel.Reward(
        **draw.some(
            cost_per_mb={draw.choice(networks).name: draw.scale(0.001, 1)},
            cost_per_flow={draw.choice(networks).name: draw.scale(0.01, 2)},
            switch_cost=draw.scale(0.01, 2),
            bounds=(-draw.scale(1, 10), 5),
            usual=(draw.randint(0, 2), 5),
        )
    )


def random_run(seed, scenario):
    """Keyword arguments of `netsel.run`."""
    draw = Draw(f"run {seed}")
    alone = len(scenario.users) == 1 and scenario.arrivals == "sequential"
    return {
        "policy": "random",
        "seed": draw.randint(0, 10**6),
        "split": draw.random() < 0.8,
        "oracle_share": 0.5 if alone and draw.random() < 0.2 else 0.0,
    }


def _stricter_mos_table():
    rows = netsel.default_problem(1).mos_table.rows
    return [msgspec.structs.asdict(row) | {"gamma": row.gamma - 0.2} for row in rows]


def _traffic(draw):
    rates = draw.some(down_mbps=draw.scale(0.2, 30), up_mbps=draw.scale(0.2, 3))
    rates |= draw.some(frames_hz=draw.scale(5, 120), source=draw.choice(SOURCES))
    frames = [(x / 50, draw.whole(10, 20_000), x % 3 == 2) for x in range(draw.randint(2, 30))]
    lead_in = {"lead_in_s": draw.scale(0.05, 0.5)}
    sort = draw.choice(
        [
            {"like": draw.choice(["live-video", "online-game"])} | lead_in | rates,
            {"like": "meeting-video", "frames": frames} | lead_in,
            {"like": "on-demand-video", "segment_s": draw.scale(0.1, 2)} | lead_in,
            {"like": "web-browsing", "download_mb": draw.scale(0.001, 2)},
        ]
    )
    others = draw.some(share=draw.scale(0.3, 0.9), deadline_ms=draw.scale(5, 500))
    return netsel.Traffic(
        name=draw.choice(["own", "My XR"]), duration_s=(0.1, draw.scale(0.1, 1)), **sort, **others
    )


def _route(draw):
    points_m = [draw.point(60) for _ in range(draw.randint(2, 4))]
    return draw.choice(
        [
            netsel.Still(position_m=draw.point(25)),
            netsel.Waypoints(
                points_m=points_m,
                **draw.some(
                    speed_mps=draw.scale(1, 150),
                    pauses_s=[draw.choice([0, 0.5]) for _ in points_m],
                    segment_starts=[1],
                ),
            ),
            netsel.RandomWaypoint(
                corners_m=((-40, -40), (draw.randint(0, 99), 40)),
                **draw.some(speed_mps=(2, draw.scale(2, 60)), pause_s=draw.scale(0.1, 2)),
            ),
            netsel.Ns2Trace(
                points=[(2.5 * i, *point) for i, point in enumerate(points_m)],
                start_s=None if len(points_m) % 2 else len(points_m) / 2,
            ),
        ]
    )


def _obstacle(draw):
    return Obstacle(
        centre_m=draw.point(40), radius_m=draw.randint(3, 30), loss_db=draw.scale(3, 120)
    )


def _outage(draw):
    return Outage(at_fraction=round(draw.random(), 2), duration_s=draw.scale(0.01, 4))


def _loads(draw):
    loads = []
    for at_fraction in sorted(draw.sample([0, 0.3, 0.6, 1], draw.choice([0, 1, 1, 2, 3]))):
        terminals = draw.choice([0, 1, 1, 2, 3, 5, 5, 16])
        on_air = draw.some(
            down_mbps=draw.scale(0.1, 20) / max(terminals, 1),
            up_mbps=draw.scale(0.1, 10) / max(terminals, 1),
            transport="tcp",
        )
        wired = draw.some(
            ramp_fraction=0.25,
            backhaul_down_mbps=draw.scale(0.1, 10),
            backhaul_up_mbps=draw.scale(0.1, 10),
        )
        loads.append(
            Load(
                at_fraction=at_fraction, terminals=terminals, **on_air if terminals else {}, **wired
            )
        )
    return loads


def _cell(draw, name, reach_m):
    """`reach_m` is about how far such a cell is heard."""
    propagation = draw.some(
        exponent=draw.scale(2, 4),
        extra_loss_db=draw.randint(-10, 15),
        shadowing_db=draw.randint(1, 10),
        shadowing_distance_m=draw.whole(2, 200),
        fading=draw.choice(["none", "rayleigh"]),
        rician_k_db=draw.randint(-10, 20),
        doppler_hz=draw.scale(0.5, 500),
    )
    backhaul = draw.some(
        down_mbps=draw.scale(0.1, 2000),
        up_mbps=draw.scale(0.1, 2000),
        delay_ms=draw.choice([0, draw.scale(0.1, 300)]),
        queue_ms=draw.choice([0, draw.scale(1, 2000)]),
        loss_rate=draw.scale(0.001, 0.3),
    )
    return {
        "name": name,
        "position_m": draw.point(draw.choice([reach_m // 2, reach_m // 2, reach_m, 3 * reach_m])),
        "propagation": Propagation(**propagation),
        "backhaul": Backhaul(**backhaul),
        "load": _loads(draw),
        "outages": draw.several(_outage, [0, 0, 1, 2]),
    } | draw.some(
        height_m=draw.scale(1, 40),
        burst_packets=draw.whole(1, 100),
        terminal_distance_m=sorted([draw.randint(0, reach_m), draw.whole(1, 4 * reach_m)]),
    )


def _lte(draw, name):
    return Lte(
        **_cell(draw, name, reach_m=800),
        **draw.some(
            carrier_mhz=draw.choice(LTE_CARRIERS_MHZ),
            power_dbm=draw.randint(20, 50),
            terminal_power_dbm=draw.randint(0, 33),
            sensitivity_dbm=draw.randint(-135, -100),
            scheduler=draw.choice(["round-robin", "max-throughput"]),
            rlc_mode="am",
            rlc_buffer_kb=draw.scale(2, 5000),
            cqi_period_ms=draw.whole(1, 160),
            core_delay_ms=draw.randint(0, 100),
        ),
        bandwidth_mhz=draw.choice([1.4, 1.4, 3, 3, 5, 5, 10, 15, 20]),
    )


def _wifi(draw, name):
    band_ghz, width_mhz = draw.choice(list(WIFI_CHANNELS))
    channel = draw.choice(WIFI_CHANNELS[band_ghz, width_mhz])
    rate_control = draw.choice(["ideal", "ideal", "minstrel", "thompson", "constant"])
    ofdma = draw.random() < 0.4
    return Wifi(
        **_cell(draw, name, reach_m=40),
        **draw.some(
            power_dbm=draw.randint(5, 36),
            terminal_power_dbm=draw.randint(0, 25),
            sensitivity_dbm=draw.randint(-98, -70),
            spatial_streams=draw.randint(2, 4),
            guard_ns=draw.choice([1600, 3200]),
            max_ampdu_bytes=draw.whole(500, 6_000_000) * (ofdma or draw.random() < 0.7),
            queue_packets=draw.whole(1, 5000),
            queue_ms=draw.scale(1, 5000),
        ),
        band_ghz=band_ghz,
        width_mhz=width_mhz,
        channel=channel,
        rate_control=rate_control,
        mcs=draw.randint(0, 11) if rate_control == "constant" else None,
        ofdma=ofdma,
    )
