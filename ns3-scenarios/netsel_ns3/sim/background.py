"""The background load of one network: its senders, their rates, and when its terminals sleep."""

from typing import Any

from netsel_ns3.scenario.load import Sender, idle_periods_s, rate_changes
from netsel_ns3.sim.bindings import plugin
from netsel_ns3.sim.medium import Medium
from netsel_ns3.sim.radios.base import Radio
from netsel_ns3.sim.site import Site


class Background:
    """Keep it for as long as the simulation runs."""

    def __init__(self, radio: Radio, site: Site, server: Any, medium: Medium, pauser: Any) -> None:
        scenario = radio.scenario
        self._site, self._server, self._users = site, server, len(scenario.users)
        self._bare_path = radio.new_bare_path(site) if scenario.takes_short_cuts else None
        changes = rate_changes(scenario, site.network)
        self.loads = {sender: self._new_load(sender) for sender in changes}
        for sender, steps in changes.items():
            for at_s, rate_mbps in steps:
                self.loads[sender].ScheduleRate(at_s, rate_mbps)
            on_air = sender.terminal is not None
            group = 4 * site.index + 2 * on_air + sender.uplink
            pauser.Add(self.loads[sender], group, site.network.wired_delay_ms / 1000)
        if scenario.sleep_idle_terminals:
            for index, terminal in enumerate(site.terminals[self._users :]):
                for from_s, until_s in idle_periods_s(scenario, changes, index):
                    medium.silence(terminal, from_s, until_s)

    def _new_load(self, sender: Sender) -> Any:
        site = self._site
        index = None if sender.terminal is None else self._users + sender.terminal
        entity = 0 if sender.terminal is None else sender.terminal + 1
        stream = site.stream("load", entity) + 2 * sender.uplink + sender.tcp
        bursts = site.network.burst_packets, stream
        if self._bare_path is not None and not sender.tcp:
            if index is None:
                return self._bare_path.AddBackhaulLoad(sender.uplink, *bursts)
            return self._bare_path.AddTerminalLoad(site.devices[index], sender.uplink, *bursts)
        node = site.gateway if index is None else site.terminals[index]
        if sender.uplink:
            return plugin.SocketLoad(node, self._server, site.server_address, sender.tcp, *bursts)
        address = site.gateway_address if index is None else site.radio_address(index)
        return plugin.SocketLoad(self._server, node, address, sender.tcp, *bursts)
