"""How a terminal reaches its server over one network."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Access:
    """Addresses are dotted text or `ns.Ipv4Address`.

    `gateway` is needed only on a shared link, such as Wi-Fi, over which the terminal has no
    route to the server. The four functions are called before each flow. `load` gives a share from
    0 to 1. It, `signal_db` and `sinr_db` may return None for a value that is not known.
    """

    name: str
    address: Any
    technology: str = "other"
    gateway: Any = None
    server_address: Any = None
    signal_db: Callable[[], float | None] | None = None
    available: Callable[[], bool] | None = None
    load: Callable[[], float | None] | None = None
    sinr_db: Callable[[], float | None] | None = None
