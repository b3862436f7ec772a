import math
import pickle

import msgspec
import numpy as np
import pytest

from netsel_agent.mos import (
    DEFAULT_TABLE_PATH,
    MosRow,
    MosTable,
    default_table,
    mos,
)
from netsel_agent.reference_models import e_model
from netsel_analysis.calibration.anchors import SOURCE_MBPS, anchors
from netsel_analysis.calibration.fit import fit_errors, fit_row
from netsel_analysis.calibration.table_file import read_mos_table
from netsel_bridge.errors import InputError
from netsel_bridge.traffic_types import THIN_TYPES, TRAFFIC_TYPES

TABLE = default_table()
HEADER = "traffic_type,technology,b,c,g,h,p,q,alpha,beta,gamma\n"
CURVE = "0.1,2,-0.5,0.25,-0.2,1.9,3,1,1"


def table_from(tmp_path, text, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode())
    return read_mos_table(path, **options)


def test_the_formula_is_equations_4_and_5(tmp_path):
    table = table_from(tmp_path, f"{HEADER}drone,,{CURVE}\n")
    qos = 0.1 * math.exp(2 * 0.3) - 0.5 / (0.01 + 0.25) - 0.2 * math.log(2.0) + 1.9
    assert table.unrounded("drone", 2.0, 0.3, 0.01) == pytest.approx(3 * math.exp(-qos) + 1)
    assert table.score("drone", 2.0, 0.3, 0.01) == 4


def test_the_default_table_has_every_type_and_follows_its_rule():
    assert TABLE.traffic_types == TRAFFIC_TYPES
    assert {name for name in TRAFFIC_TYPES if TABLE.is_thin(name)} == THIN_TYPES
    for row in TABLE.rows:
        assert row.beta == 1
        assert row.b + row.g / row.h + row.q == pytest.approx(0, abs=2e-3)


@pytest.mark.parametrize("traffic_type", TRAFFIC_TYPES)
def test_the_shipped_curve_is_what_the_script_fits(traffic_type):
    kpis = anchors(traffic_type).T[:3]
    refitted = MosTable((fit_row(traffic_type),)).unrounded(traffic_type, *kpis)
    assert refitted == pytest.approx(TABLE.unrounded(traffic_type, *kpis), abs=0.02)


def test_the_fit_is_close_to_its_anchors():
    assert fit_errors(TABLE)["rms"].max() < 0.4
    for name, rate_mbps in SOURCE_MBPS.items():
        *kpis, target = (rows := anchors(name))[rows[:, 0] == rate_mbps].T
        assert np.sqrt(np.mean((TABLE.unrounded(name, *kpis) - target) ** 2)) < 0.25


def test_the_e_model_gives_the_published_values():
    assert e_model(0.1, 0.0) == pytest.approx(4.409, abs=1e-3)
    r = 93.2 - 24.07
    expected = 1 + 0.035 * r + 7e-6 * r * (r - 60) * (100 - r)
    assert e_model(0.4, 0.0) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("traffic_type", "kpis", "published"),
    [
        ("voice-call", (0.01, 0.04, 0), 4.41),
        ("online-game", (0.03, 0.1 / 2, 0), 4.14),  # G.1072 is given the round trip
        ("online-game", (0.03, 0.2 / 2, 0), 3.17),
        ("online-game", (0.03, 0.4 / 2, 0), 2.04),
        ("live-video", (1.0, 0.02, 0), 3.80),
        ("meeting-video", (2.0, 0.02, 0), 4.19),
        ("web-browsing", (2.2, 0.005, 0), 4.27),
    ],
)
def test_curves_pass_near_published_points(traffic_type, kpis, published):
    assert TABLE.unrounded(traffic_type, *kpis) == pytest.approx(published, abs=0.2)


@pytest.mark.parametrize("traffic_type", TRAFFIC_TYPES)
@pytest.mark.filterwarnings("error")
def test_scores_are_monotone_and_bounded(traffic_type):
    grid = np.meshgrid(
        [0, *np.geomspace(1e-6, 1e9, 40)],
        [0, *np.geomspace(1e-3, 1e9, 60)],
        np.linspace(0, 1, 21),
        indexing="ij",
    )
    scores = TABLE.unrounded(traffic_type, *grid)
    assert ((scores >= 1) & (scores <= 5)).all()
    assert (np.diff(scores, axis=0) >= 0).all()
    assert (np.diff(scores, axis=1) <= 0).all()
    assert (np.diff(scores, axis=2) <= 0).all()
    assert TABLE.score(traffic_type, 3.0, 0.02, 1.0) == 1
    assert TABLE.is_thin(traffic_type) or TABLE.score(traffic_type, 0.0, 0.02, 0.0) == 1


def test_a_whole_stream_scores_well_and_tcp_shrugs_off_repaired_loss():
    for name, rate in {"live-audio": 0.128, "meeting-video": 1.46, "live-video": 2.15}.items():
        assert TABLE.score(name, rate, 0.04, 0.0) >= 4
    assert TABLE.score("live-video", 2.8, 0.04, 0.1) == 1
    for name in ("web-browsing", "file-sharing", "on-demand-video", "on-demand-audio"):
        assert TABLE.unrounded(name, 3.0, 0.04, 0) - TABLE.unrounded(name, 3.0, 0.04, 0.1) < 0.1


@pytest.mark.parametrize(
    ("traffic_type", "rate_mbps", "anchor"),
    [("live-audio", 0.128, 4.41), ("meeting-video", 2.0, 4.19), ("live-video", 3.0, 4.35)],
)
def test_a_flawless_stream_keeps_its_anchor_and_beats_a_starved_one(
    traffic_type, rate_mbps, anchor
):
    flawless = TABLE.unrounded(traffic_type, rate_mbps, [0.002, 0.02, 0.05], 0.0)
    assert flawless == pytest.approx(anchor, abs=0.05)
    starved = TABLE.unrounded(traffic_type, rate_mbps / 30, 0.0, 0.0)
    assert starved < TABLE.unrounded(traffic_type, 0.988 * rate_mbps, 0.04, 0.012)


@pytest.mark.parametrize("traffic_type", TRAFFIC_TYPES)
def test_a_starved_flow_is_unusable(traffic_type):
    if traffic_type in THIN_TYPES:  # starving these can only show as loss or delay
        assert TABLE.unrounded(traffic_type, 0.001, 0.0, 0.95) < 1.5
        assert TABLE.unrounded(traffic_type, 0.001, 10.0, 0.0) < 1.5
    else:
        rate_mbps = 0.001 if traffic_type == "live-audio" else 0.05
        assert TABLE.unrounded(traffic_type, rate_mbps, 0.0, 0.0) < 1.5


def test_scalars_and_arrays_agree_exactly():
    kpis = np.random.default_rng(0).random((3, 200)) * [[10], [1], [0.05]]
    for name in TRAFFIC_TYPES:
        one_by_one = [TABLE.unrounded(name, *flow) for flow in kpis.T.tolist()]
        assert one_by_one == TABLE.unrounded(name, *kpis).tolist()


def test_a_flow_that_delivered_nothing_scores_1():
    assert mos("voice-call", throughput_mbps=0, delay_s=None, loss_rate=1) == 1
    scores = mos("voice-call", throughput_mbps=0.01, delay_s=[np.nan, 0.02], loss_rate=[1, 0])
    assert scores.tolist() == [1, 4]


@pytest.mark.parametrize(
    "bad",
    [
        {"throughput_mbps": math.nan},
        {"throughput_mbps": -1},
        {"throughput_mbps": math.inf},
        {"delay_s": None},
        {"delay_s": [0.1, -0.1]},
        {"loss_rate": 1.5},
        {"loss_rate": math.nan},
    ],
)
def test_a_bad_kpi_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        mos("live-video", **{"throughput_mbps": 3, "delay_s": 0.1, "loss_rate": 0, **bad})


def test_an_unknown_type_lists_the_choices():
    with pytest.raises(InputError, match=r"'voice'.*voice-call"):
        mos("voice", throughput_mbps=1, delay_s=0.1, loss_rate=0)


def test_rows_per_technology_and_rounding_off(tmp_path):
    text = f"{HEADER}Live Video,any,{CURVE}\nlive-video,Wi-Fi,{CURVE[:-1]}0.5\n"
    table = table_from(tmp_path, text, rounded=False)
    kpis = {"throughput_mbps": 2, "delay_s": 0.3, "loss_rate": 0.01, "table": table}
    general = mos("live-video", technology="lte", **kpis)
    assert general % 1
    assert mos("live-video", technology="wifi", **kpis) == pytest.approx(general - 0.5)
    assert mos("live-video", rounded=True, **kpis) == round(general)
    with pytest.raises(InputError, match="only for lte"):
        table_from(tmp_path, f"{HEADER}drone,lte,{CURVE}\n").coefficients("drone", "wifi")


def test_a_column_of_numbers_that_is_not_read_is_named(tmp_path):
    with pytest.warns(UserWarning, match="'max_mbit' is not read") as warned:
        table_from(tmp_path, f"{HEADER.strip()},max_mbit,source\ndrone,,{CURVE},6,ours\n")
    assert len(warned) == 1


def test_a_table_travels_unchanged():
    assert pickle.loads(pickle.dumps(TABLE)) == TABLE
    assert msgspec.json.decode(msgspec.json.encode(TABLE), type=MosTable) == TABLE


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"b": -0.1}, "rise with delay"),
        ({"g": 0.5}, "rise with loss"),
        ({"p": 0.2}, "fall with throughput"),
        ({"h": -0.5}, "pole"),
        ({"beta": 0}, "ignores"),
        ({"q": math.nan}, "q must be"),
    ],
)
def test_a_senseless_curve_is_refused(change, message):
    good = dict(zip(HEADER.strip().split(",")[2:], map(float, CURVE.split(",")), strict=True))
    with pytest.raises(InputError, match=message):
        MosRow("drone", "", **good | change)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}a,,{CURVE}\n\nb,,-{CURVE}\n", "line 4: 'b': the MOS would rise with delay"),
        (f"{HEADER}a,,{CURVE}\na,,{CURVE}\n", "two rows for 'a'"),
        (f"{HEADER}a,,x{CURVE}\n", "line 2, column 'b': 'x0.1' is not a number"),
        (HEADER.replace("gamma", "delta"), "no column 'gamma'"),
        (HEADER.replace("technology", "B"), "'b' twice"),
        (HEADER, "1 to 1000 rows"),
        ("x" * 1_000_001, "limit of 1 MB"),
    ],
    ids=range(7),
)
def test_a_bad_table_names_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table_from(tmp_path, text)


def test_a_table_saved_by_a_spreadsheet_is_the_same(tmp_path):
    header, body = DEFAULT_TABLE_PATH.read_text().split("\n", 1)
    text = f"\ufeffMy curves\n\n{header.upper().replace('_', ' ')}\n{body},,,\n"
    assert table_from(tmp_path, text.replace(",", ";").replace(".", ",")) == TABLE


@pytest.mark.filterwarnings("error")
def test_any_accepted_curve_is_finite_and_monotone():
    rng = np.random.default_rng(1)
    grid = np.meshgrid([0, 1e-3, 1, 1e9], [0, 0.1, 10, 1e9], [0, 0.1, 1], indexing="ij")
    accepted = 0
    for values in rng.choice([-1, 1], (3000, 9)) * 10 ** rng.uniform(-9, 9, (3000, 9)):
        try:
            table = MosTable((MosRow("x", "", *values.tolist()),))
        except InputError:
            continue
        accepted += 1
        scores = table.unrounded("x", *grid)
        for axis, sign in enumerate((1, -1, -1)):
            assert (sign * np.diff(scores, axis=axis) >= 0).all()
    assert accepted > 100


@pytest.mark.parametrize(("delay_s", "loss_rate"), [(0.02, 0), (0.65, 0), (0.02, 0.2)])
def test_a_fast_network_does_not_make_up_for_late_or_lost_audio(delay_s, loss_rate):
    kpis = {"delay_s": delay_s, "loss_rate": loss_rate, "rounded": False}
    g107 = e_model(delay_s + 0.04, loss_rate, listening=True)
    assert mos("live-audio", throughput_mbps=3, **kpis) == pytest.approx(g107, abs=0.35)


@pytest.mark.parametrize("traffic_type", ["meeting-video", "live-video"])
def test_a_fast_network_does_not_make_up_for_lost_video(traffic_type):
    assert mos(traffic_type, throughput_mbps=50, delay_s=0.02, loss_rate=0.5) == 1
