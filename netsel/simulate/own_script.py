"""Attaches netsel to a topology that the user's own ns-3 script has built."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from netsel.scenarios.problem import workload_problem
from netsel.scenarios.reward import with_function_read
from netsel.scenarios.traffic import with_frames_read
from netsel.simulate.deciders import hello_of
from netsel.simulate.own_script_agent import AgentJob
from netsel.store.interrupts import ending_signals_interrupt
from netsel.store.results import Result, claim_folder, load
from netsel_agent.problem import Network
from netsel_agent.registry import check_reward, parse_policy
from netsel_bridge.client import Client
from netsel_bridge.errors import BridgeError, NetselError
from netsel_ns3.process.launcher import ns3_environment, private_folder
from netsel_ns3.scenario.access import Access
from netsel_ns3.scenario.record import convert, replace
from netsel_ns3.scenario.workload import Workload


class Attachment:
    def __init__(self, terminal: Any, server: Any, networks: Sequence[Access]) -> None:
        from netsel_ns3.sim.reachability import Reachability
        from netsel_ns3.sim.terminal import new_attachment

        self._terminal, self._networks = terminal, tuple(networks)
        self._plugin = new_attachment(terminal, server, self._networks)
        self._reachability = Reachability(self._plugin, self._networks)

    def run(
        self,
        policy: str,
        out: str | Path,
        *,
        changes_s: Sequence[float] = (),
        overwrite: bool = False,
        **flow_fields: Any,
    ) -> Result:
        """Run the simulation, in place of `ns.Simulator.Run()`, until the last flow has ended.

        `flow_fields` are a scenario's flow fields, such as `flows` and `traffic_types`.
        `changes_s` are the times at which the script changes the load: each starts an epoch.
        The seed follows from ns-3's seed and run number.
        """
        from netsel_ns3.sim.defaults import seed_and_run_number
        from netsel_ns3.sim.flow_loop import run_flows

        workload: Workload = convert(flow_fields, Workload)
        workload = replace(workload, traffic_types=with_frames_read(workload.traffic_types, Path()))
        workload = replace(workload, reward=with_function_read(workload.reward, Path()))
        networks = tuple(Network(access.name, access.technology) for access in self._networks)
        problem = workload_problem(workload, networks, workload.flows, len(changes_s) or None)
        spec = parse_policy(policy)
        check_reward(spec, problem)
        claim_folder(out, overwrite)
        if "warmup_s" not in flow_fields:
            workload = replace(workload, warmup_s=self._reachability.warm_up(workload.warmup_s))
        ns3_seed, ns3_run = seed_and_run_number()
        seed = _joint_seed(ns3_seed, ns3_run)
        job = AgentJob(
            spec,
            workload,
            sorted(map(float, changes_s)),
            str(out),
            overwrite,
            shlex.join([Path(sys.executable).name, *sys.argv]),
            ns3_seed,
            ns3_run,
            ns3_environment(),
        )
        with (
            ending_signals_interrupt(),
            _agent_process(job) as endpoint,
            Client(endpoint) as client,
        ):
            client.greet(hello_of(problem, seed))
            schedule = workload.schedule(1, seed)
            client.finish(run_flows(client, [self._plugin], workload, schedule, self._sense))
        return load(out)

    def _sense(self, _flow: int) -> Any:
        from netsel_ns3.sim.context import script_context

        covered = [self._reachability.is_available(x) for x in range(len(self._networks))]
        return script_context(self._terminal, self._networks, covered)


def attach(terminal: Any, server: Any, networks: Sequence[Access]) -> Attachment:
    """Name two ns-3 nodes, and the terminal's address on each network between them."""
    return Attachment(terminal, server, networks)


def _joint_seed(ns3_seed: int, ns3_run: int) -> int:
    """Under ns-3's default seed it is the run number, as in a scenario."""
    if ns3_seed == 1:
        return ns3_run
    # Below 2**53, so that every JSON reader keeps it whole.
    return int(np.random.default_rng([ns3_seed, ns3_run]).integers(2**53))


@contextmanager
def _agent_process(job: AgentJob) -> Iterator[str]:
    folder = private_folder()
    endpoint = f"ipc://{folder}/bridge"
    command = [sys.executable, "-m", "netsel.simulate.own_script_agent", endpoint]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
        assert agent.stdin and agent.stdout
        try:
            try:
                with agent.stdin:
                    agent.stdin.write(msgspec.msgpack.encode(job))
                if not agent.stdout.readline():
                    raise NetselError("the agent did not start")
            except KeyboardInterrupt:
                agent.kill()  # It would wait for a first message for ever.
                raise
            try:
                yield endpoint
            except (BridgeError, KeyboardInterrupt) as error:
                # The agent's own account has the cause and says what was kept.
                account = agent.stdout.read().decode().strip() or str(error)
                kind = NetselError if isinstance(error, BridgeError) else KeyboardInterrupt
                raise kind(account) from None
            if complaint := agent.stdout.read().decode().strip():
                raise NetselError(complaint)
        finally:
            agent.stdout.read()
            shutil.rmtree(folder, ignore_errors=True)
