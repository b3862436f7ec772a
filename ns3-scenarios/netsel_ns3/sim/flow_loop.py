"""Steps the simulation from flow to flow, asking the agent where each one goes."""

import heapq
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from netsel_bridge.client import Client
from netsel_bridge.messages import Done, Report, Request
from netsel_ns3.scenario.record import microseconds
from netsel_ns3.scenario.workload import Schedule, Workload
from netsel_ns3.sim.context import Context
from netsel_ns3.sim.oracle import Counterfactual
from netsel_ns3.sim.sources import sources_of
from netsel_ns3.sim.terminal import run_until, take_report


def run_flows(
    client: Client,
    attachments: Sequence[Any],
    workload: Workload,
    schedule: Schedule,
    sense: Callable[[int], Context],
    with_oracle: np.ndarray | None = None,
) -> Done:
    """Run every flow, and return the last message, which is still to be sent."""
    sources, drain_us = sources_of(workload), microseconds(workload.drain_s)
    running: list[tuple[int, int, int, int]] = []  # A heap, by the time of finishing.
    copies: list[Counterfactual] = []

    def advance(time_us: int) -> tuple[Report, ...]:
        run_until(time_us)
        reports = [copy.wait() for copy in copies]
        copies.clear()
        while running and running[0][0] <= time_us:
            finish_us, flow, user, network = heapq.heappop(running)
            reports.append(take_report(attachments[user], flow, network, finish_us))
        return tuple(reports)

    entries = zip(schedule.start_us.data, schedule.user.data, schedule.traffic_type, strict=True)
    for flow, (start_us, user, traffic_type) in enumerate(entries):
        outcomes = advance(start_us)
        attachment = attachments[user]
        context = sense(flow)
        available = tuple(x and attachment.IsConnected(i) for i, x in enumerate(context.covered))
        chosen = client.ask(
            Request(
                flow,
                user,
                start_us / 1e6,
                traffic_type,
                available,
                tuple(context.signal_db),
                outcomes,
                _where(available, context.load),
                _where(available, context.sinr_db),
                context.position_m,
                context.speed_mps,
            )
        )
        sending = sources[traffic_type], schedule.duration_us.data[flow], drain_us
        finish_us = schedule.finish_us.data[flow]
        if with_oracle is not None and with_oracle[flow]:
            copies += [
                Counterfactual(attachment, flow, network, sending, start_us, finish_us)
                for network, usable in enumerate(available)
                if usable and network != chosen
            ]
        if chosen is not None:
            attachment.StartFlow(flow, chosen, *sending)
            heapq.heappush(running, (finish_us, flow, user, chosen))
    return Done(advance(int(schedule.finish_us.max())))


def _where(available: Sequence[bool], values: Sequence[float | None]) -> tuple[float | None, ...]:
    """A phone measures only the networks that it is on."""
    return tuple(value if x else None for x, value in zip(available, values, strict=True))
