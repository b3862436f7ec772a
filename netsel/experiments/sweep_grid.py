"""The settings of a sweep: each policy under every combination of the varied values."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from netsel.scenarios.loading import load_scenario
from netsel.scenarios.problem import problem_of
from netsel_agent.parameters import format_value, parse_value
from netsel_agent.registry import PolicySpec, build_policy, parse_policy
from netsel_bridge.errors import InputError
from netsel_ns3.scenario.scenario import Scenario

MAX_RUNS = 100_000
_POLICY = "policy."


@dataclass(frozen=True)
class Setting:
    """`values` holds the text of each varied key that applies to this policy."""

    policy_text: str
    values: dict[str, str]
    scenario: Scenario
    policy: PolicySpec


def parse_vary(options: Iterable[str]) -> dict[str, list[str]]:
    """Read "KEY=V1,V2" options. A comma inside brackets or quotes belongs to its value."""
    vary: dict[str, list[str]] = {}
    for option in options:
        key, equals, text = (part.strip() for part in option.partition("="))
        values = [value.strip() for value in _split_values(text)]
        if not (key and equals and all(values)):
            raise InputError(f"--vary takes KEY=V1,V2,..., not {option!r}")
        if key in vary:
            raise InputError(f"{key} is varied twice; list its values in one --vary")
        vary[key] = values
    return vary


def _split_values(text: str) -> Iterator[str]:
    start, depth, quote = 0, 0, ""
    for position, character in enumerate(text):
        if quote:
            quote = "" if character == quote else quote
        elif character in "'\"":
            quote = character
        elif character == "," and depth == 0:
            yield text[start:position]
            start = position + 1
        else:
            depth += (character in "[{") - (character in "]}")
    yield text[start:]


def settings_of(
    scenario: str | Path,
    policies: Sequence[str],
    vary: Mapping[str, Sequence[Any]],
    seeds: int,
    flows: int | None,
    overrides: Sequence[str],
) -> list[Setting]:
    """Expand and check the whole grid, so that a bad value is refused before any run."""
    texts = {key: _texts(key, values) for key, values in vary.items()}
    policies = _texts("--policy", policies)
    n_runs = seeds * len(policies) * math.prod(map(len, texts.values()))
    if not 1 <= n_runs <= MAX_RUNS:
        raise InputError(f"a sweep has 1 to {MAX_RUNS:,} runs, not {n_runs:,}")
    fixed = {override.partition("=")[0].strip() for override in overrides}
    for key in texts:
        if key in fixed or (key == "flows" and flows is not None):
            raise InputError(f"{key} is both set and varied; choose one")

    parameters = {key: values for key, values in texts.items() if key.startswith(_POLICY)}
    variants = _policy_variants(policies, parameters)
    settings = []
    for fields in _combinations({key: texts[key] for key in texts if key not in parameters}):
        varied = [f"{key}={value}" for key, value in fields.items()]
        resolved = load_scenario(scenario, flows=flows, overrides=[*overrides, *varied])
        problem = problem_of(resolved)
        for text, values, spec in variants:
            build_policy(spec, problem, 0)
            settings.append(Setting(text, fields | values, resolved, spec))
    return settings


def _texts(key: str, values: Sequence[Any]) -> list[str]:
    if isinstance(values, str) or len(values) == 0:
        raise InputError(f"{key} needs a list of at least one value")
    # JSON's arrays are also TOML's, which is how a scenario field is read.
    texts = [json.dumps(x) if isinstance(x, list | tuple) else format_value(x) for x in values]
    if len({parse_value(text) for text in texts}) < len(texts):
        raise InputError(f"{key} repeats a value, which would count its runs twice")
    return texts


def _combinations(values: Mapping[str, list[str]]) -> list[dict[str, str]]:
    return [dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())]


def _policy_variants(
    policies: Sequence[str], parameters: Mapping[str, list[str]]
) -> list[tuple[str, dict[str, str], PolicySpec]]:
    """A policy that lacks a varied parameter, such as a baseline, runs without it."""
    specs = {text: parse_policy(text) for text in policies}
    taken: dict[str, dict[str, list[str]]] = {text: {} for text in policies}
    for key, values in parameters.items():
        name = key.removeprefix(_POLICY)
        refusals = []
        for text, spec in specs.items():
            if name in spec.params:
                raise InputError(f"{name} is both set in {text!r} and varied; choose one")
            try:
                parse_policy(text, **{name: None})  # None checks the name alone
                taken[text][key] = values
            except InputError as refusal:
                refusals.append(refusal)
        if len(refusals) == len(policies):
            raise InputError(f"no policy takes {key}: {'; '.join(map(str, refusals))}")
    return [
        (text, values, parse_policy(text, **_parameters(values)))
        for text in policies
        for values in _combinations(taken[text])
    ]


def _parameters(values: Mapping[str, str]) -> dict[str, Any]:
    return {key.removeprefix(_POLICY): parse_value(text) for key, text in values.items()}
