"""What every kind of network does in ns-3."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from netsel_ns3.scenario.world import World
from netsel_ns3.sim.medium import Medium
from netsel_ns3.sim.site import Site


class Radio(ABC):
    """Builds all of a process's networks of one kind, and lives as long as the simulation."""

    address_prefix: ClassVar[str]  # Two bytes of its own. Backhauls take 20.0.
    cell_needs_internet_stack: ClassVar[bool] = True

    def __init__(self, world: World) -> None:
        self.world = world
        self.scenario = world.scenario

    def user_devices(self, site: Site) -> list[Any]:
        return site.devices[: len(self.scenario.users)]

    @abstractmethod
    def build(self, sites: list[Site]) -> Medium:
        """Build the networks of one radio domain, and return the medium that they share.

        Each site gets its `devices`, with their addresses, its `cell_device` and its `gateway`.
        """

    @abstractmethod
    def finish_attach(self, site: Site) -> bool:
        """Halfway through the warm-up, tell whether all of a site's terminals have attached."""

    @abstractmethod
    def new_sensors(self, site: Site) -> list[Any]:
        """For each user, a `RadioSensor` of the plugin, which gives its context and radio trace."""

    @abstractmethod
    def watch_losses(self, site: Site, trace: Any) -> None:
        """Tell the plugin's `PacketTrace` of the users' packets that the radios lose."""

    def new_bare_path(self, site: Site) -> Any:
        """The plugin's short cut past IP for a site's background load, if this kind has one."""
        return None
