"""Builds any subset of a scenario's networks, with their users and background load."""

from collections.abc import Sequence
from typing import Any

from netsel_bridge.errors import InputError
from netsel_ns3.scenario.networks.base import radio_domains
from netsel_ns3.scenario.pauses import WATCH_S, unobserved_periods_s
from netsel_ns3.scenario.record import microseconds
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.world import World
from netsel_ns3.sim.background import Background
from netsel_ns3.sim.backhaul import build_backhaul
from netsel_ns3.sim.bindings import plugin
from netsel_ns3.sim.defaults import check_attributes_held, start_world
from netsel_ns3.sim.nodes import new_node, new_terminal, new_user
from netsel_ns3.sim.radios import RADIOS, Radio
from netsel_ns3.sim.site import Site


class Topology:
    """The ns-3 objects of one process. Keep it for as long as the simulation runs."""

    def __init__(self, scenario: Scenario, networks: Sequence[int], seed: int) -> None:
        start_world(scenario, seed)
        self.scenario = scenario
        self.world = World(scenario)
        self.server = new_node()
        self.users = [new_user(track) for track in self.world.tracks]
        self.sites = {index: self._place(index) for index in networks}
        self.backgrounds: dict[int, Background] = {}
        self.pausers: list[Any] = []  # One for each radio domain.
        self.sensors: dict[int, list[Any]] = {}  # For each network on offer, and each user.
        self.captures: Any = None  # The traces, if any are kept.
        kinds = {site.network.technology for site in self.sites.values()}
        self._radios = {kind: RADIOS[kind](self.world) for kind in sorted(kinds)}
        for domain in radio_domains(scenario.networks):
            if sites := [self.sites[index] for index in domain if index in self.sites]:
                self._build_domain(domain, sites)

    def radio_of(self, site: Site) -> Radio:
        return self._radios[site.network.technology]

    def add_sensors(self, networks: Sequence[int]) -> None:
        """Let the users sense these networks. Call it before the simulation starts."""
        for site in map(self.sites.__getitem__, networks):
            self.sensors[site.index] = self.radio_of(site).new_sensors(site)

    def attach_terminals(self) -> None:
        """Run the first half of the warm-up, in which every terminal joins its cell."""
        plugin.RunUntil(microseconds(self.scenario.attach_end_s))
        for site in self.sites.values():
            if not self.radio_of(site).finish_attach(site):
                raise InputError(
                    f"warmup_s: the terminals of {site.network.name} need longer to attach"
                )
        check_attributes_held(self.scenario)

    def _place(self, index: int) -> Site:
        network = self.scenario.networks[index]
        radio = RADIOS[network.technology]
        cell = new_node((*network.position_m, network.height_m), radio.cell_needs_internet_stack)
        background = map(new_terminal, self.world.background_positions_m(network))
        return Site(index, network, radio.address_prefix, cell, [*self.users, *background])

    def _build_domain(self, domain: list[int], sites: list[Site]) -> None:
        radio = self.radio_of(sites[0])  # No two kinds share spectrum.
        medium = radio.build(sites)
        pauser = plugin.LoadPauser(WATCH_S)
        self.pausers.append(pauser)
        for site in sites:
            build_backhaul(self.scenario, site, self.server)
            self.backgrounds[site.index] = Background(radio, site, self.server, medium, pauser)
            for from_s, until_s in self.world.outages_s(site.network):
                medium.silence(site.cell, from_s, until_s)
        for from_s, until_s in unobserved_periods_s(self.world, domain):
            pauser.Allow(from_s, until_s)
