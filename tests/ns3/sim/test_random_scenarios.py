"""Legal scenarios run to their end. benchmarks/random_scenarios.py runs many more."""

import msgspec
import pytest
from random_scenarios import random_run, random_scenario

import netsel


def records_in(value):
    if isinstance(value, msgspec.Struct):
        yield value
        value = msgspec.structs.astuple(value)
    for item in value if isinstance(value, tuple) else ():
        yield from records_in(item)


def test_the_generator_varies_every_field():
    seen = {}
    for record in records_in(tuple(map(random_scenario, range(200)))):
        for name, value in msgspec.structs.asdict(record).items():
            seen.setdefault(f"{type(record).__name__}.{name}", set()).add(repr(value))
    # Loading turns a trace's file into its points.
    of_files = {f"Ns2Trace.{name}" for name in ("path", "node", "points_node", "departure_s")}
    scores = {f"Reward.{name}" for name in ("score", "function", "sources")}
    not_simulated = {"Scenario.origin", *of_files, *scores}
    assert {name for name, values in seen.items() if len(values) == 1} == not_simulated


@pytest.mark.parametrize("seed", range(10))
def test_a_random_scenario_runs(seed):
    scenario = random_scenario(seed)
    result = netsel.run(scenario, **random_run(seed, scenario))
    assert result.complete and len(result.flows) == scenario.flows * len(scenario.users)
