"""Everything that decides a run's result."""

import shlex
from typing import TYPE_CHECKING, Any

import msgspec

from netsel.scenarios.loading import with_mos_table
from netsel.store.provenance import policy_code, scoring_code, simulator_code
from netsel_agent.registry import PolicySpec, is_external
from netsel_bridge.errors import InputError, unknown_name
from netsel_ns3.scenario.scenario import Scenario, oracle_obstacle

if TYPE_CHECKING:
    from netsel.simulate.deciders import Progress
    from netsel.store.results import Result

MAX_SEED = 2**63 - 1
TRACES = ("packets", "pcap", "signal", "policy")


class RunSpec(msgspec.Struct, frozen=True):
    """Without a policy, it is a recording: every network carries every flow."""

    scenario: Scenario
    seed: int
    policy: PolicySpec | None
    oracle_share: float = 0.0
    split: bool = True
    traces: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if type(self.seed) is not int or not 0 <= self.seed <= MAX_SEED:
            raise InputError(f"seed must be a whole number from 0 to {MAX_SEED}, not {self.seed!r}")
        if not 0 <= self.oracle_share <= 1:
            raise InputError(f"the oracle's share must be from 0 to 1, not {self.oracle_share}")
        if self.oracle_share and (obstacle := oracle_obstacle(self.scenario)):
            raise InputError(f"the oracle cannot be used here: {obstacle}")
        for trace in self.traces:
            if trace not in TRACES:
                raise unknown_name("trace", trace, TRACES)

    def execute(self, progress: "Progress | None" = None) -> "Result":
        """Simulate, and keep the result in memory."""
        from netsel.simulate.run import execute

        return execute(self, progress=progress)

    def command(self, agent_endpoint: str | None = None) -> str:
        """The command line that repeats this run."""
        words = ["netsel", "run" if self.policy else "record"]
        words += self.scenario.origin or [msgspec.json.encode(self.scenario).decode()]
        if self.policy:
            words += (
                ["--agent", agent_endpoint] if agent_endpoint else ["--policy", self.policy.label]
            )
        words += ["--seed", str(self.seed)]
        words += ["--oracle-share", str(self.oracle_share)] * bool(self.oracle_share)
        words += ["--no-split"] * (not self.split)
        words += [word for trace in self.traces for word in ("--trace", trace)]
        return shlex.join([*words, "--out", "results/repeat"])

    def manifest_fields(self) -> dict[str, Any]:
        """The fields as JSON has them, with the MOS table and the code that they stand for."""
        code: dict[str, Any] = {"simulator": simulator_code(), "scoring": scoring_code()}
        if self.policy and not is_external(self.policy):
            code["policy"] = policy_code(self.policy)
        resolved = msgspec.structs.replace(self, scenario=with_mos_table(self.scenario))
        return msgspec.json.decode(msgspec.json.encode(resolved)) | {"code": code}
