"""What every policy must do. The list comes from `POLICIES`, so a new one is tested too."""

import doctest
import subprocess
import sys
from dataclasses import replace
from math import inf, nan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from policy_worlds import problem_with, rated, step_through, table_of

from netsel_agent.checker import check_policy
from netsel_agent.jit.kernel_policy import KernelPolicy
from netsel_agent.policies import PAPER_POLICIES, POLICIES, shipped_class
from netsel_agent.policy import checked_choice
from netsel_agent.problem import Flow, Outcome
from netsel_agent.registry import build_policy, make_policy, parse_policy, tuning_grid
from netsel_agent.runner import play
from netsel_bridge.errors import InputError

PLAIN = [name for name in POLICIES if ":" not in name]
NAMES = [*PLAIN, "fixed:home", "per-type:ucb1", "per-type:m-ucb,w=8,b=1,gamma=0.1"]
LEARNERS = [name for name in PLAIN if issubclass(shipped_class(name), KernelPolicy)]
PARAMETERS = {name: shipped_class(name).Parameters.__struct_encode_fields__ for name in LEARNERS}
PROBLEM = problem_with()
ROUGH = table_of(PROBLEM, np.tile([0.1, 0.12, 0.15], (500, 1)), coverage=0.6, silent=0.05)


@pytest.mark.parametrize("name", POLICIES)
def test_its_file_has_an_example(name):
    assert doctest.DocTestParser().get_examples(sys.modules[shipped_class(name).__module__].__doc__)


@pytest.mark.parametrize("name", NAMES)
def test_passes_the_checker(name):
    check_policy(name, problem_with(traffic_types=("voice-call", "live-video")))


@pytest.mark.parametrize("name", NAMES)
def test_a_whole_run_equals_step_calls(name):
    whole, stepped = (make_policy(name, PROBLEM, seed=3) for _ in range(2))
    choices = play(whole, ROUGH)
    np.testing.assert_array_equal(choices, step_through(stepped, ROUGH))
    assert whole.state() == stepped.state()
    served = ROUGH.available.any(axis=1)
    assert (choices[~served] == -1).all() and not served.all()
    assert ROUGH.available[served, choices[served]].all()


@pytest.mark.parametrize("name", [*LEARNERS, "random"])
def test_the_seed_matters(name):
    table = table_of(PROBLEM, np.full((200, 3), 0.1))
    table = replace(table, signal_db=table.signal_db.round(-1))  # so that there are ties to break
    text = "m-ucb,gamma=0" if name == "m-ucb" else name  # forced visits are not random
    runs = {tuple(play(make_policy(text, PROBLEM, seed=seed), table)) for seed in range(6)}
    assert len(runs) > 1


@pytest.mark.parametrize("name", LEARNERS)
def test_finds_a_clearly_best_network(name):
    problem = problem_with(traffic_types=("online-game", "voice-call"), horizon=20_000)
    table = table_of(problem, np.tile([0.7, 0.02, 0.5], (20_000, 1)))
    assert np.mean(play(make_policy(name, problem), table)[-5000:] == 1) > 0.9


@pytest.mark.parametrize("name", LEARNERS)
def test_spreads_its_first_choices_while_outcomes_are_late(name):
    policy = make_policy(name, PROBLEM)
    assert {policy.choose(Flow(number, "voice-call")) for number in range(20)} == {0, 1, 2}


@pytest.mark.parametrize("name", LEARNERS)
def test_a_refused_call_leaves_the_state_untouched(name):
    policy, twin = make_policy(name, PROBLEM), make_policy(name, PROBLEM)
    flow = Flow(0, "voice-call")
    for cause, call in {
        "traffic type 'voice'": lambda: policy.choose(Flow(0, "voice")),
        "traffic type 'video'": lambda: policy.update(Flow(0, "video"), 0, rated(3)),
        "no available": lambda: policy.choose(Flow(0, "voice-call", available=(False,) * 3)),
        "available has 2": lambda: policy.choose(Flow(0, "voice-call", available=(True,) * 2)),
        "signal_db has 1": lambda: policy.choose(Flow(0, "voice-call", signal_db=(3.0,))),
        "choice 3 is not": lambda: policy.update(flow, 3, rated(3)),
        "choice -1 is not": lambda: policy.update(flow, -1, rated(3)),
        "mos must be": lambda: policy.update(flow, 0, rated(nan)),
    }.items():
        with pytest.raises(InputError, match=cause):
            call()
    np.testing.assert_array_equal(play(policy, ROUGH), play(twin, ROUGH))


@pytest.mark.parametrize("value", [nan, -0.1, inf])
@pytest.mark.parametrize("field", Outcome.__struct_fields__[:-1])
def test_a_bad_kpi_is_named(field, value):
    with pytest.raises(InputError, match=f"^{field} must be"):
        Outcome(**{"throughput_mbps": 1, "delay_s": 0.1, "loss_rate": 0, "mos": 3, field: value})


def test_a_bad_table_is_refused():
    with pytest.raises(
        InputError, match=r"mos must be from 1 to 5, not .* \(flow \d+, network \d\)"
    ):
        replace(ROUGH, mos=ROUGH.mos + 5)
    with pytest.raises(InputError, match="loss_rate has shape"):
        replace(ROUGH, loss_rate=ROUGH.loss_rate[:-1])
    with pytest.raises(InputError, match="3 networks, the policy 4"):
        play(make_policy("ucb1", n_networks=4), ROUGH)
    with pytest.raises(InputError, match="traffic_type must index"):
        play(make_policy("ucb1", problem_with(traffic_types=("location",))), ROUGH)


@pytest.mark.parametrize("choice", [None, "lte", 1.0, True, -1, 3])
def test_a_choice_must_be_an_index(choice):
    with pytest.raises(InputError, match=r"not the index.*0 \(lte\), 1 \(home\), 2 \(cafe\)"):
        checked_choice(PROBLEM, Flow(0, "location"), choice)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ucb", "unknown policy 'ucb'; choose from: ucb1, sm-linear"),
        ("ucb1,beta=1", "unknown ucb1 parameter 'beta'; choose from: alpha"),
        ("ucb1,alpha=nan", "alpha must be a number"),
        ("ucb1,alpha=-1", "alpha must be a number"),
        ("ucb1,alpha", "KEY=VALUE"),
        ("ucb1,alpha=1,alpha=2", "once"),
        ("qrd-linear,lambda=1.5", "lambda must be a number from 0.1 to 1"),
        ("qrd-adaptive-linear,lambda=0.9", "between lambda_min"),
        ("m-ucb,w=7", "w must be even"),
        ("m-ucb,w=2.5", r"w must be a whole number from 2 to 1e\+07, not 2.5"),
        ("exp3,gamma=true", "gamma must be a number from 1e-06 to 1, not True"),
        ("exp3,gamma=null", "gamma must be a number"),
        ("m-ucb,per_arm_restart=maybe", "true or false"),
        ("m-ucb,index=thompson", "unknown index"),
        ("per-type:sm-linear", "unknown context-free policy"),
        ("fixed:wifi", "unknown network 'wifi'; choose from: lte, home, cafe"),
    ],
)
def test_a_bad_policy_text_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        make_policy(text, PROBLEM)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(data=st.data(), name=st.sampled_from(LEARNERS))
def test_any_parameter_value_is_refused_or_works(data, name):
    key = data.draw(st.sampled_from([k for k in PARAMETERS[name] if k != "index"]))
    value = data.draw(st.floats() | st.floats(0, 1) | st.integers(-2, 100) | st.text(max_size=3))
    try:
        policy = make_policy(f"{name},{key}={value}", PROBLEM)
    except InputError:
        return
    play(policy, ROUGH)
    assert np.isfinite(list(policy.state().values())).all()


@pytest.mark.parametrize("name", [name for name in LEARNERS if name != "kpi-thompson"])
def test_every_policy_gets_the_same_tuning_budget(name):
    grid = tuning_grid(parse_policy(name), PROBLEM)
    assert len({spec.label for spec in grid}) == 8
    for spec in grid:
        assert parse_policy(spec.label) == spec
        build_policy(spec, PROBLEM, seed=0)


def test_a_label_has_each_value_in_its_parameters_type():
    spec = parse_policy("m-ucb,w=2e1,b=3,per_arm_restart=1", alpha=np.float32(0.5), gamma=None)
    assert spec.label == "m-ucb,w=20,b=3.0,per_arm_restart=true,alpha=0.5"


def test_monitored_ucb_takes_each_of_the_papers_policies_as_its_index():
    for name in PAPER_POLICIES:
        assert "estimate/lte" in "".join(make_policy("m-ucb", PROBLEM, index=name).state())


def test_tuning_keeps_what_the_user_fixed():
    assert {spec.params["w"] for spec in tuning_grid(parse_policy("m-ucb,w=6"), PROBLEM)} == {6}
    for text in "ucb1,alpha=2", "kpi-thompson":
        assert tuning_grid(parse_policy(text), PROBLEM) == [parse_policy(text)]


def test_listing_parsing_and_baselines_load_neither_numba_nor_pandas():
    script = (
        "import sys; from netsel_agent import registry, runner; from netsel.cli import listing;"
        "listing.list_names(); registry.parse_policy('m-ucb');"
        "registry.make_policy('wifi-first', n_networks=2);"
        "print({'numba', 'pandas'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("\nset()\n")
