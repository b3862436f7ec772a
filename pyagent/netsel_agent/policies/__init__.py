"""The shipped policies, one algorithm a file. A new one needs its file and a line below."""

from importlib import import_module

from netsel_agent.shipped import ShippedPolicy

# Each name gives "module:Class", so that using one policy imports no other.
PAPER_POLICIES = {
    "ucb1": "ucb1:Ucb1",
    "sm-linear": "contextual:SmLinear",
    "sm-quadratic": "contextual:SmQuadratic",
    "sm-cubic": "contextual:SmCubic",
    "qrd-linear": "contextual:QrdLinear",
    "qrd-quadratic": "contextual:QrdQuadratic",
    "qrd-adaptive-linear": "contextual:QrdAdaptiveLinear",
    "qrd-adaptive-quadratic": "contextual:QrdAdaptiveQuadratic",
}
POLICIES = PAPER_POLICIES | {
    "m-ucb": "monitored_ucb:MonitoredUcb",
    "kpi-thompson": "kpi_thompson.policy:KpiThompson",
    "linucb": "linucb:LinUcb",
    "random": "random:Random",
    "fixed:NETWORK": "strongest_signal:Fixed",
    "wifi-first": "strongest_signal:WifiFirst",
    "strongest-signal": "strongest_signal:StrongestSignal",
    "discounted-ucb": "discounted_ucb:DiscountedUcb",
    "sliding-window-ucb": "sliding_window_ucb:SlidingWindowUcb",
    "thompson": "thompson:Thompson",
    "exp3": "exp3:Exp3",
}
OTHER_FORMS = {
    "per-type:NAME": "one copy of a context-free policy for each traffic type",
    "file.py:Class": "your own subclass of netsel.Policy",
}


def shipped_class(name: str) -> type[ShippedPolicy]:
    module, _, class_name = POLICIES[name].partition(":")
    return getattr(import_module(f"{__name__}.{module}"), class_name)
