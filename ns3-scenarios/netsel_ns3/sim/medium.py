"""The air between cells and terminals: the world's path loss, fading and silences, in ns-3."""

from typing import Any

import numpy as np

from netsel_ns3.scenario.networks import AnyNetwork
from netsel_ns3.scenario.networks.base import MAX_TERMINALS
from netsel_ns3.scenario.world import STEP_S, World, loss_at_1m_db
from netsel_ns3.sim.bindings import plugin
from netsel_ns3.sim.defaults import set_from_fields
from netsel_ns3.sim.site import Site


class Medium:
    def __init__(self, world: World, first: AnyNetwork, *channels: Any) -> None:
        """The `first` network's propagation holds between terminals, and between cells."""
        defaults = {
            "netsel::LinkLossModel::Exponent": first.propagation.exponent,
            "netsel::LinkLossModel::ReferenceLoss": loss_at_1m_db(first),
            "netsel::LinkLossModel::AttachEnd": f"{world.scenario.attach_end_s}s",
        }
        set_from_fields(world.scenario, defaults)
        self._world = world
        self._helper = plugin.MediumHelper()
        for channel in channels:
            self._helper.Install(channel)

    def add_links(self, site: Site, domain: list[Site], *, directions_fade_apart: bool) -> None:
        """Give ns-3 the loss from one cell to every terminal that shares its spectrum."""
        world, model, users = self._world, site.network.propagation, len(self._world.tracks)
        rician_k = 10 ** (model.rician_k_db / 10) if model.fading == "rician" else 0.0
        doppler_hz = 0.0 if model.fading == "none" else model.doppler_hz

        def add_link(terminal: Any, loss_db: np.ndarray, entity: int) -> None:
            stream = site.stream("fading", entity)
            fading = rician_k, doppler_hz, stream, stream + directions_fade_apart
            self._helper.SetLink(site.cell, terminal, loss_db, len(loss_db), STEP_S, *fading)

        for user in range(users):
            add_link(site.terminals[user], world.user_loss_db(site.index, user), user)
        for owner in domain:
            losses_db = world.loss_db(site.network, world.background_positions_m(owner.network))
            for index, terminal in enumerate(owner.terminals[users:]):
                entity = (owner.index + 1) * MAX_TERMINALS + index
                add_link(terminal, losses_db[index : index + 1], entity)

    def silence(self, node: Any, from_s: float, until_s: float) -> None:
        """Take a cell off the air, or put an idle terminal to sleep."""
        self._helper.ScheduleSilence(node, from_s, until_s)
