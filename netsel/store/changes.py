"""What in a manifest decides a result, and in words how two manifests differ in it."""

from collections.abc import Iterator, Mapping
from typing import Any

from netsel.store.code_digests import python_digest

Manifest = Mapping[str, Any]

_OPTIONS = ("seed", "oracle_share", "split", "traces")
_MOST_NAMED = 6
_LONGEST_VALUE = 30
_WORDS = {
    "scenario.mos_table": "the MOS table",
    "code.simulator.plugin": "netsel's plugin",
    "code.simulator.python": "netsel's simulator code",
    "code.scoring": "netsel's scoring code",
    "code.policy.shipped": "netsel's policy code",
    "code": "netsel itself (the stored result does not name its code)",
}
_SHORTER = {"code.simulator.ns3": "ns-3", "code.policy.params": "policy", "code.policy": "policy"}
_USER_CODE = ("code.policy.user.", "scenario.reward.sources.")


def deciding_scenario(manifest: Manifest) -> dict[str, Any]:
    """Whatever a scenario is called, and however it was loaded, it is the same."""
    scenario = _without(manifest["scenario"], "name", "origin")
    if reward := scenario.get("reward"):
        digests = {name: python_digest(text) for name, (_, text) in reward["sources"].items()}
        scenario["reward"] = reward | {"sources": digests}
    return {"scenario": scenario}


def deciding_fields(run: Manifest) -> dict[str, Any]:
    """All that a run's tables depend on."""
    return deciding_scenario(run) | {name: run.get(name) for name in (*_OPTIONS, "code")}


def packet_fields(recording: Manifest) -> dict[str, Any]:
    """No policy steers a recording, so its packets depend on neither scoring nor agents."""
    fields = deciding_fields(recording)
    return fields | {
        "scenario": _without(
            fields["scenario"], "mos_table", "round_mos", "reward", "shared_agent"
        ),
        "code": _without(fields["code"] or {}, "scoring"),
    }


def differences(old: Any, new: Any, place: str = "") -> Iterator[str]:
    """Name each place where two such sets of fields differ."""
    if old == new:
        return
    if isinstance(old, list) and isinstance(new, list) and place not in _WORDS:
        old, new = _by_name(old) or old, _by_name(new) or new
        if old == new:
            yield f"the order of {place.removeprefix('scenario.')}"
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from differences(old.get(name), new.get(name), f"{place}.{name}".lstrip("."))
    elif place in _WORDS:
        yield _WORDS[place]
    elif place.startswith(_USER_CODE):
        yield f"the code of {place.removeprefix(_USER_CODE[0]).removeprefix(_USER_CODE[1])}"
    else:
        for long, short in _SHORTER.items():
            place = place.replace(long, short)
        is_short = max(len(str(old)), len(str(new))) <= _LONGEST_VALUE
        yield place.removeprefix("scenario.") + f" ({old} -> {new})" * is_short


def listed(items: list[str]) -> str:
    items = list(dict.fromkeys(items))
    more = len(items) - _MOST_NAMED
    return "; ".join(items[:_MOST_NAMED]) + f"; and {more} more" * (more > 0)


def _by_name(records: list[Any]) -> dict[str, Any] | None:
    if not all(isinstance(record, dict) for record in records):
        return None
    return {str(record.get("name", index)): record for index, record in enumerate(records)}


def _without(fields: Manifest, *names: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}
