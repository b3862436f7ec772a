"""The CPU time and memory of netsel's Python interfaces, small and large, each beside a yardstick.

Every row runs in a process of its own. All of them together take about three minutes.

Usage: python benchmarks/interfaces.py [ROW]...
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import psutil
from speed import HERE, cost

import netsel
import netsel.gym
from netsel_agent.registry import build_policy, parse_policy
from netsel_analysis.ladder import steps
from netsel_analysis.ladder.trials import Trials

GREEDY = f"{HERE.parent / 'examples/my_policy.py'}:Greedy"
TOPOLOGY = """
import sys
from ns import ns
flows = int(sys.argv[1])
nodes = ns.NodeContainer()
nodes.Create(2)
ns.InternetStackHelper().Install(nodes)
for subnet in "10.1.1.0", "10.1.2.0":
    link = ns.PointToPointHelper()
    link.SetDeviceAttribute("DataRate", ns.StringValue("30Mbps"))
    addresses = ns.Ipv4AddressHelper(ns.Ipv4Address(subnet), ns.Ipv4Mask("255.255.255.0"))
    addresses.Assign(link.Install(nodes))
"""
ATTACHED = """
import netsel
networks = [netsel.Access("a", "10.1.1.1"), netsel.Access("b", "10.1.2.1")]
phone = netsel.attach(nodes.Get(0), nodes.Get(1), networks)
sending = {"traffic_types": ["live-audio"], "flow_duration_s": 1, "drain_s": 0.5}
phone.run("ucb1", sys.argv[2], flows=flows, overwrite=True, **sending)
"""
# The packets of live-audio, from ns-3's own applications and measured by its FlowMonitor.
UNATTACHED = """
address = ns.InetSocketAddress(ns.Ipv4Address("10.1.1.1"), 9).ConvertTo()
ns.PacketSinkHelper("ns3::UdpSocketFactory", address).Install(nodes.Get(0))
source = ns.OnOffHelper("ns3::UdpSocketFactory", address)
source.SetConstantRate(ns.DataRate("128kbps"), 320)
source.SetAttribute("OnTime", ns.StringValue("ns3::ConstantRandomVariable[Constant=1]"))
source.SetAttribute("OffTime", ns.StringValue("ns3::ConstantRandomVariable[Constant=0.5]"))
source.Install(nodes.Get(1))
monitor = ns.FlowMonitorHelper()
monitor.InstallAll()
ns.Simulator.Stop(ns.Seconds(1.5 * flows))
ns.Simulator.Run()
"""


def descendants() -> list[psutil.Process]:
    return psutil.Process().children(recursive=True)


def cpu_s(work: Callable[[], object], times: int = 1) -> float:
    """Of one call, in this process and the simulators."""

    def used_s() -> float:
        return time.process_time() + sum(sum(x.cpu_times()[:4]) for x in descendants())

    before_s = used_s()
    for _ in range(times):
        work()
    return (used_s() - before_s) / times


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def show(what: str, ours_s: float, yardstick: str, theirs_s: float) -> None:
    def text(seconds: float) -> str:
        scale, unit = (1, "s") if seconds > 1 else (1e3, "ms") if seconds > 1e-3 else (1e6, "µs")
        return f"{seconds * scale:.3g} {unit}"

    ratio = ours_s / theirs_s
    print(f"{what}: {text(ours_s)}, {ratio:.2f} × {yardstick} ({text(theirs_s)})", flush=True)


def attach() -> None:
    with tempfile.TemporaryDirectory() as out:
        for flows in 10, 10_000:
            ours, theirs = (
                cost(sys.executable, "-c", f"{TOPOLOGY}{end}ns.Simulator.Destroy()", flows, out)
                for end in (ATTACHED, UNATTACHED)
            )
            show(f"attach, {flows:,} flows", ours.cpu_s, "the script without netsel", theirs.cpu_s)


class TrivialEnv(gymnasium.Env):
    """Makes an observation of the same spaces, and nothing else."""

    def __init__(self, like: gymnasium.Env) -> None:
        self.action_space, self.observation_space = like.action_space, like.observation_space

    def reset(self, *, seed: int | None = None, options: None = None) -> tuple:
        super().reset(seed=seed)
        return self.step(0)[0], {}

    def step(self, action: int) -> tuple:
        observation = {
            "traffic_type": np.int64(0),
            "user": np.int64(0),
            "previous_network": np.int64(0),
            "signal_db": np.zeros(self.action_space.n, np.float32),
            "sinr_db": np.zeros(self.action_space.n, np.float32),
            "load": np.zeros(self.action_space.n, np.float32),
            "position_m": np.zeros(2, np.float32),
            "speed_mps": np.zeros(1, np.float32),
            "action_mask": np.ones(self.action_space.n, np.int8),
        }
        return observation, 0.0, False, False, {}


def synthetic_env() -> None:
    gymnasium.register("Trivial-v0", TrivialEnv)
    for flows, resets in (1000, 100), (2_000_000, 1):
        ours = gymnasium.make("netsel/Synthetic-v0", flows=flows)
        trivial = gymnasium.make("Trivial-v0", like=ours)
        ours.reset(seed=0), trivial.reset(seed=0)
        draw = partial(np.random.default_rng(0).gamma, 2, size=(3, flows, 5))
        what = f"Synthetic-v0, {flows:,} flows"
        show(f"{what}, reset", cpu_s(ours.reset, resets), "drawing its KPIs", cpu_s(draw, resets))
        ours_s, trivial_s = (
            cpu_s(partial(env.step, 0), min(flows - 1, 100_000)) for env in (ours, trivial)
        )
        show(f"{what}, step", ours_s, "a trivial environment", trivial_s)
    print(f"Synthetic-v0, memory: {peak_mb():.0f} MB")


def packets_env() -> None:
    netsel.run("two-cell", "fixed:lte", flows=1)  # Loads ns-3.
    for name, network, flows in ("two-cell", "lte", 30), ("load-shift", "lte-a", 10):
        env = gymnasium.make("netsel/Packets-v0", scenario=name, flows=flows)
        reset_s = cpu_s(partial(env.reset, seed=1))
        step_s = cpu_s(partial(env.step, 0), flows)
        run_s = cpu_s(partial(netsel.run, name, f"fixed:{network}", flows=flows))
        show(f"Packets-v0, {name}, reset", reset_s, "a step", step_s)
        show(f"Packets-v0, {name}, {flows} flows", reset_s + flows * step_s, "netsel.run", run_s)


def lengthened(recording: netsel.Result, flows: int, seed: int = 1) -> netsel.Result:
    """A longer recording's schedule, with outcomes drawn from those of a real one."""
    scenario = netsel.load_scenario(recording.manifest["scenario"]["name"], flows=flows)
    schedule = netsel.schedule_of(scenario, seed)
    outcomes = recording.flows.drop(columns=schedule.columns)
    outcomes = outcomes.sample(len(schedule), replace=True, random_state=seed, ignore_index=True)
    manifest = recording.manifest | {"scenario": recording.manifest["scenario"] | {"flows": flows}}
    return netsel.Result(manifest, {"flows": pd.concat([schedule, outcomes], axis=1)})


def bare_step_s(policy: str, problem: netsel.Problem) -> float:
    """One choice and one update, on a flow and an outcome that are made beforehand."""
    agent = build_policy(parse_policy(policy), problem, 0)
    flow = netsel.Flow(0, problem.traffic_types[0], available=(True,) * len(problem.networks))
    outcome = netsel.Outcome(1.0, 0.02, 0.0, 4.0)

    def loop(steps: int = 50_000) -> None:
        for _ in range(steps):
            agent.update(flow, agent.choose(flow), outcome)

    loop(1)
    return cpu_s(loop) / 50_000


def replay() -> None:
    real = netsel.record("load-shift", flows=4)
    problem = netsel.problem_of(netsel.load_scenario("load-shift"))
    netsel.replay(real, "ucb1")  # Loads the compiled policy.
    for flows, times in (300, 20), (200_000, 1):
        recording = lengthened(real, flows)
        for name, policy in ("ucb1", "ucb1"), ("a Python policy", GREEDY):
            replay_s = cpu_s(partial(netsel.replay, recording, policy), times)
            bare_s = flows * bare_step_s(policy, problem)
            show(f"replay, {flows:,} flows, {name}", replay_s, "a bare loop", bare_s)


def levels() -> None:
    real = netsel.record("load-shift", flows=4)
    problem = netsel.problem_of(netsel.load_scenario("load-shift"))
    recordings = {seed: lengthened(real, problem.horizon, seed).flows for seed in range(3)}

    def judge(paper_horizon: int, flows: list[int]) -> None:
        trials = Trials(problem, recordings, paper_horizon)
        entrants = steps.candidates([parse_policy(GREEDY)], trials.stages)
        counted = (flows.append(len(x.table)) or x for x in trials.for_judging(list(recordings)))
        steps.play(counted, entrants, steps.all_metrics, keep_going=False)

    for paper_horizon in 0, 120_000:
        flows: list[int] = []
        levels_s = cpu_s(partial(judge, paper_horizon, flows))
        what = f"a study's levels, a Python policy, {sum(flows):,} flows"
        show(what, levels_s, "a bare loop", sum(flows) * bare_step_s(GREEDY, problem))


def long_scenario() -> None:
    netsel.run("commute", "random", flows=1)  # Loads ns-3.
    for flows in 640, 160_000:
        load_s = cpu_s(partial(netsel.load_scenario, "commute", flows=flows))
        env = netsel.gym.PacketsEnv("commute", flows)
        start_s = cpu_s(env.reset)
        statuses = [Path(f"/proc/{x.pid}/status").read_text() for x in descendants()]
        simulator_mb = max(int(x.partition("VmHWM:")[2].split()[0]) for x in statuses) / 1e3
        env.close()
        print(
            f"commute, {flows:,} flows: loading {load_s:.2f} s, "
            f"to the first flow {start_s:.1f} s; {peak_mb():.0f} MB, "
            f"largest simulator {simulator_mb:.0f} MB",
            flush=True,
        )


def long_run() -> None:
    """What the deciding process holds for each flow. Four of the five networks are out of reach."""
    networks = [
        netsel.Wifi(name=f"wifi-{x}", channel=36 + 4 * x, position_m=(1000 * x, 0))
        for x in range(5)
    ]
    scenario = netsel.Scenario(
        name="many-flows",
        traffic_types=["location"],
        flow_duration_s=0.1,
        drain_s=0.02,
        networks=networks,
        users=[netsel.Still(position_m=(5, 0))],
    )
    netsel.run(scenario, "random", flows=10)
    before_mb, flows = peak_mb(), 20_000
    netsel.run(scenario, "random", flows=flows, split=False)
    print(
        f"a run: {before_mb:.0f} MB, and {(peak_mb() - before_mb) * 1e6 / flows:.0f} bytes a flow"
    )


ROWS = {
    row.__name__.replace("_", "-"): row
    for row in (attach, synthetic_env, packets_env, replay, levels, long_scenario, long_run)
}

if __name__ == "__main__":
    if len(sys.argv) == 2:
        ROWS[sys.argv[1]]()
    else:
        for name in sys.argv[1:] or ROWS:
            subprocess.run([sys.executable, __file__, name], check=True)
