"""Policy files and scenario scripts that import the user's own modules."""

import subprocess
import sys

import msgspec
import pytest

import netsel
from netsel.store.provenance import policy_code
from netsel_agent.registry import PolicySpec, build_policy, parse_policy

POLICY = """
import netsel
{top}
class Mine(netsel.Policy):
    def choose(self, flow):
        {inside}
        return value()
"""


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def policy_in(folder, top="", inside=""):
    write(folder, {"mine.py": POLICY.format(top=top, inside=inside)})
    return parse_policy(f"{folder}/mine.py:Mine")


def choice_of(spec):
    sent = msgspec.json.decode(msgspec.json.encode(spec), type=PolicySpec)
    return build_policy(sent, netsel.default_problem(2), 0).choose(None)


@pytest.mark.parametrize(
    ("top", "inside"),
    [
        ("from helpers import value", ""),
        ("", "from helpers import value"),
        ("from .helpers import value", ""),
        ("import kit.tools", "value = kit.tools.value"),
        ("from kit import tools as t", "value = t.value"),
        ("import plain.folder as f", "value = f.value"),
        ("import sys; sys.path.insert(0, __file__[:-7] + 'lib'); from far import value", ""),
    ],
)
def test_each_spec_keeps_the_modules_that_it_was_read_with(tmp_path, top, inside):
    files = {"kit/__init__.py": "", "kit/tools.py": "from .deep import value"}
    files |= dict.fromkeys(
        ["helpers.py", "kit/deep.py", "plain/folder.py"],
        "def value():\n    import leaf\n    return leaf.VALUE",
    )
    specs = []
    for value, folder in enumerate(["a", "b", "a"]):
        own = {"leaf.py": f"VALUE = {value}", "lib/far.py": f"def value(): return {value}"}
        write(tmp_path / folder, files | own)
        specs.append(policy_in(tmp_path / folder, top, inside))
    assert policy_code(specs[0]) != policy_code(specs[2])
    for path in tmp_path.rglob("*.py"):
        path.unlink()
    assert list(map(choice_of, specs)) == [0, 1, 2]


def test_modules_on_the_path_count_but_not_libraries_comments_or_bystanders(tmp_path):
    write(tmp_path, {"lab/shared.py": "def value(): return 1", "own/random.py": "1 / 0"})
    sys.path.append(str(tmp_path / "lab"))
    top = "import random, numpy.linalg; from shared import value"
    first = policy_in(tmp_path / "own", top)
    assert list(first.modules) == ["shared"] and choice_of(first) == 1
    write(tmp_path, {"lab/shared.py": 'def value():\n    "Why."\n    return 1  # one'})
    write(tmp_path, {"own/plots.py": ""})
    assert policy_code(policy_in(tmp_path / "own", top)) == policy_code(first)


def test_a_linked_policy_finds_the_modules_beside_its_target(tmp_path):
    write(tmp_path, {"real/helpers.py": "def value(): return 1"})
    policy_in(tmp_path / "real", "from helpers import value")
    (tmp_path / "link.py").symlink_to(tmp_path / "real/mine.py")
    assert choice_of(parse_policy(f"{tmp_path}/link.py:Mine")) == 1


def test_an_error_names_the_module_and_its_line(tmp_path):
    write(tmp_path, {"helpers.py": "\n1 / 0"})
    with pytest.raises(netsel.InputError, match=r"ZeroDivisionError.*helpers\.py, line 2"):
        policy_in(tmp_path, "import helpers")


def test_a_scenario_script_sees_each_edit_of_its_modules(tmp_path):
    script = (
        "import netsel, sys, size; sys.path.append(__file__[:-7] + 'lib'); import title\n"
        "scenario = netsel.Scenario(name=title.NAME, flows=size.FLOWS,\n"
        "    networks=[netsel.Wifi(name='wifi')], users=[netsel.Still(position_m=(5, 0))])"
    )
    for flows in 3, 4:
        modules = {"size.py": f"FLOWS = {flows}", "lib/title.py": f"NAME = 'n{flows}'"}
        write(tmp_path, {"town.py": script} | modules)
        scenario = netsel.load_scenario(tmp_path / "town.py")
        assert (scenario.name, scenario.flows) == (f"n{flows}", flows)


def test_a_module_that_numba_has_cached_outlives_an_edit_of_the_policy(tmp_path):
    compiled = "@numba.njit(cache=True)\ndef value(): return len(np.ones(1))"
    write(tmp_path, {"fast.py": f"import numba, numpy as np\n{compiled}"})
    assert choice_of(policy_in(tmp_path, "from fast import value")) == 1
    policy_in(tmp_path, "from fast import value", "edited = True")
    program = "import netsel; assert netsel.make_policy('mine.py:Mine', n_networks=2).choose(0)"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, timeout=60)


def test_the_modules_that_a_star_imports_from_a_package_count(tmp_path):
    specs = []
    for value in 0, 1:
        write(tmp_path, {"kit/__init__.py": "__all__ = ['deep']"})
        write(tmp_path, {"kit/deep.py": f"def value(): return {value}"})
        specs.append(policy_in(tmp_path, "from kit import *", "value = deep.value"))
    assert policy_code(specs[0]) != policy_code(specs[1])
    assert list(map(choice_of, specs)) == [0, 1]


def test_a_policy_unpickles_an_object_of_a_module_that_it_imports(tmp_path, monkeypatch):
    write(tmp_path, {"trained.py": "def best(): return 1"})
    monkeypatch.syspath_prepend(tmp_path)
    stored = b"ctrained\nbest\n."  # pickle.dumps(trained.best, protocol=0)
    spec = policy_in(tmp_path, "import pickle, trained", f"value = pickle.loads({stored!r})")
    try:
        assert choice_of(spec) == 1
    finally:
        sys.modules.pop("trained", None)
