"""The share of a closed-loop run's CPU time, after start-up, that is spent outside ns-3.

It runs the real domain processes and agent, with a clock around each step of the simulator.

Usage: python benchmarks/python_share.py SCENARIO FLOWS
"""

import functools
import os
import shutil
import sys
import time
from pathlib import Path

import netsel
from netsel.simulate.deciders import LocalDecider, hello_of
from netsel.simulate.session import Session, steer
from netsel.simulate.simulators import plan_jobs
from netsel.simulate.spec import RunSpec
from netsel_agent.registry import parse_policy
from netsel_bridge.server import Server
from netsel_ns3.process.fork import fork, wait
from netsel_ns3.process.jobs import DomainJob
from netsel_ns3.process.launcher import private_folder
from netsel_ns3.sim import flow_loop
from netsel_ns3.sim.domain import run_domain
from netsel_ns3.sim.rehearsal import rehearse


def timed_domain(job: DomainJob) -> None:
    run_until, steps_s = flow_loop.run_until, []

    def timed(time_us: int) -> None:
        before_s = time.process_time()
        run_until(time_us)
        steps_s.append((before_s, time.process_time()))

    flow_loop.run_until = timed
    run_domain(job)
    inside_s = sum(after_s - before_s for before_s, after_s in steps_s)
    Path(job.folder, "cpu").write_text(f"{inside_s} {steps_s[-1][1] - steps_s[0][0]}")


def main(name: str, flows: int) -> None:
    spec = RunSpec(
        netsel.load_scenario(name, flows=flows), 1, parse_policy("qrd-adaptive-quadratic")
    )
    folder = private_folder()
    jobs = plan_jobs(spec, f"ipc://{folder}/bridge", folder)
    rehearse()
    children = [fork(functools.partial(timed_domain, job)) for job in jobs]
    problem = netsel.problem_of(spec.scenario)
    agent, clock_s = LocalDecider(spec.policy, hello_of(problem, 1)), []
    with Server(jobs[0].endpoint) as server:
        server.accept(problem.network_names)
        server.welcome("")
        steer(
            Session(server, problem), agent, flows, lambda *_: clock_s.append(time.process_time())
        )
    assert not any(wait(child) for child in children)
    times_s = [[float(x) for x in Path(job.folder, "cpu").read_text().split()] for job in jobs]
    inside_s, total_s = map(sum, zip(*times_s, strict=True))
    # The first update loads the policy's compiled code, which is start-up.
    total_s += (clock_s[-1] - clock_s[2]) * flows / (flows - 2)
    shutil.rmtree(folder)
    print(
        f"{name}: Python, bridge and agent take {1 - inside_s / total_s:.2%} (under 2%)", flush=True
    )
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
