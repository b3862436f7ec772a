"""The one place that sets ns-3 attribute defaults."""

from collections.abc import Mapping
from typing import Any

from netsel_bridge.errors import InputError
from netsel_ns3.scenario.attributes import refusal
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.sim.bindings import load_module, ns, plugin

load_module("core", "config", "rng-seed-manager", "string")

# A scenario's `attributes` may replace any of these.
_DEFAULTS = {
    # TCP as on Linux. ns-3's 536-byte segments and 128 kB buffers would cap every download.
    "ns3::TcpSocket::SegmentSize": 1448,
    "ns3::TcpSocket::SndBufSize": 2 << 20,
    "ns3::TcpSocket::RcvBufSize": 2 << 20,
    "ns3::TcpSocket::ConnTimeout": "1s",
    "ns3::TcpSocket::DelAckTimeout": "40ms",
    "ns3::TcpSocketBase::MinRto": "200ms",
    "ns3::TcpCubic::HyStartDelayMax": "16ms",
    # Real receivers hear about 10 dB below the standard's minimum sensitivity.
    "ns3::ThresholdPreambleDetectionModel::MinimumRssi": -92,
    # ns-3 aborts in the re-establishment that follows a radio link failure.
    "ns3::LteUePhy::EnableRlfDetection": False,
    # ns-3 cannot split a retransmission, which would stall the bearer after a fade.
    "ns3::LteRlcAm::TxOpportunityForRetxAlwaysBigEnough": True,
    # These feed only trace sources that nothing listens to.
    "ns3::LteUePhy::RsrpSinrSamplePeriod": 10_000,
    "ns3::LteEnbPhy::UeSinrSamplePeriod": 10_000,
    "ns3::LteEnbPhy::InterferenceSamplePeriod": 10_000,
}


def start_world(scenario: Scenario, seed: int) -> None:
    """Set the seed and the defaults that hold for the whole simulation."""
    ns.Config.Reset()
    ns.RngSeedManager.SetRun(seed)
    ns.RngSeedManager.ResetNextStreamIndex()
    for name in scenario.attributes:
        if hint := str(plugin.ExplainObsolete(name)):
            raise InputError(f"attributes: {hint}")
    for name, value in (_DEFAULTS | scenario.attributes).items():
        _set_default(name, value)


def seed_and_run_number() -> tuple[int, int]:
    return int(ns.RngSeedManager.GetSeed()), int(ns.RngSeedManager.GetRun())


def set_from_fields(scenario: Scenario, defaults: Mapping[str, object]) -> None:
    """Set the defaults for the objects made next, which scenario fields decide."""
    for name, value in defaults.items():
        if name in scenario.attributes:
            raise refusal(name)
        _set_default(name, value)


def check_attributes_held(scenario: Scenario) -> None:
    """ns-3's helpers override some defaults too, such as the contention windows."""
    for name in scenario.attributes:
        if plugin.IsDefaultOverridden(name):
            raise refusal(name)


def text_value(value: object) -> Any:
    return ns.StringValue(str(value).lower() if isinstance(value, bool) else str(value))


def _set_default(name: str, value: object) -> None:
    if not ns.Config.SetDefaultFailSafe(name, text_value(value)):
        raise InputError(
            f"attributes: ns-3 has no attribute {name}, or refuses the value {value!r}"
        )
