"""A scenario: networks, users and their flows, as plain data."""

from typing import Annotated

from msgspec import Meta

from netsel_bridge.errors import InputError
from netsel_ns3.scenario.attributes import allows_short_cuts
from netsel_ns3.scenario.networks import AnyNetwork
from netsel_ns3.scenario.networks.base import MAX_TERMINALS
from netsel_ns3.scenario.record import Decibels, Many, Metres, Point, Record
from netsel_ns3.scenario.routes import Route, Still
from netsel_ns3.scenario.workload import Workload

MAX_FLOWS = 1_000_000
MAX_LINK_SECONDS = 5_000_000  # Bounds the tables of path loss over time.


class Obstacle(Record, frozen=True):
    """A round area, such as an underpass, where a terminal loses signal from every cell."""

    centre_m: Point
    radius_m: Metres
    loss_db: Decibels


class Scenario(Workload, frozen=True, kw_only=True):
    """docs/scenarios.md explains each field."""

    name: Annotated[str, Meta(min_length=1, max_length=100)]
    networks: Annotated[Many[AnyNetwork], Meta(min_length=1, max_length=32)]
    users: Annotated[Many[Route], Meta(min_length=1, max_length=100)]
    shared_agent: bool = False
    obstacles: Many[Obstacle] = ()
    world_seed: Annotated[int, Meta(ge=0)] = 1
    sleep_idle_terminals: bool = True
    fast_neighbours: bool = True
    attributes: dict[str, str | bool | int | float] = {}  # noqa: RUF012 (msgspec copies it)
    # The command-line words that loaded it. They are no part of what is simulated.
    origin: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        names = [network.name for network in self.networks]
        for network in self.networks:
            if names.count(network.name) > 1:
                raise InputError(f"networks: two are named {network.name!r}")
            terminals = network.background_terminals + len(self.users)
            if terminals > MAX_TERMINALS:
                raise InputError(
                    f"networks.{network.name}.load: terminals and users together exceed "
                    f"the {MAX_TERMINALS} that a cell can hold"
                )
            needed_s = network.least_warmup_s(terminals)
            if self.warmup_s < needed_s:
                raise InputError(
                    f"warmup_s must be at least {needed_s:g} for the {terminals} terminals "
                    f"of {network.name} to associate"
                )
        if self.flows * len(self.users) > MAX_FLOWS:
            raise InputError(f"flows: all users together may have {MAX_FLOWS:,}")
        moving = sum(not isinstance(user, Still) for user in self.users)
        if moving * len(self.networks) * self.end_s > MAX_LINK_SECONDS:
            raise InputError(
                f"flows: moving users × networks × simulated seconds exceeds {MAX_LINK_SECONDS:,}"
            )

    @property
    def attach_end_s(self) -> float:
        """Terminals attach in the first half of the warm-up. Load builds up in the second."""
        return self.warmup_s / 2

    @property
    def bars_to_short_cuts(self) -> list[str]:
        """The attributes that keep `fast_neighbours` from taking effect."""
        return [x for x in self.attributes if self.fast_neighbours and not allows_short_cuts(x)]

    @property
    def takes_short_cuts(self) -> bool:
        return self.fast_neighbours and not self.bars_to_short_cuts


def why_no_oracle(scenario: Scenario) -> str | None:
    """Say why a forked copy could not finish a flow without later decisions, if so."""
    if len(scenario.users) > 1:
        return "several learning users load each other"
    if scenario.arrivals != "sequential":
        return "flows overlap"
    return None


def why_no_replay(scenario: Scenario) -> str | None:
    """Say why a recording cannot stand in for a closed-loop run, if so."""
    loads = (load for network in scenario.networks for load in network.load)
    if any(load.transport == "tcp" and load.terminals for load in loads):
        return why_no_oracle(scenario) or "long-lived TCP background reacts to earlier choices"
    return why_no_oracle(scenario)
