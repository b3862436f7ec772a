"""A user's own reward: in closed loop, replay, the oracle, Gymnasium and across the bridge."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import msgpack
import numpy as np
import pytest
import zmq
from pandas.testing import assert_frame_equal
from paths import ROOT, STORED
from small_worlds import LTE, WIFI, scenario

import netsel
import netsel.gym
from netsel import InputError, Outage, Reward, Still, Traffic
from netsel.simulate.run import RunTask
from netsel.store.results import save
from netsel.workers.task import task_key
from netsel_agent.registry import PolicySpec
from netsel_ns3.process.launcher import private_folder

PRICED = Reward(score="qoe", cost_per_mb={"lte": 3}, cost_per_flow={"wifi": 0.25}, switch_cost=0.5)
XR = Traffic(name="my_XR 2.0", like="live-video", down_mbps=1, frames_hz=60, deadline_ms=80)
HOLE = [Outage(at_fraction=0.35, duration_s=1)]
SCENARIO = scenario(
    flows=10,
    flow_duration_s=0.2,
    traffic_types=["voice-call", XR, "web-browsing"],
    networks=[LTE, WIFI],
    reward=PRICED,
)
SPY = """
import netsel
class Spy(netsel.Policy):
    def choose(self, flow):
        networks = self.available(flow)
        network = networks[flow.id // 2 % len(networks)]
        context = flow.load[network], flow.sinr_db[network], *flow.position_m, flow.speed_mps
        self.write("flow", flow.id, *context)
        return network
    def update(self, flow, network, outcome):
        self.write("outcome", flow.id, outcome.reward)
    def write(self, name, *values):
        with open(name, "a") as file:
            print(*values, file=file)
"""
CONTEXT = ["load", "sinr_db", "x_m", "y_m", "speed_mps"]


@pytest.fixture
def spy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spy.py").write_text(SPY)
    return "spy.py:Spy"


@pytest.fixture(scope="module")
def recording():
    return netsel.record(SCENARIO)


def by_hand(flows, switched):
    paid = np.where(flows["network"] == "lte", 3 * flows["data_mb"], 0.25)
    return flows["qoe"] - paid - 0.5 * switched


def check_run(flows):
    """Against sums by hand, and against what the policy was told."""
    sent = flows[flows["available"]]
    before = sent.groupby("user")["network"].shift()
    switched = before.notna() & (before != sent["network"])
    assert switched.any() and sent["switched"].tolist() == switched.tolist()
    np.testing.assert_allclose(sent["reward"], by_hand(sent, switched), atol=1e-12)
    told = np.loadtxt("outcome")
    np.testing.assert_array_equal(told[told[:, 0].argsort()], sent[["flow", "reward"]])
    np.testing.assert_array_equal(np.loadtxt("flow"), sent[["flow", *CONTEXT]])


def test_closed_loop_the_oracle_and_gymnasium_agree(spy):
    holed = netsel.replace(
        SCENARIO, networks=[netsel.replace(x, outages=HOLE) for x in (LTE, WIFI)]
    )
    run = netsel.run(holed, spy, oracle_share=1)
    flows, others = run.flows, run.counterfactuals.query("available")
    check_run(flows)
    stranded = flows[~flows["available"]]
    assert len(stranded) and not stranded["switched"].any()
    assert (stranded["reward"] == netsel.problem_of(holed).reward.lowest).all()
    assert stranded["reward"].max() < flows.query("available")["reward"].min()

    before = others["flow"].map(flows.query("available").set_index("flow")["network"].shift())
    switched = before.notna() & (before != others["network"])
    np.testing.assert_allclose(others["reward"], by_hand(others, switched), atol=1e-12)
    assert netsel.analysis.hindsight_regret(flows, run.counterfactuals).hindsight_regret.min() == 0

    with gymnasium.make("netsel/Packets-v0", scenario=holed) as env:
        seen, last = env.reset(seed=1)[0], 2
        for row in flows.query("available").itertuples():
            network = ["lte", "wifi"].index(row.network)
            assert seen["previous_network"] == last
            assert seen["load"][network] == pytest.approx(np.nan_to_num(row.load, nan=-1))
            seen, reward, *_ = env.step(last := network)
            assert reward == row.reward


def test_a_switch_is_per_user_when_outcomes_come_late(spy):
    users = [Still(position_m=(10, 0)), Still(position_m=(0, 5))]
    crowded = {"users": users, "shared_agent": True, "arrivals": "poisson", "arrival_rate_hz": 8}
    check_run(netsel.run(netsel.replace(SCENARIO, **crowded, flows=6), f"per-type:{spy}").flows)


def test_replay_gives_the_recorded_context_and_charges_switches(spy, recording):
    flows = recording.flows.copy()
    flows[CONTEXT] = np.random.default_rng(0).random((len(flows), 5))
    flows[CONTEXT[2:]] = flows.groupby("flow")[CONTEXT[2:]].transform("first")
    check_run(netsel.replay(netsel.Result(recording.manifest, {"flows": flows}), spy))


def test_rescoring_equals_recording_with_that_reward(spy, recording, tmp_path):
    plain = netsel.rescore(recording, "mos")
    assert plain.flows["reward"].equals(plain.flows["mos"])
    assert_frame_equal(netsel.rescore(plain, PRICED).flows, recording.flows, check_exact=True)

    (tmp_path / "prices.py").write_text("LTE = 3")
    (tmp_path / "mine.py").write_text(
        "import prices\ndef f(flow):\n"
        "    paid = prices.LTE * flow.data_mb if flow['network'] == 'lte' else 0.25\n"
        "    return flow.qoe - paid - 0.5 * flow.switched"
    )
    check_run(netsel.replay(plain, spy, reward="mine.py:f"))
    save(netsel.rescore(plain, "mine.py:f"), "saved")
    for name in "mine.py", "prices.py", "flow", "outcome":
        (tmp_path / name).unlink()
    check_run(netsel.run("saved/manifest.json", spy).flows)
    with pytest.raises(netsel.InputError, match=r"mine\.py is not here"):
        netsel.replay("saved", "ucb1")
    assert len(netsel.replay("saved", "ucb1", reward="mos"))


def test_a_functions_code_is_in_the_key_but_not_its_comments(tmp_path):
    def key(text):
        (tmp_path / "r.py").write_text(text)
        loaded = netsel.load_scenario(SCENARIO, overrides=[f"reward={tmp_path}/r.py:f"])
        return task_key(RunTask(loaded, 1, None))

    first = key("def f(x): return x.mos")
    assert first == key("def f(x): return x.mos  # Why.") != key("def f(x): return x.qoe")


def test_set_reaches_each_field():
    overrides = ["reward=qoe", "reward.cost_per_mb.a.b=0.1", "reward.switch_cost=2"]
    dotted = scenario(networks=[netsel.replace(LTE, name="a.b")])
    expected = Reward(score="qoe", cost_per_mb={"a.b": 0.1}, switch_cost=2)
    assert netsel.load_scenario(dotted, overrides=overrides).reward == expected


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("reward.score=psnr", r"reward.score 'psnr'; choose from: mos, qoe"),
        ("reward=psnr", "reward must be mos, qoe, file.py:function"),
        ("reward.cost_per_mb.5g=1", "network in reward.cost_per_mb: '5g'; choose from: lte, wifi"),
        ("reward.cost_per_flow.lte=-1", r"reward.cost_per_flow.*>= 0"),
        ("reward.switch_cost=nan", "reward.switch_cost"),
        ("reward.switch_cost=inf", "reward.switch_cost"),
        ("reward.bounds=[2, 1]", "bounds must give the lowest"),
        ("reward={function='r.py:f', switch_cost=1}", "switch_cost does not go with a function"),
        ("reward=r.py", "file.py:function"),
        ("reward=absent.py:f", "cannot read the reward's file absent.py"),
        ("reward=r.py:g", "reward function in r.py: 'g'; choose from: typo, text, endless"),
        ("reward=r.py:typo", r"fails on flow 0 \(voice-call.*no 'moss'.*\(r.py, line 1\)"),
        ("reward=r.py:text", "returns 'lte', which is not a number"),
        ("reward=r.py:endless", r"is nan for flow 0 \(voice-call on lte\)"),
    ],
)
def test_a_bad_reward_gets_one_line(override, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bodies = {
        "typo": "x.moss if x.network == 'wifi' else 1",
        "text": "x.network",
        "endless": "-x.completion_s",
    }
    (tmp_path / "r.py").write_text("\n".join(f"def {k}(x): return {v}" for k, v in bodies.items()))
    with pytest.raises(InputError, match=cause) as caught:
        netsel.load_scenario(scenario(), overrides=[override])
    assert "\n" not in str(caught.value)


def test_a_reward_that_is_not_finite_names_its_flow(recording, tmp_path):
    (tmp_path / "r.py").write_text("def f(x): return float('inf') if x.flow == 2 else 1")
    reward = f"{tmp_path}/r.py:f"
    with pytest.raises(InputError, match=r"is inf for flow 2 \("):
        netsel.rescore(recording, reward)
    with pytest.raises(netsel.SimulationError, match=r"is inf for flow 2 \("):
        netsel.run(netsel.replace(SCENARIO, reward=reward), "random")


def test_an_old_recording_serves_the_rewards_that_its_columns_allow():
    old = STORED / "format-1/two-cell-recording"
    flows = netsel.replay(old, "fixed:lte", reward=Reward(cost_per_flow={"lte": 0.5}))
    assert flows["reward"].equals(flows["mos"] - 0.5)
    for reward in "qoe", Reward(cost_per_mb={"lte": 1}):
        with pytest.raises(InputError, match=r"needs the column \w+, which this recording lacks"):
            netsel.replay(old, "ucb1", reward=reward)


def test_an_agent_that_knows_only_the_first_keys_of_the_protocol_works():
    folder, heard = private_folder(), []

    def serve(socket):
        while not heard or heard[-1]["type"] not in ("done", "error"):
            client, data = socket.recv_multipart()
            heard.append(message := msgpack.unpackb(data))
            answer = {"type": "goodbye"}
            if message["type"] == "hello":
                answer = {"type": "welcome", "version": 1}
            elif message["type"] == "request":
                answer = {"type": "choice", "flow": message["flow"], "network": message["flow"] % 2}
            socket.send_multipart([client, msgpack.packb(answer)])

    with zmq.Context() as context, context.socket(zmq.ROUTER) as socket:
        socket.rcvtimeo = 60_000
        socket.bind(endpoint := f"ipc://{folder}/agent")
        with ThreadPoolExecutor() as pool:
            pool.submit(serve, socket)
            task = RunTask(SCENARIO, 1, PolicySpec("external"))
            flows = task.execute(agent_endpoint=endpoint).flows
    shutil.rmtree(folder)
    assert heard[0]["version"] == 1 and heard[0]["reward"]["cost_per_mb"] == [3, 0]
    outcomes = [outcome for message in heard[1:] for outcome in message["outcomes"]]
    for name in "mos", "qoe", "reward", "switched":
        assert [outcome[name] for outcome in outcomes] == flows[name].tolist()
    for name in "load", "sinr_db":
        sent = np.array([x[name][x["flow"] % 2] for x in heard[1:-1]], float)
        np.testing.assert_array_equal(sent, flows[name])


def test_a_users_own_script_takes_own_traffic_and_a_function(tmp_path):
    (tmp_path / "r.py").write_text("def f(x): return x.qoe - x.switched - (x.network == 'wide')")
    topology = (ROOT / "examples/own_topology.py").read_text().partition("result = ")[0]
    (tmp_path / "script.py").write_text(
        f"{topology}xr = netsel.Traffic(name='xr', like='live-video', duration_s=0.2)\n"
        "phone.run('linucb', 'out', flows=6, traffic_types=[xr], reward='r.py:f')"
    )
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True, timeout=120)
    flows = netsel.load(tmp_path / "out").flows
    assert flows["switched"].any() and set(flows["traffic_type"]) == {"xr"}
    assert flows["reward"].equals(flows["qoe"] - flows["switched"] - (flows["network"] == "wide"))


def test_the_synthetic_environment_takes_own_types_and_rewards():
    types = [netsel.replace(XR, share=0.9), "voice-call"]
    reward = Reward(cost_per_flow={"1": 1}, switch_cost=0.25)
    env = gymnasium.make("netsel/Synthetic-v0", traffic_types=types, reward=reward, flows=400)
    kinds = [env.reset(seed=0)[0]["traffic_type"]]
    for step in range(400):
        seen, got, *_, info = env.step(network := step // 2 % 2)
        assert got == info["outcomes"][0]["mos"] - network - 0.25 * (step > 0 and step % 2 == 0)
        kinds.append(seen["traffic_type"])
    assert np.mean(kinds) == pytest.approx(0.1, abs=0.05)
