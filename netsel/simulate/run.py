"""Runs a scenario from start to end, and keeps what finished if it fails."""

import tempfile
import traceback
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

import pandas as pd

from netsel.scenarios.loading import load_scenario, problem_of
from netsel.simulate.deciders import Agent, LocalAgent, Progress, RemoteAgent, hello_of, steer
from netsel.simulate.signals import ending_signals_interrupt, ending_signals_wait
from netsel.simulate.simulators import LiveRun
from netsel.simulate.spec import RunSpec
from netsel.store.folders import locked, writing_to
from netsel.store.results import Result, claim_folder, save
from netsel_agent.registry import parse_policy
from netsel_bridge.client import Client
from netsel_bridge.errors import InputError, NetselError
from netsel_bridge.messages import describe
from netsel_ns3.scenario.scenario import Scenario

__all__ = ["RunSpec", "SimulationError", "execute", "record", "run"]


class SimulationError(NetselError):
    """A run ended early. `partial` holds the flows that finished."""

    partial: Result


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
) -> Result:
    """Let a policy steer a scenario's flows in ns-3, as `netsel run` does."""
    loaded = load_scenario(scenario, flows=flows)
    spec = RunSpec(loaded, seed, parse_policy(policy), oracle_share, split, tuple(traces))
    return execute(spec, out, overwrite)


def record(
    scenario: str | Path | Scenario,
    *,
    seed: int = 1,
    flows: int | None = None,
    traces: Iterable[str] = (),
    out: str | Path | None = None,
    overwrite: bool = False,
) -> Result:
    """Send every flow over every network, as `netsel record` does."""
    spec = RunSpec(load_scenario(scenario, flows=flows), seed, None, traces=tuple(traces))
    return execute(spec, out, overwrite)


def execute(
    spec: RunSpec,
    out: str | Path | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    agent_endpoint: str | None = None,
    keys: Path | None = None,
) -> Result:
    """Simulate `spec`, deciding here or at `agent_endpoint`, and store the result in `out`."""
    scenario = spec.scenario
    if "pcap" in spec.traces and out is None:
        raise InputError("the pcap trace needs a folder to write to")
    if "policy" in spec.traces and (agent_endpoint or not spec.policy):
        raise InputError("the policy trace needs a policy in this process")
    hello = hello_of(problem_of(scenario), spec.seed, len(scenario.users), scenario.shared_agent)
    with ExitStack() as stack:
        agent: Agent | None = None
        if spec.policy and not agent_endpoint:
            agent = LocalAgent(spec.policy, hello, keep_states="policy" in spec.traces)
        client = agent_endpoint and stack.enter_context(Client(agent_endpoint, keys))
        if out is not None:
            stack.enter_context(ending_signals_interrupt())
            stack.enter_context(locked(out))
            claim_folder(out, overwrite)
        if client:
            agent = RemoteAgent(client, hello)
        live = stack.enter_context(LiveRun(spec))
        try:
            try:
                live.connect()
                steer(live.session, agent, scenario.flows * len(scenario.users), progress)
            except Exception as error:
                live.explain(error)
                raise
        except BaseException as error:
            with ending_signals_wait():
                live.close()
                command = spec.command(agent_endpoint)
                raise failure(error, _result(live, agent), out, command) from error
        with ending_signals_wait():
            result = _result(live, agent)
            if out is not None:
                save_or_rescue(result, out, overwrite)
                if "pcap" in spec.traces:
                    with writing_to(Path(out)):
                        live.move_pcaps(Path(out) / "pcap")
        return result


def save_or_rescue(result: Result, out: str | Path, overwrite: bool) -> None:
    """A result that took hours and does not fit in `out` goes to the temporary folder."""
    try:
        save(result, out, overwrite)
    except NetselError as error:
        with suppress(NetselError, OSError):
            rescue = tempfile.mkdtemp(prefix="rescued-netsel-")
            save(result, rescue)
            error.args = (f"{error}\nThe result is in {rescue} instead.",)
        raise


def failure(
    error: BaseException, partial: Result, out: str | Path | None, command: str
) -> BaseException:
    """Store the finished flows, marked incomplete, and return the error to raise."""
    lines = [describe(error)]
    partial.manifest.update(complete=False, error=lines[0])
    if not isinstance(error, (NetselError, KeyboardInterrupt)):
        frame = traceback.extract_tb(error.__traceback__)[-1]
        lines = [f"the agent raised {lines[0]} ({frame.filename}, line {frame.lineno})"]
    if out is not None and len(partial.flows):
        try:
            # A run that failed never replaces a stored result, even with --overwrite.
            folder = Path(out, "incomplete") if Path(out, "manifest.json").exists() else Path(out)
            save_or_rescue(partial, folder, overwrite=True)
            count = partial.flows["flow"].nunique()
            lines.append(f"{count} finished flows are in {folder}, marked incomplete.")
        except NetselError as unsaved:
            lines.append(str(unsaved))
    lines.append(f"To repeat the run: {command}")
    if isinstance(error, KeyboardInterrupt):
        return KeyboardInterrupt("\n".join(lines))
    failed = SimulationError("\n".join(lines))
    failed.partial = partial
    return failed


def _result(live: LiveRun, agent: Agent | None) -> Result:
    result = live.result()
    if isinstance(agent, RemoteAgent):
        result.manifest["policy"]["name"] = agent.label
    if isinstance(agent, LocalAgent) and agent.states:
        result.tables["policy"] = pd.DataFrame(agent.states)
    return result
