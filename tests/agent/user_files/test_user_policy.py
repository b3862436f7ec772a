"""A policy in the user's own file, and what `check_policy` says about faulty ones."""

import random

import msgspec
import numpy as np
import pytest
from paths import ROOT
from policy_worlds import problem_with, table_of

from netsel_agent.checker import check_policy
from netsel_agent.policy import Policy
from netsel_agent.registry import PolicySpec, build_policy, make_policy, parse_policy, tuning_grid
from netsel_agent.runner import play
from netsel_bridge.errors import InputError

EXAMPLE = ROOT / "examples" / "my_policy.py"
GAME = problem_with(traffic_types=("online-game",))
HEADER = "from netsel_agent.policy import Policy\nclass Mine(Policy):\n"


def test_the_example_passes_the_checker_and_learns():
    check_policy(f"{EXAMPLE}:Greedy")
    table = table_of(GAME, np.tile([0.4, 0.02, 0.3], (500, 1)))
    choices = play(make_policy(f"{EXAMPLE}:Greedy,epsilon=0.02", GAME), table)
    assert np.mean(choices == 1) > 0.9


def test_the_spec_carries_the_file(tmp_path):
    path = tmp_path / "a, b" / "mine.py"
    path.parent.mkdir()
    path.write_text(
        f"{HEADER}  candidates = [{{'k': 1}}, {{'k': 2}}]\n"
        "  def __init__(self, problem, seed, k=0): super().__init__(problem, seed); self.k = k\n"
        "  def choose(self, flow): return self.k\n",
        encoding="utf-8-sig",
    )
    message = msgspec.json.encode(parse_policy(f"{path}:Mine"))
    path.unlink()
    grid = tuning_grid(msgspec.json.decode(message, type=PolicySpec), GAME)
    assert [build_policy(spec, GAME, 0).choose(None) for spec in grid] == [1, 2]


@pytest.mark.parametrize(
    ("source", "tail", "cause"),
    [
        (None, ":Mine", "cannot read the policy file"),
        ("def broken(:", ":Mine", "SyntaxError.*line 1"),
        ("\nimport no_such_module", ":Mine", "ModuleNotFoundError.*line 2"),
        (HEADER + "  pass", ":Mien", "'Mien'; choose from: Mine"),
        (HEADER + "  pass", "", "name the class too"),
        ("class Mine: pass", ":Mine", "subclass of netsel.Policy"),
        (HEADER + "  pass", ":Mine,rate=1", "unexpected keyword argument 'rate'"),
        (HEADER + "  def __init__(self): pass", ":Mine", "must take the problem, the seed"),
        (HEADER + "  def __init__(self, problem, seed): pass", ":Mine", r"super\(\).__init__"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, source, tail, cause):
    path = tmp_path / "mine.py"
    if source is not None:
        path.write_text(source)
    with pytest.raises(InputError, match=cause):
        make_policy(f"{path}{tail}", GAME)


def with_candidates(folder, text):
    (folder / "mine.py").write_text(
        f"import numpy as np\n{HEADER}  candidates = {text}\n"
        "  def __init__(self, problem, seed, k=0): super().__init__(problem, seed)\n"
    )
    return parse_policy(f"{folder}/mine.py:Mine")


def test_numpy_candidates_become_plain_values(tmp_path):
    values = "np.float32(0.5), np.float64(0.1), np.int8(3), np.True_, np.str_('a'), np.array(7)"
    grid = tuning_grid(with_candidates(tmp_path, f"[{{'k': k}} for k in ({values})]"), GAME)
    assert msgspec.json.encode([spec.params["k"] for spec in grid]) == b'[0.5,0.1,3,true,"a",7]'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((f"[{{'k': 1}}, {{'k': {x}}}]", "k must be") for x in ("None", "np.ones(2)", "2**70")),
        ("[{'k': 1}, {'j': 1}]", "unexpected keyword argument 'j'"),
        ("({'k': k} for k in (1, 2))", "list of dictionaries"),
        ("{'k': [1, 2]}", "list of dictionaries"),
    ],
)
def test_other_candidates_are_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        tuning_grid(with_candidates(tmp_path, text), GAME)


class First(Policy):
    def choose(self, flow):
        return self.available(flow)[0]


def faulty(**methods):
    return type("Faulty", (First,), methods)


def assumes_prompt_outcomes(self, flow, network, outcome):
    assert flow.id == getattr(self, "updates", 0)
    self.updates = flow.id + 1


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (Policy, "must define choose"),
        (faulty(choose=lambda self, flow: "lte"), "'lte' is not the index of a network"),
        (faulty(choose=lambda self, flow: 0), r"0 \(lte\) is unavailable"),
        (faulty(choose=lambda self, flow: flow.available.index(True)), "are None"),
        (faulty(choose=lambda self, flow: random.choice(self.available(flow))), "self.rng only"),
        (faulty(update=lambda self, flow, network, outcome: outcome.delay_s + 1), "delivers noth"),
        (faulty(update=lambda self, reward: None), "positional argument"),
        (faulty(update=assumes_prompt_outcomes), "late and out of order"),
        (faulty(state=lambda self: {"means": [1, 2]}), "finite numbers, not 'means'"),
        (First(GAME), "not an instance"),
    ],
)
def test_the_checker_names_the_fault(policy, cause):
    with pytest.raises(InputError, match=cause):
        check_policy(policy)


def test_the_runner_refuses_an_unavailable_network():
    table = table_of(GAME, np.full((50, 3), 0.1), coverage=0.5)
    with pytest.raises(InputError, match=r"flow \d+: the choice 0 \(lte\) is unavailable"):
        play(faulty(choose=lambda self, flow: 0)(GAME), table)
