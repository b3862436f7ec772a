"""The agent process of a user's own ns-3 script: decides its flows and stores the result.

It reads an `AgentJob` from standard input. It writes one line to standard output once it
listens, and afterwards only the account of a failure.
"""

import contextlib
import os
import sys
from pathlib import Path
from typing import TextIO

import msgspec
import numpy as np

from netsel.scenarios.reward import with_reward
from netsel.simulate.deciders import LocalDecider, problem_in
from netsel.simulate.rescue import failure, save_or_rescue
from netsel.simulate.session import Session, steer
from netsel.simulate.tables import chosen_table
from netsel.store.interrupts import Terminated, ending_signals_interrupt, ending_signals_wait
from netsel.store.results import Result, new_manifest
from netsel_agent.registry import PolicySpec
from netsel_bridge.errors import BridgeError, NetselError
from netsel_bridge.server import Server
from netsel_ns3.scenario.workload import Workload


class AgentJob(msgspec.Struct, frozen=True):
    policy: PolicySpec
    workload: Workload
    changes_s: list[float]
    out: str
    overwrite: bool
    command: str
    ns3_seed: int
    ns3_run: int
    ns3_environment: dict[str, str]


def serve(job: AgentJob, endpoint: str, script: TextIO) -> None:
    parent = os.getppid()

    def watch() -> None:
        if os.getppid() != parent:
            raise BridgeError("the script has ended")

    with Server(endpoint, watch=watch) as server:
        print("listening", file=script, flush=True)
        hello = server.accept()
        session = Session(server, with_reward(problem_in(hello), job.workload.reward))
        try:
            decider = LocalDecider(job.policy, hello)
            server.welcome(decider.label)
            steer(session, decider, hello.flows)
        except BaseException as error:
            with ending_signals_wait():
                partial = _result(job, session, hello.seed)
                raise failure(error, partial, job.out, job.command) from None
        with ending_signals_wait():
            save_or_rescue(_result(job, session, hello.seed), job.out, job.overwrite)


def _result(job: AgentJob, session: Session, seed: int) -> Result:
    starts_s = session.log.column("start_s")
    phases = np.searchsorted(job.changes_s, starts_s, side="right")
    ids: dict[object, int] = {}
    states = zip(phases.tolist(), map(bytes, session.log.column("available")), strict=True)
    condition = np.array([ids.setdefault(state, len(ids)) for state in states], int)
    epoch = np.cumsum(np.diff(condition, prepend=0) != 0)

    def epochs(_users: np.ndarray, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.searchsorted(starts_s, times_s)
        return epoch[rows], condition[rows]

    scenario = msgspec.structs.asdict(job.workload) | {
        "name": "attached",
        "networks": session.problem.networks,
        "mos_table": session.problem.mos_table.rows,
        "changes_s": job.changes_s,
    }
    manifest = new_manifest(
        "run",
        scenario=scenario,
        policy=job.policy,
        seed=seed,
        ns3_seed=job.ns3_seed,
        ns3_run=job.ns3_run,
    )
    if job.ns3_environment:
        manifest["ns3_environment"] = job.ns3_environment
    return Result(manifest, {"flows": chosen_table(session, epochs)})


def main(endpoint: str) -> None:
    job = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=AgentJob)
    script = sys.stdout
    try:
        # A policy may print.
        with ending_signals_interrupt(), contextlib.redirect_stdout(sys.stderr):
            serve(job, endpoint, script)
    except (NetselError, KeyboardInterrupt, Terminated) as error:
        print(error, file=script)
    finally:
        with contextlib.suppress(OSError):
            Path(endpoint.removeprefix("ipc://")).parent.rmdir()


if __name__ == "__main__":
    main(sys.argv[1])
