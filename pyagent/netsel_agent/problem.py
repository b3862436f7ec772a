"""What a policy is told: the problem once, then each flow and its outcome."""

from math import inf

from msgspec import Struct

from netsel_agent.mos import MAX_KPI, MosTable
from netsel_bridge.errors import InputError, unknown_name

WORST_MOS = 1.0
BEST_MOS = 5.0
MAX_NETWORKS = 1000
_KPI_RANGE = f"from 0 to {MAX_KPI:g}"


class Network(Struct, frozen=True):
    """A network that flows can use. `technology` is "lte", "wifi" or any other text."""

    name: str
    technology: str = ""


class Problem(Struct, frozen=True):
    """What is known beforehand. `horizon` counts flows; `changes` is their expected number."""

    networks: tuple[Network, ...]
    mos_table: MosTable
    horizon: int
    traffic_types: tuple[str, ...]
    changes: int | None = None

    def __post_init__(self) -> None:
        if not 1 <= len(self.networks) <= MAX_NETWORKS:
            raise InputError(f"a problem has 1 to {MAX_NETWORKS} networks")
        for kind, names in ("network", self.network_names), ("traffic type", self.traffic_types):
            if not names or len(set(names)) < len(names):
                raise InputError(f"a problem lists each {kind} once, not {list(names)}")
        for name in self.traffic_types:
            if name not in self.mos_table.traffic_types:
                raise unknown_name("traffic type", name, self.mos_table.traffic_types)
        if not 1 <= self.horizon < inf:
            raise InputError(f"horizon must be at least 1, not {self.horizon}")
        if self.changes is not None and not 0 <= self.changes < inf:
            raise InputError(f"changes must be at least 0, not {self.changes}")

    @property
    def network_names(self) -> tuple[str, ...]:
        return tuple(network.name for network in self.networks)


class Flow(Struct, frozen=True):
    """A flow that needs a network.

    `available` and `signal_db` have one entry per network. None means that all are available,
    or that no signal is known; one unknown signal is NaN.
    """

    id: int
    traffic_type: str
    user: int = 0
    time_s: float = 0.0
    available: tuple[bool, ...] | None = None
    signal_db: tuple[float, ...] | None = None


class Outcome(Struct, frozen=True):
    """What a flow got. `delay_s` is None if it delivered nothing.

    A bad value is refused here, so that it never reaches a policy.
    """

    throughput_mbps: float
    delay_s: float | None
    loss_rate: float
    mos: float
    jitter_s: float | None = None
    offered_mbps: float | None = None

    def __post_init__(self) -> None:
        try:
            if not 0.0 <= self.throughput_mbps <= MAX_KPI:
                raise self._refusal("throughput_mbps", _KPI_RANGE)
            if not 0.0 <= self.loss_rate <= 1.0:
                raise self._refusal("loss_rate", "from 0 to 1")
            if not WORST_MOS <= self.mos <= BEST_MOS:
                raise self._refusal("mos", "from 1 to 5")
            if not (
                self.loss_rate == 1.0 if self.delay_s is None else 0.0 <= self.delay_s <= MAX_KPI
            ):
                raise self._refusal("delay_s", f"{_KPI_RANGE} (or None if loss_rate is 1)")
            if self.jitter_s is not None and not 0.0 <= self.jitter_s <= MAX_KPI:
                raise self._refusal("jitter_s", _KPI_RANGE)
            if self.offered_mbps is not None and not 0.0 <= self.offered_mbps <= MAX_KPI:
                raise self._refusal("offered_mbps", _KPI_RANGE)
        except TypeError:
            raise InputError(f"an outcome holds numbers, not {self!r}") from None

    def _refusal(self, field: str, rule: str) -> InputError:
        return InputError(f"{field} must be {rule}, not {getattr(self, field)}")
