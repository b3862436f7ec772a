"""Everything that decides a run's result."""

import msgspec

from netsel_agent.registry import PolicySpec
from netsel_bridge.errors import InputError, unknown_name
from netsel_ns3.scenario.scenario import Scenario, why_no_oracle

MAX_SEED = 2**63 - 1
CAPTURES = ("packets", "radio", "pcap", "signal", "policy", "context")


class RunSpec(msgspec.Struct, frozen=True):
    """Without a policy, it is a recording: every network carries every flow."""

    scenario: Scenario
    seed: int
    policy: PolicySpec | None
    oracle_share: float = 0.0
    split: bool = True
    captures: tuple[str, ...] = msgspec.field(default=(), name="traces")  # What `--trace` keeps.

    def __post_init__(self) -> None:
        if type(self.seed) is not int or not 0 <= self.seed <= MAX_SEED:
            raise InputError(f"seed must be a whole number from 0 to {MAX_SEED}, not {self.seed!r}")
        if not 0 <= self.oracle_share <= 1:
            raise InputError(f"the oracle's share must be from 0 to 1, not {self.oracle_share}")
        if self.oracle_share and (reason := why_no_oracle(self.scenario)):
            raise InputError(f"the oracle cannot be used here: {reason}")
        for capture in self.captures:
            if capture not in CAPTURES:
                raise unknown_name("trace", capture, CAPTURES)
