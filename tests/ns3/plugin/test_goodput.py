"""Properties of goodput over random rates, queues and delays, on real packets."""

import numpy as np
import pytest
from wires import send_over_wires

from netsel_bridge.traffic_types import TRAFFIC_TYPES

STREAMS = ["voice-call", "online-game", "meeting-video", "location", "live-audio", "live-video"]
FULL_PAYLOAD_SHARE = 1400 / 1430


def random_cases(seed, count, types, least_mbps, most_mbps):
    rng = np.random.default_rng(seed)

    def between(low, high):
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    for flow in range(count):
        mbps = between(least_mbps, most_mbps)
        link = {"down_mbps": mbps, "up_mbps": mbps}
        link |= {"queue_ms": between(10, 2000), "delay_ms": between(1, 400)}
        yield {
            "link": link,
            "traffic_type": types[flow % len(types)],
            "duration_s": float(rng.choice([0.5, 1, 3])),
            "flow": flow,
        }


@pytest.fixture(scope="module")
def sent():
    full = list(random_cases(3, 20, ["live-video"], 0.1, 0.6))
    groups = {
        "any": list(random_cases(1, 220, TRAFFIC_TYPES, 0.1, 10)),
        "ample": list(random_cases(2, 60, STREAMS, 200, 1000)),
        "full": [x | {"link": x["link"] | {"queue_ms": ms}} for x in full for ms in (500, 2000)],
    }
    results = iter(send_over_wires([case for cases in groups.values() for case in cases]))
    return {name: [(case, next(results)) for case in cases] for name, cases in groups.items()}


def test_goodput_exceeds_neither_the_link_nor_the_offer(sent):
    for case, result in sent["any"]:
        assert 0 <= result["mbps"] <= min(case["link"]["down_mbps"], result["offered"]), case


def test_a_stream_on_an_ample_link_gets_its_offered_rate_whatever_the_delay(sent):
    for case, result in sent["ample"]:
        assert result["mbps"] == result["offered"] > 0, case


def test_a_stream_that_fills_the_link_gets_its_rate_whatever_the_queue(sent):
    for case, result in sent["full"]:
        payload_mbps = case["link"]["down_mbps"] * FULL_PAYLOAD_SHARE
        assert result["mbps"] == pytest.approx(payload_mbps, rel=0.04), case
