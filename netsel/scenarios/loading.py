"""Loads a scenario from a name, script or file, and resolves it so that it stands alone."""

import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from netsel.scenarios.problem import problem_of
from netsel.scenarios.reward import with_function_read
from netsel.scenarios.shipped import shipped_scenarios
from netsel.scenarios.traffic import with_frames_read
from netsel_agent.user_files.running import run_afresh
from netsel_agent.user_files.sources import UserModule, read_source
from netsel_analysis.calibration.table_file import read_mos_table
from netsel_bridge.errors import InputError, NetselError, unknown_name
from netsel_bridge.messages import describe
from netsel_ns3.scenario.attributes import check_attributes
from netsel_ns3.scenario.ns2_mobility import with_mobility_read
from netsel_ns3.scenario.record import convert, replace
from netsel_ns3.scenario.reward import as_reward
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.traffic import Traffic

MAX_FILE_BYTES = 64 << 20
# The fields whose keys the user chooses. Such a key may hold dots.
_OPEN_TABLES = ("attributes", "reward.cost_per_mb", "reward.cost_per_flow")


def load_scenario(
    source: str | Path | Scenario, *, flows: int | None = None, overrides: Iterable[str] = ()
) -> Scenario:
    """Load a shipped name, a script, a TOML file, a result's manifest or a record.

    Each override is "KEY=VALUE". The result holds the content of the files that it names.
    """
    overrides = list(overrides or ())
    if isinstance(source, Scenario):
        scenario, origin = _resolve(source, Path()), list(source.origin)
    else:
        scenario, origin = _read(str(source)), [str(source)]
    fields = msgspec.json.decode(msgspec.json.encode(scenario))
    for override in overrides:
        _apply(fields, override)
    words = [word for override in overrides for word in ("--set", override)]
    if flows is not None:
        fields["flows"] = flows
        words += ["--flows", str(flows)]
    scenario = _resolve(convert(fields, Scenario), Path())
    models = [model for network in scenario.networks for model in network.picked_models]
    check_attributes(scenario.attributes, models)
    table = problem_of(scenario).mos_table
    for network in scenario.networks:
        for traffic_type in scenario.distinct_traffic_types:
            table.coefficients(traffic_type, network.technology)  # Refuses a missing row.
    return replace(scenario, origin=origin and origin + words)


def _read(source: str) -> Scenario:
    if source.startswith("{"):
        return convert(_parse(msgspec.json, source.encode(), "the scenario"), Scenario)
    shipped = shipped_scenarios()
    path = shipped.get(source, Path(source))
    suffix = path.suffix.lower()
    if suffix not in (".py", ".toml", ".json"):
        raise unknown_name("scenario", source, [*shipped, "a .py script", "a .toml file"])
    if not path.is_file():
        raise InputError(f"there is no scenario file {path}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB")
    if suffix == ".py":
        return _resolve(_run_script(path), path.parent)
    fields = _parse(msgspec.toml if suffix == ".toml" else msgspec.json, path.read_bytes(), path)
    if "format_version" in fields:
        fields = fields.get("scenario") or {}
    if "name" not in map(str.lower, fields):
        fields["name"] = path.stem
    try:
        return _resolve(convert(fields, Scenario), path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parse(language: Any, data: bytes, place: object) -> dict[str, Any]:
    try:
        return language.decode(data.decode("utf-8-sig"), type=dict)
    except (ValueError, RecursionError) as error:
        raise InputError(f"cannot read {place}: {error}") from None


def _run_script(path: Path) -> Scenario:
    script = UserModule(str(path), read_source(str(path), "scenario script"))
    try:
        scenario = vars(run_afresh(script)).get("scenario")
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((f", line {x.lineno}" for x in frames[::-1] if x.filename == str(path)), "")
        kind = InputError if isinstance(error, InputError) else NetselError
        raise kind(f"{path}{line}: {describe(error)}") from error
    if not isinstance(scenario, Scenario):
        raise InputError(f"{path} must set `scenario = netsel.Scenario(...)`")
    return scenario


def _resolve(scenario: Scenario, folder: Path) -> Scenario:
    """Put the content of the files that a scenario names into it."""
    users = with_mobility_read(scenario.users, folder)
    mos_table: Any = scenario.mos_table
    if isinstance(mos_table, str):
        mos_table = read_mos_table(folder / mos_table).rows
    traffic_types = with_frames_read(scenario.traffic_types, folder)
    reward = with_function_read(scenario.reward, folder)
    return replace(
        scenario, users=users, mos_table=mos_table, traffic_types=traffic_types, reward=reward
    )


def _apply(fields: dict[str, Any], override: str) -> None:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, not {override!r}")
    holder: Any = fields
    table = next((x for x in _OPEN_TABLES if key.lower().replace("-", "_").startswith(f"{x}.")), "")
    *parents, last = key.split(".", table.count(".") + 1 if table else -1)
    if parents and parents[0].lower() == "reward" and isinstance(fields["reward"], str):
        fields["reward"] = msgspec.to_builtins(as_reward(fields["reward"]))  # Of an earlier --set.
    if parents[1:] and parents[0].lower().replace("-", "_") == "traffic_types":
        _spell_out(fields["traffic_types"], parents[1])
    for part in parents:
        holder = holder[_slot(holder, part, key)]
    slot = last if table else _slot(holder, last, key)
    try:
        holder[slot] = msgspec.toml.decode(f"value = {text}")["value"]
    except msgspec.DecodeError:
        holder[slot] = None if text == "None" else text


def _spell_out(listed: Any, name: str) -> None:
    """Give fields to a built-in type that is listed by name, as often as it is listed."""
    if isinstance(listed, list) and name in listed:
        record = msgspec.to_builtins(Traffic(name=name))
        listed[:] = [record if entry == name else entry for entry in listed]


def _slot(holder: Any, part: str, key: str) -> str | int:
    """The dictionary key or list position that one part of a dotted key names."""
    if isinstance(holder, dict):
        slots: dict[str, str | int] = {name: name for name in holder if name != "origin"}
        part = part.lower().replace("-", "_")
    elif isinstance(holder, list):
        slots = {x["name"]: i for i, x in enumerate(holder) if isinstance(x, dict) and "name" in x}
        slots = {str(index): index for index in range(len(holder))} | slots
    else:
        slots = {}
    if part not in slots:
        raise unknown_name(f"field in {key}:", part, slots or ["(nothing lies below it)"])
    return slots[part]
