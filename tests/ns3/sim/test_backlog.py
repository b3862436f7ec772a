"""What a flow leaves in a queue must not reach the next, or replay would differ from a run."""

import pytest
from small_worlds import LTE, scenario

import netsel
from netsel import Traffic


@pytest.mark.parametrize("rlc_mode", ["um", "am"])
@pytest.mark.parametrize("direction", ["down_mbps", "up_mbps"])
def test_a_flow_after_an_overload_meets_an_empty_buffer(rlc_mode, direction):
    # The buffer holds over 2 s of what the cell carries.
    cell = netsel.replace(LTE, bandwidth_mhz=1.4, rlc_mode=rlc_mode, rlc_buffer_kb=2000)
    flood = Traffic(name="flood", like="live-audio", **{"down_mbps": 0} | {direction: 30})
    world = scenario(networks=[cell], traffic_types=[flood, "online-game"], flows=8)
    flows = netsel.record(world).flows
    is_flood = flows["traffic_type"] == "flood"
    assert flows.loc[is_flood, "loss_rate"].min() > 0.5
    after = flows[~is_flood & is_flood.shift(fill_value=False)]
    assert len(after) and after["loss_rate"].max() == 0 and after["delay_s"].max() < 0.05
