"""An ns-3 attribute either takes effect or is refused."""

import pytest
from small_worlds import LTE, WIFI, scenario

import netsel


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("LteHelper::PathlossModel", "ns3::Cost231PropagationLossModel", "field propagation"),
        ("LteHelper::FadingModel", "ns3::TraceFadingLossModel", "field propagation"),
        ("LogDistancePropagationLossModel::Exponent", 4, "field propagation"),
        ("LteHelper::Scheduler", "ns3::RrFfMacScheduler", "field scheduler"),
        ("LteRlcAm::MaxTxBufferSize", 1000, "field rlc_buffer_kb"),
        ("PointToPointChannel::Delay", "1ms", "field backhaul.delay_ms"),
        ("FqCoDelQueueDisc::Target", "1ms", "field backhaul.queue_ms"),
        ("WifiPhy::TxPowerStart", 3, "field power_dbm"),
        ("MinstrelHtWifiManager::EWMA", 50, "field rate_control"),
        ("RrFfMacScheduler::HarqEnabled", False, "field scheduler"),
        ("TcpBbr::HighGain", 2, "SocketType"),
    ],
)
def test_an_overridden_attribute_is_refused_with_the_field_to_use(name, value, remedy):
    with pytest.raises(netsel.InputError, match=f"{name} would have no effect.*{remedy}"):
        netsel.load_scenario(scenario(attributes={f"ns3::{name}": value}))


@pytest.mark.parametrize(
    ("name", "value"),
    [("WifiPhy::Slot", "20us"), ("WifiMac::QosSupported", False), ("LteEnbNetDevice::CellId", 9)],
)
def test_one_that_ns3s_own_helpers_override_is_refused_too(name, value):
    with pytest.raises(netsel.NetselError, match=f"{name} would have no effect"):
        netsel.record(scenario(flows=1, attributes={f"ns3::{name}": value}))


@pytest.mark.parametrize(
    ("network", "name", "value"),
    [
        (WIFI, "WifiRemoteStationManager::RtsCtsThreshold", 0),
        (WIFI, "Txop::MinCws", "255"),
        (WIFI, "WifiPhy::RxNoiseFigure", 30),
        (LTE, "LteUePhy::NoiseFigure", 20),
        (LTE, "PointToPointEpcHelper::S1uLinkDelay", "20ms"),
    ],
)
def test_an_accepted_attribute_changes_the_packets(network, name, value):
    def delay_s(attributes):
        world = scenario(
            networks=[network], flows=2, traffic_types=["live-video"], attributes=attributes
        )
        return netsel.record(world).flows["delay_s"].mean()

    assert delay_s({f"ns3::{name}": value}) > delay_s({})
