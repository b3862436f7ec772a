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
        ("TcpSocketBase::CongestionOps", "ns3::TcpBbr", "SocketType"),
        ("RrMultiUserScheduler::NStations", 2, "field ofdma"),
        ("SimpleFrameCaptureModel::Margin", 3, "WifiPhy::FrameCaptureModel"),
        ("LteRlcAm::PollRetransmitTimer", "50ms", "field rlc_mode"),
        ("LteFrHardAlgorithm::DlSubBandwidth", 8, "LteHelper::FfrAlgorithm"),
        ("ObssPdAlgorithm::ObssPdLevel", -70, "netsel.attach"),
        ("aodv::RoutingProtocol::EnableHello", False, "netsel.attach"),
    ],
)
def test_an_overridden_attribute_is_refused_with_the_field_to_use(name, value, remedy):
    with pytest.raises(netsel.InputError, match=f"{name} would have no effect.*{remedy}"):
        netsel.load_scenario(scenario(attributes={f"ns3::{name}": value}))


def test_the_attributes_of_a_picked_model_and_of_its_base_class_are_accepted():
    attributes = {
        "ns3::WifiPhy::FrameCaptureModel": "ns3::SimpleFrameCaptureModel",
        "ns3::SimpleFrameCaptureModel::Margin": 3,
        "ns3::FrameCaptureModel::CaptureWindow": "20us",
        "ns3::MultiUserScheduler::AccessReqInterval": "5ms",
        "ns3::LteRlcUm::ReorderingTimer": "50ms",
    }
    world = scenario(networks=[LTE, netsel.replace(WIFI, ofdma=True)], attributes=attributes)
    assert netsel.load_scenario(world).attributes == attributes


def test_hystart_may_be_set_beside_a_tcp_load():
    load = [netsel.Load(terminals=1, down_mbps=1, transport="tcp")]
    attributes = {"ns3::TcpCubic::HyStart": True}
    world = scenario(networks=[netsel.replace(WIFI, load=load)], flows=1, attributes=attributes)
    assert netsel.record(world).flows["throughput_mbps"].min() > 0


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


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("WifiPhy::RxNoiseFigure", 22),
        ("WifiPhy::RxSensitivity", -70),
        ("WifiPhy::RxGain", -15),
        ("WifiPhy::TxGain", -15),
        ("ThresholdPreambleDetectionModel::MinimumRssi", -70),
        ("ThresholdPreambleDetectionModel::Threshold", 20),
    ],
)
def test_wifi_coverage_ends_before_a_worse_radio_goes_deaf(name, value):
    walk = netsel.Waypoints(points_m=[(2, 0), (70, 0)], speed_mps=10)
    fields = {"networks": [WIFI], "users": [walk], "traffic_types": ["live-audio"], "flows": 9}
    flows = netsel.record(scenario(attributes={f"ns3::{name}": value}, **fields)).flows
    assert flows["available"].iloc[0]
    assert flows.query("available")["loss_rate"].max() < 0.1


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("LinkLossModel::Exponent", "field propagation"),
        ("LinkLossModel::ReferenceLoss", "field propagation"),
        ("LinkLossModel::AttachEnd", "field warmup_s"),
        ("MinstrelHtWifiManager::FailuresInUse", "field rate_control"),
    ],
)
def test_the_plugins_attributes_yield_to_the_fields_too(name, remedy):
    with pytest.raises(netsel.InputError, match=f"{name} would have no effect.*{remedy}"):
        netsel.load_scenario(scenario(attributes={f"netsel::{name}": 2}))


def test_falling_back_at_the_first_collision_slows_a_busy_cell():
    load = [netsel.Load(terminals=8, up_mbps=3)]
    busy = netsel.Wifi(name="wifi", max_ampdu_bytes=0, load=load)

    def delay_s(failures):
        attributes = {"netsel::IdealWifiManager::FailuresInUse": failures}
        fields = {"flows": 2, "warmup_s": 1.2, "traffic_types": ["live-video"]}
        world = scenario(networks=[busy], attributes=attributes, **fields)
        return netsel.record(world).flows["delay_s"].mean()

    assert delay_s(1) > 1.5 * delay_s(6)
    with pytest.raises(netsel.NetselError, match="FailuresInUse, or refuses the value 0"):
        delay_s(0)


@pytest.mark.parametrize("owner", ["Txop", "QosTxop"])
def test_an_obsolete_attribute_is_refused_with_ns3s_hint(owner):
    with pytest.raises(netsel.NetselError, match=r"MinCw is obsolete\. Use MinCws") as refused:
        netsel.record(scenario(flows=1, attributes={f"ns3::{owner}::MinCw": 31}))
    assert "SIGABRT" not in str(refused.value)
