"""The agent's view of one run over the bridge: flows to decide, and their scored outcomes."""

import math
from collections.abc import Callable, Collection
from typing import Protocol

from netsel.simulate.flow_log import NONE, FlowLog
from netsel.simulate.outcome_scores import scored
from netsel_agent.outcome_table import is_switch
from netsel_agent.policy import checked_choice
from netsel_agent.problem import Flow, Outcome, Problem
from netsel_bridge.errors import BridgeError, unknown_name
from netsel_bridge.messages import Report, Request
from netsel_bridge.server import Server

Finished = list[tuple[Flow, Report]]
Progress = Callable[[int, int], None]


class Decider(Protocol):
    label: str

    def decide(self, flow: Flow, finished: Finished) -> int:
        """Learn from the flows that have finished, then choose a network for this one."""

    def finish(self, finished: Finished) -> None: ...


class Session:
    """Keeps every request and report, from which the result tables are made."""

    def __init__(self, server: Server, problem: Problem) -> None:
        self.problem = problem
        self.log = FlowLog(problem)  # The flows answered so far.
        self.finished = False
        self._server = server
        self._asked: Flow | None = None
        self._previous: dict[int, int] = {}  # By user: the last network chosen.
        # Each is a flow with its user's network before it.
        self._answered: tuple[Flow, int] | None = None
        self._awaited: dict[tuple[int, int], tuple[Flow, int]] = {}
        self._fresh: Finished = []

    def next_flow(self) -> Flow | None:
        """Wait for the next flow that has a network. None means that the run is over."""
        while self._asked is None and not self.finished:
            message = self._server.gather()
            now_s = message.time_s if isinstance(message, Request) else math.inf
            for report in sorted(message.outcomes, key=lambda x: (x.finish_s, x.flow)):
                self._accept(report, now_s)
            if isinstance(message, Request):
                self._asked = self._flow_of(message)
                if not any(message.available):
                    self._send(())
            elif self._awaited:
                raise BridgeError(f"the run ended with no outcome for flow {min(self._awaited)[0]}")
            else:
                self.finished = True
                self._server.goodbye()
        return self._asked

    def take_reports(self) -> Finished:
        """The flows that finished since the last call, by finish time and then id."""
        fresh, self._fresh = self._fresh, []
        return fresh

    def answer(self, network: int) -> None:
        """Send the flow from `next_flow` over one network."""
        assert self._asked is not None, "answer() follows next_flow()"
        network = checked_choice(self.problem, self._asked, network)
        self._send((network,), network)

    def answer_everywhere(self) -> None:
        """Send it over every available network, for a recording."""
        assert self._asked is not None and self._asked.available is not None
        self._send([index for index, usable in enumerate(self._asked.available) if usable])

    def _send(self, networks: Collection[int], chosen: int = NONE) -> None:
        flow, self._asked = self._asked, None
        assert flow is not None
        previous = self._previous.get(flow.user, NONE)
        if chosen != NONE:
            self._previous[flow.user] = chosen
        self._answered = flow, previous
        self.log.add_flow(flow, chosen, previous)
        for network in networks:
            self._awaited[flow.id, network] = flow, previous
        self._server.answer(networks)

    def _flow_of(self, request: Request) -> Flow:
        if request.traffic_type not in self.problem.traffic_types:
            raise unknown_name("traffic type", request.traffic_type, self.problem.traffic_types)
        signal_db, load, sinr_db = (
            tuple(math.nan if x is None else x for x in values or [None] * len(request.available))
            for values in (request.signal_db, request.load, request.sinr_db)
        )
        return Flow(
            request.flow,
            request.traffic_type,
            request.user,
            request.time_s,
            request.available,
            signal_db,
            load,
            sinr_db,
            request.position_m or (math.nan, math.nan),
            math.nan if request.speed_mps is None else request.speed_mps,
        )

    def _accept(self, report: Report, now_s: float) -> None:
        key = report.flow, report.network
        if self.log.has_outcome(report):
            raise BridgeError(f"duplicate outcome for flow {report.flow}")
        if report.counterfactual and self._answered and self._answered[0].id == report.flow:
            flow, previous = self._answered
        elif key in self._awaited:
            flow, previous = self._awaited.pop(key)
        else:
            raise BridgeError(f"flow {report.flow} was not sent over network {report.network}")
        if report.finish_s > now_s:
            raise BridgeError(f"the outcome of flow {report.flow} lies in the future")
        report, unrounded = scored(self.problem, flow, report, is_switch(previous, report.network))
        self.log.add_outcome(report, unrounded)
        if not report.counterfactual:
            self._fresh.append((flow, report))


def steer(
    session: Session, decider: Decider | None, total: int, progress: Progress | None = None
) -> None:
    """Run a session to its end. Without a decider, every network carries every flow."""
    while flow := session.next_flow():
        finished = session.take_reports()
        if decider:
            session.answer(decider.decide(flow, finished))
        else:
            session.answer_everywhere()
        if progress:
            progress(flow.id, total)
    if decider:
        decider.finish(session.take_reports())
    if progress:
        progress(total, total)


def outcome_of(report: Report) -> Outcome:
    assert report.mos is not None and report.reward is not None
    return Outcome(
        report.throughput_mbps,
        report.delay_s,
        report.loss_rate,
        report.mos,
        report.jitter_s,
        report.offered_mbps,
        report.reward,
    )
