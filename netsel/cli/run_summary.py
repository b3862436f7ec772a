"""The text that `netsel run` and `netsel record` end with."""

import pandas as pd

from netsel.store.results import Result


def summary_text(result: Result) -> str:
    flows = result.flows.assign(network=result.flows["network"].fillna("(no network)"))
    is_recording = result.manifest["kind"] == "recording"
    sent = flows[flows["available"]] if is_recording else flows
    is_mos = flows["reward"].equals(flows["mos"])
    unit = "MOS" if is_mos else "reward"
    by_network = sent.groupby("network").agg(
        flows=("flow", "size"),
        **({} if is_mos else {"reward": ("reward", "mean")}),
        mos=("mos", "mean"),
        throughput_mbps=("throughput_mbps", "mean"),
        delay_s=("delay_s", "mean"),
        loss_rate=("loss_rate", "mean"),
    )
    parts = ["Means by network:\n" + _text(by_network)]
    if is_recording:
        by_type = sent.pivot_table("reward", "traffic_type", "network")
        return "\n\n".join([*parts, f"Mean {unit} by traffic type:\n" + _text(by_type)])
    if 1 < flows["epoch"].nunique() <= 12:
        shares = pd.crosstab(flows["epoch"], flows["network"], normalize="index")
        shares[f"mean {unit}"] = flows.groupby("epoch")["reward"].mean().to_numpy()
        parts.append("Share of flows by epoch:\n" + _text(shares))
    beside = "" if is_mos else f" and mean MOS {flows['mos'].mean():.3f}"
    last = f"Mean {unit} {flows['reward'].mean():.3f}{beside} over {len(flows)} flows."
    if "counterfactuals" in result.tables and len(result.counterfactuals):
        from netsel_analysis.ladder.metrics import hindsight_regret  # slow to import

        regret = hindsight_regret(flows, result.counterfactuals)["hindsight_regret"]
        last += f" Hindsight regret {regret.mean():.3f} {unit} a flow, over {len(regret)} flows."
    return "\n\n".join([*parts, last])


def _text(table: pd.DataFrame) -> str:
    return table.rename_axis(columns=None).reset_index().to_string(index=False, float_format="%.3f")
