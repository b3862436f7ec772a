import json
import subprocess
import sys

import msgspec
import numpy as np
import pytest
from paths import SUPPORT
from toy_tasks import SHORT

import netsel
from netsel_analysis.models.synthetic import paper_models, true_means

gymnasium = pytest.importorskip("gymnasium")
check_env = pytest.importorskip("gymnasium.utils.env_checker").check_env
pytest.importorskip("netsel.gym")

# Idle cells and thin flows keep the many simulations cheap.
QUIET = netsel.Scenario(
    name="quiet",
    flows=4,
    flow_duration_s=0.2,
    drain_s=0.2,
    warmup_s=1,
    traffic_types=["voice-call", "online-game"],
    users=[netsel.Still(position_m=(5, 0))],
    networks=[netsel.Wifi(name="wifi")],
)
TWO_CELL = netsel.load_scenario("two-cell", flows=5, overrides=SHORT)
WORLDS = {"netsel/Synthetic-v0": {"flows": 20}, "netsel/Packets-v0": {"scenario": TWO_CELL}}


def episode(env, seed, choose):
    observation, info = env.reset(seed=seed)
    steps, truncated = [], False
    while not truncated:
        action = choose(observation, info)
        flow = info["flow"]
        observation, reward, terminated, truncated, info = env.step(action)
        assert observation in env.observation_space
        assert not terminated
        steps.append((flow, reward, info["outcomes"]))
    return steps


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", WORLDS)
def test_gymnasiums_own_checker_passes(name):
    with gymnasium.make(name, **WORLDS[name]) as env:
        check_env(env.unwrapped)


@pytest.mark.parametrize("name", WORLDS)
def test_the_render_mode_may_be_none_and_nothing_else(name):
    with gymnasium.make(name, render_mode=None, **WORLDS[name]) as env:
        assert env.render_mode is None
    with pytest.raises(netsel.InputError, match="render_mode"):
        type(env.unwrapped)(render_mode="human")


def test_an_episode_on_packets_equals_the_run_with_the_same_seed_and_choices():
    flows = netsel.run(TWO_CELL, "random", seed=3).flows
    with gymnasium.make("netsel/Packets-v0", scenario=TWO_CELL) as env:
        problem = env.unwrapped.problem

        def as_in_the_run(observation, info):
            row = flows.iloc[info["flow"]]
            assert problem.traffic_types[observation["traffic_type"]] == row.traffic_type
            return problem.network_names.index(row.network)

        steps = episode(env, 3, as_in_the_run)
    assert [reward for _, reward, _ in steps] == list(flows.mos)
    assert [outcomes[0]["delay_s"] for _, _, outcomes in steps] == list(flows.delay_s)


def test_with_overlapping_flows_every_outcome_is_rewarded_once():
    crowd = netsel.replace(QUIET, arrivals="poisson", arrival_rate_hz=3, users=[*QUIET.users] * 2)
    with gymnasium.make("netsel/Packets-v0", scenario=crowd) as env:
        steps = episode(env, 1, lambda *_: 0)
    outcomes = [outcome for _, _, ended in steps for outcome in ended]
    assert sorted(outcome["flow"] for outcome in outcomes) == [flow for flow, _, _ in steps]
    assert sum(reward for _, reward, _ in steps) == sum(outcome["mos"] for outcome in outcomes)
    assert any(len(ended) != 1 for _, _, ended in steps)


def test_an_unavailable_network_is_masked_and_refused_or_replaced():
    far = netsel.Wifi(name="far", position_m=(5000, 0))
    scenario = netsel.replace(QUIET, networks=[far, *QUIET.networks])
    with gymnasium.make("netsel/Packets-v0", scenario=scenario) as env:
        observation, _ = env.reset(seed=1)
        assert list(observation["action_mask"]) == list(env.unwrapped.action_masks()) == [0, 1]
        for action, message in (0, "unavailable"), (2, "not the index"), (0.5, "not the index"):
            with pytest.raises(netsel.InputError, match=message):
                env.step(action)
        assert env.step(np.array(1))[4]["outcomes"][0]["flow"] == 0
    with gymnasium.make("netsel/Packets-v0", scenario=scenario, fallback=True) as env:
        env.reset(seed=1)
        assert env.step(0)[4]["network"] == 1


def test_synthetic_rewards_follow_the_seed_and_the_true_means():
    with gymnasium.make("netsel/Synthetic-v0", flows=4000, epochs=2, world_seed=7) as env:
        first, again, other = (
            np.array([reward for _, reward, _ in episode(env, seed, lambda *_: 2)])
            for seed in (1, 1, 2)
        )
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(2)
        expected = true_means(paper_models(5, 2, 7), env.unwrapped.problem)[:, :, 2].mean(axis=1)
    assert (first == again).all()
    assert (first != other).any()
    assert first.reshape(2, -1).mean(axis=1) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize(
    "arguments", [{"flows": 0}, {"flows": 10**9}, {"epochs": 0}, {"traffic_types": ["voice"]}]
)
def test_bad_synthetic_arguments_are_refused(arguments):
    with pytest.raises(netsel.InputError):
        gymnasium.make("netsel/Synthetic-v0", **arguments)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("netsel/Synthetic-v0", {}),
        ("netsel/Packets-v0", {"scenario": msgspec.json.encode(QUIET).decode()}),
    ],
)
def test_200_resets_and_a_double_close_leak_nothing(name, arguments):
    command = [sys.executable, SUPPORT / "gym_usage.py", name, json.dumps(arguments)]
    before, after = map(json.loads, subprocess.check_output(command, timeout=600).splitlines())
    assert after.pop("resident_bytes") - before.pop("resident_bytes") < 4e6
    assert after == before
