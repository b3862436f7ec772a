"""A flow's numbers meet the same ranges, whichever way they come in."""

from math import inf, nan, nextafter

import numpy as np
import pytest

from netsel_agent.mos import mos
from netsel_agent.outcome_table import OutcomeTable
from netsel_agent.problem import Outcome
from netsel_bridge.errors import NetselError
from netsel_bridge.messages import Done, Report, decode, encode

KPIS = {"throughput_mbps": 1.0, "delay_s": 0.1, "loss_rate": 0.0}
GOOD = KPIS | {"mos": 3.0, "jitter_s": 0.0, "offered_mbps": 1.0}
LIMITS = dict.fromkeys(GOOD, (0.0, 1e9)) | {"loss_rate": (0.0, 1.0), "mos": (1.0, 5.0)}


def as_outcome(values):
    Outcome(**values)


def as_table(values):
    columns = {name: np.array([[value]]) for name, value in values.items()}
    OutcomeTable(np.zeros(1), np.ones((1, 1)), np.zeros((1, 1)), **columns)


def as_message(values):
    decode(encode(Done((Report(0, 0, 1.0, **values),))))


def as_score(values):
    mos("live-video", **{name: values[name] for name in KPIS})


@pytest.mark.parametrize(
    ("take", "name"),
    [(take, name) for take in (as_outcome, as_table, as_message) for name in GOOD]
    + [(as_score, name) for name in KPIS],
)
def test_a_limit_is_taken_and_the_next_number_is_refused(take, name):
    lowest, highest = LIMITS[name]
    take(GOOD | {name: lowest})
    take(GOOD | {name: highest})
    may_be_unmeasured = take is as_table and name in ("jitter_s", "offered_mbps")
    for bad in nextafter(lowest, -inf), nextafter(highest, inf), inf if may_be_unmeasured else nan:
        with pytest.raises(NetselError, match=name):
            take(GOOD | {name: bad})
