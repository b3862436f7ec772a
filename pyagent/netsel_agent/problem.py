"""What a policy is told: the problem once, then each flow and its outcome."""

from math import inf

from msgspec import Struct
from msgspec.structs import force_setattr

from netsel_agent.mos import MosTable
from netsel_bridge.errors import InputError, unknown_name
from netsel_bridge.ranges import BEST_MOS, MAX_KPI, MAX_REWARD, WORST_MOS, out_of_range
from netsel_bridge.reward_terms import PLAIN_MOS, RewardTerms
from netsel_bridge.traffic_types import BUILT_IN, TrafficType

MAX_NETWORKS = 1000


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
    traffic: tuple[TrafficType, ...] = ()  # Only the types that are not as built in need an entry.
    reward: RewardTerms = PLAIN_MOS
    # The name, path and text of each file of a reward function. They never cross the bridge.
    reward_sources: tuple[tuple[str, str, str], ...] = ()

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
        for costs in self.reward.cost_per_mb, self.reward.cost_per_flow:
            if len(costs) not in (0, len(self.networks)):
                raise InputError(f"the reward's costs need {len(self.networks)} entries")

    @property
    def network_names(self) -> tuple[str, ...]:
        return tuple(network.name for network in self.networks)

    def traffic_of(self, name: str) -> TrafficType | None:
        """What a traffic type sends. None if it is only a row of the MOS table."""
        return next((x for x in self.traffic if x.name == name), BUILT_IN.get(name))


class Flow(Struct, frozen=True):
    """A flow that needs a network.

    `available`, `signal_db`, `load` and `sinr_db` have one entry per network. A number that is
    unknown is NaN. None means that all networks are available, or that nothing of a field is known.
    """

    id: int
    traffic_type: str
    user: int = 0
    time_s: float = 0.0
    available: tuple[bool, ...] | None = None
    signal_db: tuple[float, ...] | None = None
    load: tuple[float, ...] | None = None
    sinr_db: tuple[float, ...] | None = None
    position_m: tuple[float, float] | None = None
    speed_mps: float | None = None


class Outcome(Struct, frozen=True):
    """What a flow got. `delay_s` is None if it delivered nothing. `reward` defaults to `mos`.

    A bad value is refused here, so that it never reaches a policy.
    """

    throughput_mbps: float
    delay_s: float | None
    loss_rate: float
    mos: float
    jitter_s: float | None = None
    offered_mbps: float | None = None
    reward: float = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        # Spelled out, because a loop over `RANGES` would slow every step of a policy.
        try:
            if not 0.0 <= self.throughput_mbps <= MAX_KPI:
                raise out_of_range("throughput_mbps", self.throughput_mbps)
            if not 0.0 <= self.loss_rate <= 1.0:
                raise out_of_range("loss_rate", self.loss_rate)
            if not WORST_MOS <= self.mos <= BEST_MOS:
                raise out_of_range("mos", self.mos)
            if not (
                self.loss_rate == 1.0 if self.delay_s is None else 0.0 <= self.delay_s <= MAX_KPI
            ):
                raise out_of_range("delay_s", self.delay_s)
            if self.jitter_s is not None and not 0.0 <= self.jitter_s <= MAX_KPI:
                raise out_of_range("jitter_s", self.jitter_s)
            if self.offered_mbps is not None and not 0.0 <= self.offered_mbps <= MAX_KPI:
                raise out_of_range("offered_mbps", self.offered_mbps)
            if self.reward is None:
                force_setattr(self, "reward", self.mos)
            elif not -MAX_REWARD <= self.reward <= MAX_REWARD:
                raise out_of_range("reward", self.reward)
        except TypeError:
            raise InputError(f"an outcome holds numbers, not {self!r}") from None
