"""Who decides a session's flows: policies in this process, or an agent across the bridge."""

import math

import msgspec

from netsel.scenarios.problem import problem_of
from netsel.simulate.session import Finished, outcome_of
from netsel.simulate.spec import RunSpec
from netsel_agent.mos import MosTable, default_table
from netsel_agent.policy import user_seeds
from netsel_agent.problem import Flow, Network, Problem
from netsel_agent.registry import PolicySpec, build_policy
from netsel_bridge.client import Client
from netsel_bridge.errors import BridgeError
from netsel_bridge.messages import PROTOCOL_VERSION, Done, Hello, Offer, Request


class LocalDecider:
    """One policy for each user, or one that all users share."""

    def __init__(self, spec: PolicySpec, hello: Hello, keep_states: bool = False) -> None:
        self.label = spec.label
        self.states: list[dict[str, float]] = []
        self._keep_states = keep_states
        problem = problem_in(hello)
        if hello.shared_agent:
            self._policies = [build_policy(spec, problem, hello.seed)] * hello.users
        else:
            seeds = user_seeds(hello.seed, hello.users)
            self._policies = [build_policy(spec, problem, seed) for seed in seeds]

    def decide(self, flow: Flow, finished: Finished) -> int:
        if flow.user >= len(self._policies):
            raise BridgeError(f"flow {flow.id} has user {flow.user}, of {len(self._policies)}")
        self.finish(finished)
        policy = self._policies[flow.user]
        network = policy.choose(flow)
        if self._keep_states:
            self.states.append({"flow": flow.id, "user": flow.user} | policy.state())
        return network

    def finish(self, finished: Finished) -> None:
        for flow, report in finished:
            self._policies[flow.user].update(flow, report.network, outcome_of(report))


class RemoteDecider:
    """To an agent elsewhere, the whole run looks like one simulator with every network."""

    def __init__(self, client: Client, hello: Hello) -> None:
        self._client = client
        self.label = client.greet(hello).policy

    def decide(self, flow: Flow, finished: Finished) -> int:
        assert flow.available is not None and flow.signal_db is not None
        has_position = flow.position_m and not math.isnan(flow.position_m[0])
        outcomes = tuple(report for _, report in finished)
        network = self._client.ask(
            Request(
                flow.id,
                flow.user,
                flow.time_s,
                flow.traffic_type,
                flow.available,
                tuple(map(_or_none, flow.signal_db)),
                outcomes,
                flow.load and tuple(map(_or_none, flow.load)),
                flow.sinr_db and tuple(map(_or_none, flow.sinr_db)),
                flow.position_m if has_position else None,
                _or_none(flow.speed_mps),
            )
        )
        if network is None:
            raise BridgeError(f"the agent chose no network for flow {flow.id}")
        return network

    def finish(self, finished: Finished) -> None:
        self._client.finish(Done(tuple(report for _, report in finished)))


def _or_none(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else value


def hello_of(problem: Problem, seed: int, users: int = 1, shared_agent: bool = False) -> Hello:
    return Hello(
        PROTOCOL_VERSION,
        tuple(Offer(network.name, network.technology) for network in problem.networks),
        problem.traffic_types,
        problem.horizon // (users if shared_agent else 1),
        seed,
        users,
        shared_agent,
        problem.changes,
        msgspec.to_builtins(problem.mos_table),
        problem.traffic,
        problem.reward,
    )


def hello_of_run(spec: RunSpec) -> Hello:
    scenario = spec.scenario
    return hello_of(problem_of(scenario), spec.seed, len(scenario.users), scenario.shared_agent)


def problem_in(hello: Hello) -> Problem:
    try:
        table = msgspec.convert(hello.mos_table, MosTable) if hello.mos_table else default_table()
    except msgspec.ValidationError as error:
        raise BridgeError(f"malformed mos_table: {error}") from None
    return Problem(
        tuple(Network(offer.name, offer.technology) for offer in hello.networks),
        table,
        hello.flows * (hello.users if hello.shared_agent else 1),
        hello.traffic_types,
        hello.changes,
        hello.traffic,
        hello.reward,
    )
