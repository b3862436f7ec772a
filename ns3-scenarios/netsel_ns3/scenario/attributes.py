"""What netsel knows of a scenario's ns-3 attributes without loading ns-3."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from netsel_bridge.errors import InputError

_NAMESPACE = re.compile("^(ns3|netsel)::")
_NO_FIELD = ""
# From a pattern for the name after its namespace to the fields that decide the same thing.
_FIELDS = {
    r"LinkLossModel::AttachEnd": "warmup_s",
    r"LinkLossModel::.*": "propagation",
    r"LteHelper::(PathlossModel|FadingModel)": "propagation",
    r"\w*(PropagationLoss|FadingLoss|ChannelCondition|Channel|Jakes)(Model|Process)::.*": (
        "propagation"
    ),
    r"(YansWifi|Spectrum)Channel::Propagation\w+|\w*Building\w*::.*": "propagation",
    r"(FixedRssLoss|\w+PropagationDelay)Model::.*": "propagation",
    r"\w*(MobilityModel|PositionAllocator)::.*": "users and position_m",
    r"(OnOff|BulkSend|UdpClient|UdpEcho|UdpTrace|ThreeGppHttp)\w*::.*": "traffic_types and load",
    r"(\w*Application|PacketSink|UdpServer)::.*": "traffic_types and load",
    r"PointToPointNetDevice::DataRate": "backhaul.down_mbps and backhaul.up_mbps",
    r"PointToPointChannel::Delay": "backhaul.delay_ms",
    r"PointToPointNetDevice::TxQueue|DropTailQueue<.*|\w*QueueDisc::.*": "backhaul.queue_ms",
    r"PointToPointNetDevice::ReceiveErrorModel|(Rate|Burst)ErrorModel::.*": "backhaul.loss_rate",
    r"\w+RandomVariable::.*|RandomVariableStream::Stream": _NO_FIELD,
    r"ArpCache::.*": _NO_FIELD,
    r"LteHelper::Scheduler": "scheduler",
    r"(Lte(Enb|Ue)NetDevice|ComponentCarrier)::[DU]lEarfcn": "carrier_mhz",
    r"(LteEnbNetDevice|ComponentCarrier)::[DU]lBandwidth": "bandwidth_mhz",
    r"LteEnbPhy::TxPower": "power_dbm",
    r"LteUePhy::TxPower|LteUePowerControl::Pcmax": "terminal_power_dbm",
    r"LteUePhy::DownlinkCqiPeriodicity": "cqi_period_ms",
    r"LteEnbRrc::SrsPeriodicity": "load.terminals",
    r"LteEnbRrc::EpsBearerToRlcMapping": "rlc_mode",
    r"LteRlc[UA]m::MaxTxBufferSize": "rlc_buffer_kb",
    r"\w*(AntennaModel|ArrayModel|PlanarArray)::.*": "power_dbm and propagation.extra_loss_db",
    r"LteHelper::HandoverAlgorithm|\w+HandoverAlgorithm::.*": _NO_FIELD,
    r"WifiPhy::TxPower(Start|End)": "power_dbm and terminal_power_dbm",
    r"WifiPhy::(ChannelSettings|ChannelNumber|ChannelWidth|Frequency)": (
        "band_ghz, channel and width_mhz"
    ),
    r"WifiPhy::(Antennas|MaxSupported[TR]xSpatialStreams)": "spatial_streams",
    r"HeConfiguration::GuardInterval": "guard_ns",
    r"WifiNetDevice::RemoteStationManager": "rate_control",
    r"ConstantRateWifiManager::.*": "rate_control and mcs",
    r"WifiMac::BE_MaxAmpduSize": "max_ampdu_bytes",
    r"WifiMacQueue::MaxSize": "queue_packets",
    r"WifiMacQueue::MaxDelay": "queue_ms",
    r"WifiMac::Ssid": "name",
    r"StaWifiMac::WaitBeaconTimeout|WifiPhy::PreambleDetectionModel": _NO_FIELD,
}
_TCP_CHOICE = "ns3::TcpL4Protocol::SocketType"
_SET_THROUGH = {
    "ns3::TcpSocketBase::CongestionOps": _TCP_CHOICE,
    "ns3::TcpSocketBase::RecoveryOps": "ns3::TcpL4Protocol::RecoveryType",
}
# Classes that no scenario has an object of.
_NEVER_BUILT = (
    r"\w+::\w+|Rip(Ng)?|\w*(Ipv6|Icmpv6|Ndisc|GlobalRouting|RawSocket|PacketSocket)\w*",
    r"\w*(Emlsr|Eht|ObssPd|Gcr|Energy|TxCurrent|Mesh)\w*",
    r"(Csma|Bridge|Uan|SixLowPan|Wimax)\w+|Simple(Channel|NetDevice)",
    r"\w+StatsCalculator|ConfigStore|DynamicQueueLimits",
)
_PICKED_BY = {
    r"\w+WifiManager": "the field rate_control",
    r"\w*MultiUserScheduler": "the field ofdma",
    r"\w*FrameCaptureModel": "the attribute ns3::WifiPhy::FrameCaptureModel",
    r"\w+FfMacScheduler": "the field scheduler",
    r"LteRlc[UA]m": "the field rlc_mode",
    r"LteFf?r\w+Algorithm": "the attribute ns3::LteHelper::FfrAlgorithm",
    r"Tcp(Bbr|Bic|Cubic|Dctcp|Htcp|Hybla|Illinois|Ledbat|Scalable|Vegas|Veno|WestwoodPlus|Yeah)": (
        f"the attribute {_TCP_CHOICE}"
    ),
}
# The short cuts of `fast_neighbours` are known to follow these. Any other might be passed over.
_FOLLOWED_BY_SHORT_CUTS = (
    r"(Tcp|Rtt)\w+::\w+",
    r"\w+EpcHelper::S(5|1u)LinkDelay",
    r"(LteRlc\w*|LteUePowerControl|\w*FfMacScheduler)::\w+",
    r"Lte(Ue|Enb)Phy::(NoiseFigure|\w+SamplePeriod|TxMode\dGain)",
    r"LteEnbRrc::DefaultTransmissionMode",
    r"WifiPhy::(RxNoiseFigure|RxSensitivity|[TR]xGain)",
    r"(ThresholdPreambleDetectionModel|\w+WifiManager)::\w+",
    r"WifiRemoteStationManager::RtsCtsThreshold",
    r"WifiMac::(BE_MaxAmsduSize|MpduBufferSize|FrameRetryLimit)",
    r"HtConfiguration::LdpcSupported|ApWifiMac::BeaconInterval|StaWifiMac::MaxMissedBeacons",
)


def allows_short_cuts(name: str) -> bool:
    return bool(re.fullmatch("|".join(_FOLLOWED_BY_SHORT_CUTS), _NAMESPACE.sub("", name)))


def read_number(attributes: Mapping[str, Any], name: str, default: float) -> float:
    try:
        return float(attributes.get(name, default))
    except ValueError:
        raise InputError(f"attributes: {name} must be a number, not {attributes[name]!r}") from None


def refusal(name: str) -> InputError:
    """The error for an attribute that would have no effect."""
    fields = _fields_for(name)
    remedy = f"use the field {fields} instead" if fields else "remove it"
    return InputError(f"attributes: {name} would have no effect, as netsel overrides it; {remedy}")


def check_attributes(attributes: Mapping[str, Any], models: Iterable[str]) -> None:
    """Refuse those known without ns-3. A simulator checks the rest on the objects that it built.

    `models` are the ns-3 classes that the networks' fields pick.
    """
    picks = ({_TCP_CHOICE: "ns3::TcpCubic"} | dict(attributes)).values()
    # A class's name ends in that of its base class, whose attributes it uses too.
    in_use = [*models, *(str(value).partition("[")[0] for value in picks)]
    for name in attributes:
        if _fields_for(name) is not None:
            raise refusal(name)
        no_effect = f"attributes: {name} would have no effect"
        if name in _SET_THROUGH:
            raise InputError(f"{no_effect}; set {_SET_THROUGH[name]} instead")
        owner = _NAMESPACE.sub("", name).rpartition("::")[0]
        if any(model.endswith(owner) for model in in_use):
            continue
        unused = f"{no_effect}, as nothing uses {name.rpartition('::')[0]}"
        if re.fullmatch("|".join(_NEVER_BUILT), owner):
            raise InputError(f"{unused}; it needs a script of your own and netsel.attach")
        for pattern, choice in _PICKED_BY.items():
            if re.fullmatch(pattern, owner):
                raise InputError(f"{unused}; the model is picked by {choice}")


def _fields_for(name: str) -> str | None:
    short_name = _NAMESPACE.sub("", name)
    return next((x for pattern, x in _FIELDS.items() if re.fullmatch(pattern, short_name)), None)
