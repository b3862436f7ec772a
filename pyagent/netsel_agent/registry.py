"""From the text that names a policy to the policy. Importing this loads no numba."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from numbers import Integral
from typing import Any

from msgspec import Struct, field, to_builtins
from msgspec.structs import replace

from netsel_agent.mos import default_table
from netsel_agent.parameters import Value, checked_value, format_value, parse_value, plain_value
from netsel_agent.policies import OTHER_FORMS, POLICIES, shipped_class
from netsel_agent.policies.per_type import PerType, problem_of_type
from netsel_agent.policy import Policy
from netsel_agent.problem import MAX_NETWORKS, Network, Problem
from netsel_agent.shipped import ShippedPolicy
from netsel_agent.user_files.policy_class import load_class
from netsel_agent.user_files.running import modules_of
from netsel_agent.user_files.sources import UserModule, read_source
from netsel_bridge.errors import InputError, unknown_name

DEFAULT_HORIZON = 120_000
TUNING_BUDGET = 8
_PER_TYPE = "per-type:"
_FIXED = "fixed:"
_USER_FILE = re.compile(r"(.+\.py):([^,]*)")


class PolicySpec(Struct, frozen=True):
    """A policy and the parameters given for it.

    `source` is the text of a user's file, and `modules` are the user's modules that it imports.
    """

    name: str
    params: dict[str, Value] = field(default_factory=dict)
    source: str | None = None
    modules: dict[str, UserModule] = field(default_factory=dict)

    @property
    def file(self) -> str:
        """The path of a user's file."""
        return self.name.removeprefix(_PER_TYPE).rpartition(":")[0]

    @property
    def label(self) -> str:
        """The text that `parse_policy` reads back."""
        params = (f"{name}={format_value(value)}" for name, value in self.params.items())
        return ",".join([self.name, *params])


def parse_policy(text: str, /, **params: Any) -> PolicySpec:
    """Read "NAME" or "NAME,KEY=VALUE,...", and check the name and the parameters."""
    user_file = _USER_FILE.match(text)
    name = user_file[0] if user_file else text.partition(",")[0]  # a path may hold commas
    given: dict[str, Any] = {}
    for setting in filter(str.strip, text[len(name) :].split(",")):
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals or key in given:
            raise InputError(f"policy {text!r}: give each parameter once, as KEY=VALUE")
        given[key] = parse_value(value)
    given |= params
    name = name.strip()
    if user_file := _USER_FILE.fullmatch(name.removeprefix(_PER_TYPE)):
        main = UserModule(user_file[1], read_source(user_file[1], "policy file"))
        spec = PolicySpec(name, given, main.source, modules_of(main))
        _user_class(spec)
        return spec
    if name.endswith(".py"):
        raise InputError(f"policy {name!r}: name the class too, as in {name}:MyPolicy")
    return PolicySpec(name, _checked_params(name, given))


def build_policy(spec: PolicySpec, problem: Problem, seed: int) -> Policy:
    """A fresh policy that knows nothing yet."""
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number of at least 0, not {seed!r}")
    check_reward(spec, problem)
    if spec.name.startswith(_PER_TYPE):
        copy = replace(spec, name=spec.name.removeprefix(_PER_TYPE))
        return PerType(problem, seed, partial(build_policy, copy))
    if spec.source is not None:
        policy = _user_class(spec)(problem, seed, **spec.params)
        if not hasattr(policy, "problem"):
            raise InputError(f"{spec.name}: __init__ must call super().__init__(problem, seed)")
        return policy
    policy_class, params = _class_of(spec.name), resolved_params(spec)
    return policy_class(problem, seed, *_wrapped_classes(policy_class, params), **params)


def why_unfit(spec: PolicySpec, problem: Problem) -> str | None:
    """Say why a policy cannot serve the problem's reward, if so."""
    return None if spec.source is not None else _class_of(spec.name).why_unfit(problem.reward)


def check_reward(spec: PolicySpec, problem: Problem) -> None:
    if reason := why_unfit(spec, problem):
        raise InputError(f"{spec.name} cannot serve this reward: {reason}")


def is_external(spec: PolicySpec) -> bool:
    """Whether it only names a decider whose code is elsewhere, such as a remote agent."""
    is_shipped = spec.name in POLICIES or spec.name.startswith((_PER_TYPE, _FIXED))
    return spec.source is None and not is_shipped


def resolved_params(spec: PolicySpec) -> dict[str, Value | None]:
    """All that the policy is built with. The defaults of a user's policy are in its source."""
    if spec.source is not None:
        return dict(spec.params)
    values = to_builtins(_class_of(spec.name).Parameters())
    values |= _checked_params(spec.name, spec.params)
    if spec.name.startswith(_FIXED):
        values["network"] = spec.name.removeprefix(_FIXED)
    return values


def classes_behind(spec: PolicySpec) -> list[type[Policy]]:
    """The class of a shipped policy, with any that it wraps or that wraps it."""
    policy_class = _class_of(spec.name)
    wrapped = _wrapped_classes(policy_class, resolved_params(spec))
    return [policy_class, *wrapped, *[PerType] * spec.name.startswith(_PER_TYPE)]


def make_policy(
    name: str,
    problem: Problem | None = None,
    *,
    n_networks: int | None = None,
    seed: int = 0,
    **params: Any,
) -> Policy:
    """Build the policy `name` for `problem`, or for `default_problem(n_networks)`."""
    if problem is None and n_networks is not None:
        problem = default_problem(n_networks)
    elif problem is None or n_networks is not None:
        raise InputError("give either a problem or n_networks")
    return build_policy(parse_policy(name, **params), problem, seed)


def default_problem(n_networks: int) -> Problem:
    """Networks named "0", "1" and so on, all traffic types, and the paper's horizon."""
    if not isinstance(n_networks, Integral) or not 1 <= n_networks <= MAX_NETWORKS:
        raise InputError(f"n_networks must be from 1 to {MAX_NETWORKS}, not {n_networks!r}")
    table = default_table()
    networks = tuple(Network(str(index)) for index in range(n_networks))
    return Problem(networks, table, DEFAULT_HORIZON, tuple(table.traffic_types))


def tuning_grid(spec: PolicySpec, problem: Problem) -> list[PolicySpec]:
    """Up to 8 candidates. Parameters in `spec` stay fixed; with nothing to tune it is alone."""
    if spec.name.startswith(_PER_TYPE):
        problem = problem_of_type(problem, problem.traffic_types[0])
    if spec.source is None:
        candidates = _class_of(spec.name).tuning_candidates(problem)
    else:
        candidates = _user_candidates(spec)
    grid: list[PolicySpec] = []
    for params in candidates:
        candidate = replace(spec, params=params | spec.params)
        if candidate not in grid:
            grid.append(candidate)
    return grid or [spec]


def _user_candidates(spec: PolicySpec) -> list[dict[str, Value]]:
    listed = getattr(_user_class(spec), "candidates", ())
    # A generator would serve the first level that is tuned, and leave nothing for the others.
    is_list = isinstance(listed, Iterable) and not isinstance(listed, Iterator)
    if not is_list or not all(isinstance(params, Mapping) for params in listed):
        raise InputError(f"{spec.name}: candidates must be a list of dictionaries")
    candidates = [
        {key: plain_value(f"{spec.name}: a candidate's {key}", x) for key, x in params.items()}
        for params in listed
    ]
    if len(candidates) > TUNING_BUDGET:
        raise InputError(f"{spec.name} lists more than {TUNING_BUDGET} candidates")
    for params in candidates:
        _user_class(replace(spec, params=params | spec.params))
    return candidates


def _class_of(name: str) -> type[ShippedPolicy]:
    """The class of a shipped policy, or of its copies after `per-type:`."""
    if name.startswith(_PER_TYPE):
        name = name.removeprefix(_PER_TYPE)
        if name not in POLICIES or not shipped_class(name).context_free:
            context_free = [known for known in POLICIES if shipped_class(known).context_free]
            raise unknown_name("context-free policy", name, context_free)
    if name.startswith(_FIXED) and name != _FIXED:
        name = "fixed:NETWORK"
    if name not in POLICIES:
        raise unknown_name("policy", name, POLICIES | OTHER_FORMS)
    return shipped_class(name)


def _wrapped_classes(
    policy_class: type[ShippedPolicy], params: Mapping[str, Value | None]
) -> list[type[ShippedPolicy]]:
    return [_class_of(str(params[name])) for name in policy_class.wraps]


def _checked_params(name: str, params: Mapping[str, Any]) -> dict[str, Value]:
    parameters = _class_of(name).Parameters
    known = parameters.__struct_encode_fields__
    checked = {}
    for key, value in params.items():
        key = key.removesuffix("_")  # Python callers write lambda_
        if key not in known:
            raise unknown_name(f"{name} parameter", key, known or ["(it has none)"])
        if value is not None:
            checked[key] = checked_value(parameters, key, value)
    return checked


def _user_class(spec: PolicySpec) -> type[Policy]:
    main, class_name = UserModule(spec.file, spec.source or ""), spec.name.rpartition(":")[2]
    return load_class(main, spec.modules, class_name, spec.params)
