"""Calls a user's reward function on each of many flows."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from netsel_agent.columns import CONTEXT, MEASURED, SCORES, Columns
from netsel_agent.user_files.running import describe_failure, members_of
from netsel_agent.user_files.sources import UserModule
from netsel_bridge.errors import InputError, unknown_name

FIELDS = (
    *("flow", "user", "start_s", "traffic_type", "network", "switched"),
    *(*CONTEXT, *MEASURED, *SCORES),
)


class _Values(dict[str, Any]):
    """Flat columns that give plain Python values."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns

    def __missing__(self, name: str) -> Any:
        if name not in FIELDS:
            raise KeyError(name)
        problem, values = self._columns.problem, self._columns.shown(name)
        names = {"traffic_type": problem.traffic_types, "network": problem.network_names}.get(name)
        self[name] = np.array(names, object)[values] if names else values.data
        return self[name]


class FlowRow(Mapping[str, Any]):
    """One flow's columns, as `flow["mos"]` or `flow.mos`."""

    __slots__ = ("_asked", "_cell", "_switched", "_values")

    def __init__(self, values: _Values, cell: int, switched: bool) -> None:
        self._values, self._cell, self._switched, self._asked = values, cell, switched, False

    def __getitem__(self, name: str) -> Any:
        if name == "switched":
            self._asked = True
            return self._switched
        return self._values[name][self._cell]

    def __getattr__(self, name: str) -> Any:
        if name not in FIELDS:
            raise AttributeError(f"a flow has no {name!r}; it has: {', '.join(FIELDS)}")
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(FIELDS)

    def __len__(self) -> int:
        return len(FIELDS)

    def __repr__(self) -> str:
        return repr(dict(self))


def called(columns: Columns, strict: bool = True) -> tuple[np.ndarray, np.ndarray | None]:
    """Each flow's reward, and its reward after a switch, or None if the function never asks.

    Unless `strict`, a flow on which the function fails gets NaN.
    """
    name, sources = columns.problem.reward.function, columns.problem.reward_sources
    function, values = loaded(name, sources), _Values(columns)
    rewards, any_asked = np.full((2, *columns.shape), np.nan), False
    plain, after_switch = (each.ravel().data for each in rewards)
    for cell in np.flatnonzero(columns.flat("network") >= 0).tolist():
        flow = FlowRow(values, cell, False)
        try:
            after_switch[cell] = plain[cell] = _number(function(flow))
            if flow._asked:
                any_asked = True
                after_switch[cell] = _number(function(FlowRow(values, cell, True)))
        except (Exception, SystemExit) as error:
            if strict:
                paths = (path for _, path, _ in sources)
                is_ours = isinstance(error, InputError)
                cause = " ".join(str(error if is_ours else describe_failure(error, *paths)).split())
                raise InputError(
                    f"reward {name} fails on {columns.describe(cell)}: {cause}"
                ) from error
    return rewards[0], rewards[1] if any_asked else None


def _number(value: Any) -> float:
    if not hasattr(value, "__float__"):
        raise InputError(f"it returns {value!r:.60}, which is not a number")
    return float(value)


@lru_cache(maxsize=32)
def loaded(name: str, sources: tuple[tuple[str, str, str], ...]) -> Callable[[FlowRow], Any]:
    modules = {module: UserModule(path, text) for module, path, text in sources}
    if name not in modules:
        raise InputError(f"reward {name}: its file is not here, so outcomes must bring a reward")
    main = modules.pop(name)
    members, function_name = members_of(main, modules), name.rpartition(":")[2]
    if not callable(members.get(function_name)):
        own = [x for x in members if getattr(members[x], "__module__", 0) == members["__name__"]]
        kind = f"reward function in {main.path}:"
        raise unknown_name(kind, function_name, own or ["(it defines none)"])
    return members[function_name]
