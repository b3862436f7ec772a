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

from netsel.agents import hello_of
from netsel.attached_agent import AttachedRun
from netsel.results import Result, claim_folder, load
from netsel.scenarios import mos_table_of
from netsel_agent.problem import Network, Problem
from netsel_agent.registry import parse_policy
from netsel_bridge.client import Client
from netsel_bridge.errors import BridgeError, NetselError
from netsel_ns3.access import Access
from netsel_ns3.launcher import private_folder
from netsel_ns3.record import convert
from netsel_ns3.workload import Workload


class Attachment:
    def __init__(self, terminal: Any, server: Any, networks: Sequence[Access]) -> None:
        from netsel_ns3.sim.terminal import attach as attach_plugin

        self._networks = tuple(networks)
        self._plugin = attach_plugin(terminal, server, self._networks)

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
        The seed is ns-3's run number.
        """
        from netsel_ns3.sim.defaults import run_number
        from netsel_ns3.sim.flow_loop import run_flows

        workload: Workload = convert(flow_fields, Workload)
        problem = Problem(
            tuple(Network(access.name, access.technology) for access in self._networks),
            mos_table_of(workload),
            workload.flows,
            workload.distinct_traffic_types,
            len(changes_s) or None,
        )
        seed = run_number()
        job = AttachedRun(
            parse_policy(policy),
            workload,
            sorted(map(float, changes_s)),
            str(out),
            overwrite,
            shlex.join([Path(sys.executable).name, *sys.argv]),
        )
        claim_folder(out, overwrite)
        with _agent_process(job) as endpoint, Client(endpoint) as client:
            client.greet(hello_of(problem, seed))
            schedule = workload.schedule(1, seed)
            client.finish(run_flows(client, [self._plugin], workload, schedule, self._sense))
        return load(out)

    def _sense(self, _flow: int) -> tuple[list[bool], list[float | None]]:
        return (
            [bool(x.available()) if x.available else True for x in self._networks],
            [float(x.signal_db()) if x.signal_db else None for x in self._networks],
        )


def attach(terminal: Any, server: Any, networks: Sequence[Access]) -> Attachment:
    """Name two ns-3 nodes, and the terminal's address on each network between them."""
    return Attachment(terminal, server, networks)


@contextmanager
def _agent_process(job: AttachedRun) -> Iterator[str]:
    folder = private_folder()
    endpoint = f"ipc://{folder}/bridge"
    command = [sys.executable, "-m", "netsel.attached_agent", endpoint]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
        assert agent.stdin and agent.stdout
        try:
            with agent.stdin:
                agent.stdin.write(msgspec.msgpack.encode(job))
            if not agent.stdout.readline():
                raise NetselError("the agent did not start")
            try:
                yield endpoint
            except BridgeError as error:
                # The agent's own account has the cause and says what was kept.
                raise NetselError(agent.stdout.read().decode().strip() or str(error)) from None
            if complaint := agent.stdout.read().decode().strip():
                raise NetselError(complaint)
        finally:
            agent.stdout.read()
            shutil.rmtree(folder, ignore_errors=True)
