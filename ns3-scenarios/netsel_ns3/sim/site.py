"""One network as built in ns-3: its nodes, devices, addresses and random streams."""

from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from netsel_ns3.scenario.networks import AnyNetwork

_STREAMS_PER_ENTITY = 200
_STREAMS_PER_NETWORK = 10_000_000
_PURPOSES = ("radio", "fading", "load", "backhaul")
Kind = TypeVar("Kind", bound=AnyNetwork)


@dataclass
class Site(Generic[Kind]):
    index: int  # In the scenario.
    network: Kind
    address_prefix: str  # The first two bytes of its terminals' addresses.
    cell: Any  # The node of the eNodeB or access point.
    terminals: list[Any]  # The users, then the background terminals.
    # Its Radio fills in the next three.
    devices: list[Any] = field(default_factory=list)  # One for each terminal.
    cell_device: Any = None
    gateway: Any = None  # The node where the backhaul ends.
    backhaul: Any = None  # Its two devices, the server's first.

    # The EPC takes addresses under 7 and 10 to 14.
    @property
    def server_address(self) -> str:
        return f"20.0.{self.index}.1"

    @property
    def gateway_address(self) -> str:
        return f"20.0.{self.index}.2"

    def radio_address(self, terminal: int | None) -> str:
        """A terminal's address or, for None, that of its next hop."""
        return f"{self.address_prefix}.{self.index}.{1 if terminal is None else terminal + 2}"

    def stream(self, purpose: str, entity: int) -> int:
        """A random stream that does not depend on which other networks are built."""
        slot = entity * len(_PURPOSES) + _PURPOSES.index(purpose)
        return (self.index + 1) * _STREAMS_PER_NETWORK + slot * _STREAMS_PER_ENTITY
