"""An XR headset chooses between free Wi-Fi, which gets busy, and LTE, which costs money.

It records one seed, replays some policies under several prices, draws them, and explains the worst
flow. One seed shows how things work. For intervals, give this file to `netsel study`.

Usage: python xr_with_a_price.py OUT_FOLDER [FLOWS]
"""

import sys
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import netsel
from netsel import Backhaul, Load, Lte, Reward, Scenario, Still, Traffic, Wifi

POLICIES = ("linucb", "per-type:ucb1", "wifi-first", "fixed:lte")
PRICES = (0, 0.25, 0.5, 1, 2)  # Points of `qoe` for each megabyte on LTE.

xr = Traffic(
    name="xr",
    like="live-video",
    source="constant",  # Its encoder keeps frames at one size.
    down_mbps=20,
    up_mbps=0.1,
    frames_hz=60,
    deadline_ms=40,
    lead_in_s=0.5,
    duration_s=1,
    share=0.6,
)
edge_server = Backhaul(down_mbps=200, delay_ms=3)
neighbours = [
    Load(at_fraction=quarter / 4, terminals=3, down_mbps=down_mbps)
    for quarter, down_mbps in enumerate([2, 25, 2, 25])
]
scenario = Scenario(
    name="xr",
    flows=60,
    traffic_types=[xr, "voice-call"],
    reward=Reward(score="qoe", cost_per_mb={"lte": 0.25}),
    users=[Still(position_m=(15, 0))],
    networks=[
        Lte(
            name="lte", position_m=(250, 0), bandwidth_mhz=20, core_delay_ms=5, backhaul=edge_server
        ),
        Wifi(name="wifi", backhaul=edge_server, load=neighbours),
    ],
)


def rewards_by_price(recording: netsel.Result) -> pd.DataFrame:
    """No price changes a packet, so one recording serves them all."""

    def mean_reward(policy: str, price: float) -> float:
        reward = Reward(score="qoe", cost_per_mb={"lte": price})
        return netsel.replay(recording, policy, reward=reward)["reward"].mean()

    return pd.DataFrame({x: [mean_reward(x, price) for price in PRICES] for x in POLICIES}, PRICES)


def draw(recording: netsel.Result, chosen: pd.DataFrame, rewards: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    over_time, over_price = figure.subplots(1, 2)
    for network, flows in recording.flows.query("traffic_type == 'xr'").groupby("network"):
        over_time.plot(flows["start_s"], flows["reward"], label=network)
    taken = chosen.query("traffic_type == 'xr'")
    over_time.plot(taken["start_s"], taken["reward"], "k.", label="chosen by linucb")
    over_time.set(xlabel="Time (s)", ylabel="Reward of an XR flow, at 0.25 a MB")
    over_time.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    for policy, marker in zip(POLICIES, "osv^", strict=True):
        over_price.plot(
            rewards[policy], marker=marker, color=f"C{2 + POLICIES.index(policy)}", label=policy
        )
    over_price.set(xlabel="Price of LTE (points a MB)", ylabel="Mean reward of all flows")
    over_price.legend(frameon=False)
    return figure


def explain_worst_flow(recording: netsel.Result, chosen: pd.DataFrame) -> None:
    worst = chosen.query("traffic_type == 'xr'").nsmallest(1, "qoe")
    seen = ["flow", "traffic_type", "network", "load", "delay_p95_s", "late_share", "mos", "qoe"]
    print("The worst XR flow:", worst[seen].round(3).to_string(index=False), sep="\n")

    key = worst[["flow", "network"]]
    packets = recording.packets.merge(key).query("measured")
    is_late = packets["delay_s"] > xr.deadline_ms / 1e3
    fate = packets["lost_at"].astype(object).fillna(is_late.map({True: "late", False: "in time"}))
    print("\nIts packets:", fate.value_counts().to_string(header=False), sep="\n")

    radio = recording.radio.merge(key).query("down_transmissions > 0")
    link = ["load", "sinr_db", "down_mcs", "down_retransmissions", "down_queue_bytes"]
    print("\nIts link:", radio[["time_s", *link]].round(2).to_string(index=False), sep="\n")


if __name__ == "__main__":
    out, flows = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else None
    recording = netsel.record(scenario, flows=flows, traces=["packets", "radio"], out=out / "xr")
    chosen, rewards = netsel.replay(recording, "linucb"), rewards_by_price(recording)
    print("Mean reward at each price:", rewards.round(2), sep="\n", end="\n\n")
    draw(recording, chosen, rewards).savefig(out / "xr.png", dpi=150)
    explain_worst_flow(recording, chosen)
