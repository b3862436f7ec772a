"""Users' own traffic types, and the schedule of flows of unequal length. No ns-3 is loaded."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from small_worlds import scenario

import netsel
from netsel import InputError, Traffic
from netsel_agent.context import projected_features
from netsel_agent.mos import DEFAULT_TABLE_PATH
from netsel_ns3.scenario.workload import Workload

XR = Traffic(name="XR_60", like="Live Video", down_mbps=20, frames_hz=60, duration_s=4)


def random_workload(seed):
    rng = np.random.default_rng(seed)
    own = [
        Traffic(
            name=f"t{index}",
            like="live-audio",
            duration_s=sorted(rng.uniform(0.1, 30, 2)),
            lead_in_s=rng.uniform(0, 5),
            share=rng.uniform(0, 0.3),
        )
        for index in range(rng.integers(4))
    ]
    built_in = rng.choice(netsel.TRAFFIC_TYPES, rng.integers(1, 12)).tolist()
    return Workload(flows=int(10 ** rng.uniform(0, 3)), traffic_types=[*own, *built_in])


@pytest.mark.parametrize("seed", range(40))
def test_a_users_flows_follow_each_other_and_fill_the_run(seed):
    workload = random_workload(seed)
    schedule = workload.schedule(users=3, seed=seed)
    assert (np.diff(schedule.start_us) >= 0).all()
    assert schedule.finish_us.max() / 1e6 <= workload.end_s
    types = np.array(schedule.traffic_type)
    for user in range(3):
        own = schedule.user == user
        start_us, finish_us = schedule.start_us[own], schedule.finish_us[own]
        assert len(start_us) == workload.flows and (start_us[1:] >= finish_us[:-1]).all()
        for name, entry in workload.mix.items():
            assert abs((types[own] == name).sum() - entry.share * workload.flows) <= 1
    idle_s = workload.span_s - (finish_us - start_us).sum() / 1e6
    assert 0 <= idle_s < 12 * workload.longest_lifetime_s


def test_even_one_flow_has_each_type_with_its_share_and_any_length_of_its_range():
    rare = Traffic(name="rare", like="voice-call", share=0.2, duration_s=(2, 10))
    workload = Workload(flows=1, traffic_types=["location", rare, "location", "live-video"])
    schedules = [workload.schedule(1, seed) for seed in range(1500)]
    types = np.array([x.traffic_type[0] for x in schedules])
    shares = [(types == name).mean() for name in ("rare", "location", "live-video")]
    assert shares == pytest.approx([0.2, 0.8 * 2 / 3, 0.8 / 3], abs=0.035)
    lengths_s = np.array([x.duration_us[0] for x in schedules])[types == "rare"] / 1e6
    assert stats.kstest(lengths_s, "uniform", (2, 8)).pvalue > 0.01


def test_flow_duration_sets_one_length_for_all():
    workload = Workload(traffic_types=[XR, *netsel.TRAFFIC_TYPES], flow_duration_s=2, drain_s=0.5)
    schedule = workload.schedule(1, 1)
    assert set(schedule.duration_us) == {2e6} and set(np.diff(schedule.start_us)) == {2.5e6}


def test_a_type_that_is_not_used_changes_nothing(tmp_path):
    table = tmp_path / "curves.csv"
    table.write_text(DEFAULT_TABLE_PATH.read_text() + "drone,,0.7,4,-0.5,0.08,0,5.55,3.8,1,1,\n")
    plain = scenario(flow_duration_s=None)
    types = [netsel.replace(XR, share=0), *plain.traffic_types]
    other = netsel.replace(plain, traffic_types=types, mos_table=table)
    assert netsel.schedule_of(other, 1).equals(netsel.schedule_of(plain, 1))
    features = (projected_features(netsel.problem_of(x), 2) for x in (plain, other))
    assert np.array_equal(*features)


def test_a_type_has_the_curves_of_its_model_unless_the_table_names_it(tmp_path):
    def score(name, throughput_mbps, **fields):
        uhd = Traffic(name="uhd", like="on-demand-video", down_mbps=25)
        table = netsel.problem_of(scenario(traffic_types=[XR, uhd], **fields)).mos_table
        return table.unrounded(name, throughput_mbps, 0.05, 0.001)

    assert score("XR_60", 20) == score("live-video", 20)
    assert score("uhd", 20) == pytest.approx(score("on-demand-video", 2))
    table = tmp_path / "curves.csv"
    game = DEFAULT_TABLE_PATH.read_text().split("online-game")[1].splitlines()[0]
    table.write_text(DEFAULT_TABLE_PATH.read_text() + "xr 60" + game)
    assert score("XR_60", 20, mos_table=table) == score("online-game", 20)


def like_video(**fields):
    return Traffic(**{"name": "xr", "like": "live-video"} | fields)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Traffic(name="xr"), "like must name"),
        (lambda: like_video(like="video"), "like.*'video'"),
        (lambda: like_video(name="voice-call"), "name 'voice-call' is a built-in"),
        (lambda: like_video(name=""), "traffic.name"),
        (lambda: like_video(down_mbps=-1), "traffic.down_mbps"),
        (lambda: like_video(down_mbps=float("nan")), "traffic.down_mbps"),
        (lambda: like_video(down_mbps=0), "down_mbps is 0"),
        (lambda: like_video(up_mbps=1e-5), "up_mbps gives frames of under"),
        (lambda: like_video(frames_hz=0), "traffic.frames_hz"),
        (lambda: like_video(duration_s=(4, 2)), "duration_s must give the shorter"),
        (lambda: like_video(down_mbps=400, duration_s=100), "duration_s gives"),
        (lambda: like_video(download_mb=1), "download_mb does not apply"),
        (lambda: like_video(like="file-sharing", up_mbps=1), "up_mbps does not apply"),
        (lambda: like_video(frames="f.csv", down_mbps=1), "down_mbps does not go with frames"),
        (lambda: like_video(frames=[(1, 9, False)] * 2), "frames needs two different times"),
        (lambda: like_video(source="pages"), "traffic.source"),
        (lambda: like_video(fps=60), "fps"),
        (lambda: like_video(frames=pd.DataFrame({"time_s": [0, 1]})), "frames: .* DataFrame"),
        (lambda: Workload(arrivals="poisson", arrival_rate_hz=9), "s on average.*flow_duration_s"),
        (lambda: scenario(traffic_types=[like_video(share=0.5)]), "add up to 0.5"),
        (lambda: scenario(traffic_types=[like_video(share=1), "location"]), "none for location"),
        (lambda: scenario(traffic_types=[like_video(), like_video(up_mbps=1)]), "named 'xr'"),
    ],
)
def test_a_bad_type_gets_one_line_that_names_the_field(make, words):
    with pytest.raises(InputError, match=words) as error:
        make()
    assert "\n" not in str(error.value)


TOML = """
users = [{kind = "still", position_m = [1, 0]}]
networks = [{kind = "wifi", name = "w"}]
traffic_types = ["voice-call", {name = "cloud", like = "online-game", frames = "frames.csv"}]
"""


def load_frames(folder, text):
    (folder / "s.toml").write_text(TOML)
    (folder / "frames.csv").write_text(text)
    return netsel.load_scenario(folder / "s.toml", overrides=["traffic_types.cloud.share=0.25"])


@pytest.mark.parametrize(
    "text",
    [
        "time_s,size_bytes,direction\n0,1.5 kB,down\n20 ms,500,down\n0.01,100,up\n",
        "Capture 3\n\nDir;Frame size (kB);Timestamp [ms]\nDL;1,5;500\n\nUL;0,1;510\nDL;0,5;520\n",
        "time_us\tbits\tuplink\n0\t12000\t0\n5\t0\t0\n10000\t800\t1\n20000\t4000\t0\n",
    ],
)
def test_frames_are_read_into_the_scenario(tmp_path, text):
    entry = load_frames(tmp_path, text).mix["cloud"]
    assert entry.frames == ((0, 1500, False), (0.01, 100, True), (0.02, 500, False))
    assert (entry.type.down_mbps, entry.type.up_mbps) == pytest.approx((0.4, 0.02))
    assert entry.share == 0.25


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("time,size\n0,100\n1,100\n", "'time_s', with its unit"),
        ("ts,size_bytes\n0,100\n17,100\n", "'time_s', with its unit"),
        ("Timestamps,size_bytes\n0,100\n17,100\n", "'time_s', with its unit"),
        ("t_s,bytes,direction\n0,100,1\n1,5,0\n", "2: the direction must be up or down"),
        ("t_s,bytes,uplink\n0,100,1\n1,5,-1\n", "3: the direction"),
        ("time_s,size_bytes\n0,100\n,100\n", "3: the time is missing"),
        ("time_s,size_bytes\n0,100\n1,-5\n", "3: the size"),
        ("time_s,size_bytes,dir\n0,100,down\n1,5,left\n", "3: the direction"),
        ("time_s,size_bytes\n0,100\n", "at least two"),
    ],
)
def test_a_bad_file_of_frames_is_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        load_frames(tmp_path, text)


def test_a_few_frames_the_other_way_add_no_silence_to_a_file():
    video = [(frame / 50, 25_000, False) for frame in range(500)]
    clicks = [(0.1, 50, True), (9.9, 50, True)]
    assert like_video(frames=video + clicks).filled().down_mbps == pytest.approx(10)


def test_a_scenario_that_was_never_loaded_has_the_rates_of_its_frames(tmp_path):
    (tmp_path / "f.csv").write_text("time_s,size_bytes\n0,1000\n0.1,1000\n")
    world = scenario(traffic_types=[like_video(frames=tmp_path / "f.csv")])
    assert netsel.problem_of(world).traffic_of("xr").down_mbps == pytest.approx(0.08)


def test_set_reaches_a_type_that_is_listed_by_name():
    world = scenario(traffic_types=["voice-call", "location", "voice-call"])
    mix = netsel.load_scenario(world, overrides=["traffic_types.voice-call.deadline_ms=100"]).mix
    assert mix["voice-call"].type.deadline_ms == 100
    assert mix["voice-call"].share == pytest.approx(2 / 3)


def test_the_papers_horizon_fits_in_a_run():
    assert netsel.load_scenario("load-shift", flows=120_000).end_s > 1e6
