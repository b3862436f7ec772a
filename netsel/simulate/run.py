"""Runs a scenario from start to end, and stores the result."""

import shlex
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from netsel.scenarios.loading import load_scenario
from netsel.scenarios.problem import with_mos_table
from netsel.simulate.deciders import LocalDecider, RemoteDecider, hello_of_run
from netsel.simulate.rescue import failure, save_or_rescue
from netsel.simulate.session import Decider, Progress
from netsel.simulate.simulators import Simulators
from netsel.simulate.spec import RunSpec
from netsel.simulate.tables import context_table
from netsel.simulate.work import Announce, Work
from netsel.store.changes import deciding_fields
from netsel.store.folders import locked, writing_to
from netsel.store.interrupts import ending_signals_interrupt, ending_signals_wait
from netsel.store.provenance import policy_code, scoring_code, simulator_code
from netsel.store.results import Result, check_folder, claim_folder, new_manifest
from netsel_agent.registry import is_external, parse_policy
from netsel_bridge.client import Client
from netsel_bridge.errors import InputError
from netsel_bridge.sockets import check_endpoint
from netsel_ns3.scenario.scenario import Scenario


def run(
    scenario: str | Path | Scenario,
    policy: str,
    *,
    seed: int = 1,
    flows: int | None = None,
    oracle_share: float = 0.0,
    split: bool = True,
    traces: Iterable[str] = (),
    out: str | Path | None = None,
    overwrite: bool = False,
    announce: Announce | None = None,
) -> Result:
    """Let a policy steer a scenario's flows in ns-3, as `netsel run` does."""
    loaded = load_scenario(scenario, flows=flows)
    task = RunTask(loaded, seed, parse_policy(policy), oracle_share, split, tuple(traces))
    return task.execute(out, overwrite, announce=announce)


def record(
    scenario: str | Path | Scenario,
    *,
    seed: int = 1,
    flows: int | None = None,
    traces: Iterable[str] = (),
    out: str | Path | None = None,
    overwrite: bool = False,
    announce: Announce | None = None,
) -> Result:
    """Send every flow over every network, as `netsel record` does."""
    task = RunTask(load_scenario(scenario, flows=flows), seed, None, captures=tuple(traces))
    return task.execute(out, overwrite, announce=announce)


class RunTask(RunSpec, frozen=True):
    """A spec that can be carried out, here or by a campaign's workers, and stored under a key."""

    def execute(
        self,
        out: str | Path | None = None,
        overwrite: bool = False,
        progress: Progress | None = None,
        agent_endpoint: str | None = None,
        keys: Path | None = None,
        announce: Announce | None = None,
    ) -> Result:
        """Simulate, deciding here or at `agent_endpoint`, and store the result in `out`."""
        if "pcap" in self.captures and out is None:
            raise InputError("the pcap trace needs a folder to write to")
        if "policy" in self.captures and (agent_endpoint or not self.policy):
            raise InputError("the policy trace needs a policy in this process")
        hello = hello_of_run(self)
        with ExitStack() as stack:
            decider: Decider | None = None
            if self.policy and not agent_endpoint:
                decider = LocalDecider(self.policy, hello, keep_states="policy" in self.captures)
            if announce:
                if out is not None:
                    check_folder(out, overwrite)
                if agent_endpoint:
                    check_endpoint(agent_endpoint, keys)
                announce(Work([self]))
            client = agent_endpoint and stack.enter_context(Client(agent_endpoint, keys))
            if out is not None:
                stack.enter_context(ending_signals_interrupt())
                stack.enter_context(locked(out))
                claim_folder(out, overwrite)
            if client:
                decider = RemoteDecider(client, hello)
            simulators = stack.enter_context(Simulators(self))
            fields = self.manifest_fields()  # Names the code that has started.
            try:
                simulators.run_to_end(decider, progress)
            except BaseException as error:
                with ending_signals_wait():
                    simulators.close()
                    partial = _result(simulators, decider, fields)
                    raise failure(error, partial, out, self.command(agent_endpoint)) from error
            with ending_signals_wait():
                result = _result(simulators, decider, fields)
                if out is not None:
                    save_or_rescue(result, out, overwrite)
                    if "pcap" in self.captures:
                        with writing_to(Path(out)):
                            simulators.move_pcaps(Path(out) / "pcap")
            return result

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
        words += [word for name in self.captures for word in ("--trace", name)]
        return shlex.join([*words, "--out", "results/repeat"])

    def manifest_fields(self) -> dict[str, Any]:
        """The fields as JSON has them, with the MOS table and the code that they stand for."""
        code: dict[str, Any] = {"simulator": simulator_code(), "scoring": scoring_code()}
        if self.policy and not is_external(self.policy):
            code["policy"] = policy_code(self.policy)
        resolved = msgspec.structs.replace(self, scenario=with_mos_table(self.scenario))
        return msgspec.json.decode(msgspec.json.encode(resolved)) | {"code": code}

    def key_fields(self) -> dict[str, Any]:
        return deciding_fields(self.manifest_fields())


def _result(simulators: Simulators, decider: Decider | None, fields: dict[str, Any]) -> Result:
    kind = "run" if decider else "recording"
    manifest = new_manifest(kind, complete=simulators.session.finished, **fields)
    result = Result(manifest, simulators.tables())
    if "context" in simulators.spec.captures:
        result.tables["context"] = context_table(simulators.session)
    if isinstance(decider, RemoteDecider):
        result.manifest["policy"]["name"] = decider.label
    if isinstance(decider, LocalDecider) and decider.states:
        result.tables["policy"] = pd.DataFrame(decider.states)
    return result
