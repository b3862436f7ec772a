"""Builds any subset of a scenario's networks, with their users and background load."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from netsel_bridge.errors import InputError
from netsel_ns3.scenario.load import Sender, idle_periods_s, rate_changes
from netsel_ns3.scenario.networks import MAX_TERMINALS, Lte, radio_domains
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.workload import microseconds
from netsel_ns3.scenario.world import STEP_S, World, loss_at_1m_db
from netsel_ns3.sim.backhaul import build_backhaul
from netsel_ns3.sim.bindings import plugin
from netsel_ns3.sim.defaults import check_attributes_held, start_world
from netsel_ns3.sim.nodes import new_node, new_terminal, new_user
from netsel_ns3.sim.radios import lte, wifi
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
        self.loads: dict[tuple[int, Sender], Any] = {}

        lte_sites = [site for site in self.sites.values() if isinstance(site.network, Lte)]
        lte_medium = self._new_medium(lte_sites[0]) if lte_sites else None
        self._lte_helper = lte_sites and lte.build_lte(scenario, lte_sites, lte_medium)
        for domain in radio_domains(scenario.networks):
            sites = [self.sites[index] for index in domain if index in self.sites]
            if not sites:
                continue
            medium = lte_medium
            if not isinstance(sites[0].network, Lte):
                medium = self._new_medium(sites[0])
                wifi.build_wifi(scenario, sites, medium)
            for site in sites:
                build_backhaul(scenario, site, self.server)
                self._set_links(site, sites, medium)
                self._schedule_changes(site, medium)

    def attach_terminals(self) -> None:
        """Run the first half of the warm-up, in which every terminal joins its cell."""
        plugin.RunUntil(microseconds(self.scenario.attach_end_s))
        for site in self.sites.values():
            if not (lte if isinstance(site.network, Lte) else wifi).finish_attach(site):
                raise InputError(
                    f"warmup_s: the terminals of {site.network.name} need longer to attach"
                )
        check_attributes_held(self.scenario)

    def _place(self, index: int) -> Site:
        network = self.scenario.networks[index]
        # The EPC gives an eNodeB its internet stack.
        cell = new_node((*network.position_m, network.height_m), not isinstance(network, Lte))
        background = map(new_terminal, self.world.background_positions_m(network))
        return Site(index, network, cell, [*self.users, *background])

    def _new_medium(self, site: Site) -> Any:
        return plugin.MediumHelper(
            site.network.propagation.exponent,
            loss_at_1m_db(site.network),
            self.scenario.attach_end_s,
        )

    def _set_links(self, site: Site, neighbours: list[Site], medium: Any) -> None:
        """Give ns-3 the loss from one cell to every terminal that shares its spectrum."""
        model = site.network.propagation
        rician_k = 10 ** (model.rician_k_db / 10) if model.fading == "rician" else 0.0
        doppler_hz = 0.0 if model.fading == "none" else model.doppler_hz

        def set_link(terminal: Any, loss_db: np.ndarray, entity: int) -> None:
            stream = site.stream("fading", entity)
            # LTE's two directions lie many coherence bandwidths apart. Wi-Fi's share a channel.
            fading = rician_k, doppler_hz, stream, stream + isinstance(site.network, Lte)
            medium.SetLink(site.cell, terminal, loss_db, len(loss_db), STEP_S, *fading)

        for user, terminal in enumerate(self.users):
            set_link(terminal, self.world.user_loss_db(site.index, user), user)
        for owner in neighbours:
            losses_db = self.world.loss_db(
                site.network, self.world.background_positions_m(owner.network)
            )
            for index, terminal in enumerate(owner.terminals[len(self.users) :]):
                entity = (owner.index + 1) * MAX_TERMINALS + index
                set_link(terminal, losses_db[index : index + 1], entity)

    def _schedule_changes(self, site: Site, medium: Any) -> None:
        changes = rate_changes(self.scenario, site.network)
        for sender, steps in changes.items():
            load = self.loads[site.index, sender] = self._new_load(site, sender)
            for at_s, rate_mbps in steps:
                load.ScheduleRate(at_s, rate_mbps)
        for from_s, until_s in self.world.outages_s(site.network):
            medium.ScheduleSilence(site.cell, from_s, until_s)
        if self.scenario.sleep_idle_terminals:
            for index, terminal in enumerate(site.terminals[len(self.users) :]):
                for from_s, until_s in idle_periods_s(self.scenario, changes, index):
                    medium.ScheduleSilence(terminal, from_s, until_s)

    def _new_load(self, site: Site, sender: Sender) -> Any:
        if sender.terminal is None:
            node, address, entity = site.gateway, site.gateway_address, 0
        else:
            index = len(self.users) + sender.terminal
            node, address, entity = (
                site.terminals[index],
                site.radio_address(index),
                sender.terminal + 1,
            )
        ends = (
            (node, self.server, site.server_address)
            if sender.uplink
            else (self.server, node, address)
        )
        stream = site.stream("load", entity) + 2 * sender.uplink + sender.tcp
        return plugin.BackgroundLoad(*ends, sender.tcp, site.network.burst_packets, stream)
