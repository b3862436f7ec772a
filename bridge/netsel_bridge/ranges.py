"""The range of each number that describes what a flow got, on both sides of the bridge."""

from netsel_bridge.errors import InputError

MAX_KPI = 1e9
MAX_REWARD = 1e15
WORST_MOS = 1.0
BEST_MOS = 5.0

RANGES = {
    "throughput_mbps": (0.0, MAX_KPI),
    "loss_rate": (0.0, 1.0),
    "delay_s": (0.0, MAX_KPI),
    "jitter_s": (0.0, MAX_KPI),
    "offered_mbps": (0.0, MAX_KPI),
    "mos": (WORST_MOS, BEST_MOS),
    "reward": (-MAX_REWARD, MAX_REWARD),
    "switched_reward": (-MAX_REWARD, MAX_REWARD),
}


def out_of_range(name: str, value: float | None, place: str = "") -> InputError:
    """Build the error for a value outside `RANGES[name]`."""
    lowest, highest = RANGES[name]
    message = f"{name} must be from {lowest:g} to {highest:g}, not {value}{place}"
    if name == "delay_s" and (value is None or value != value):
        message += "; only a flow with loss_rate 1 has no delay (None, or NaN in an array)"
    return InputError(message)
