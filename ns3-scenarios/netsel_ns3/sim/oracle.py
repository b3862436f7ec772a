"""Exact counterfactuals: a forked copy of the simulation tries a network that was not chosen."""

import os
from typing import Any

import msgspec

from netsel_bridge.errors import NetselError
from netsel_bridge.messages import Report
from netsel_ns3.process.fork import describe_exit, fork, wait
from netsel_ns3.sim.terminal import run_until_settled, take_report


class Counterfactual:
    """Runs beside its parent, which collects the report once it has reached the flow's end."""

    def __init__(
        self,
        attachment: Any,
        flow: int,
        network: int,
        sending: tuple[Any, int, int],
        start_us: int,
        finish_us: int,
    ) -> None:
        """`sending` is the rest of what `StartFlow` takes."""
        self._flow = flow
        self._pipe, child_end = os.pipe()

        def try_network() -> None:
            attachment.MuteCaptures()
            attachment.StartFlow(flow, network, *sending)
            run_until_settled([(attachment, flow)], start_us, finish_us)
            report = take_report(attachment, flow, network, finish_us)
            os.write(child_end, msgspec.msgpack.encode(report))

        self._pid = fork(try_network)
        os.close(child_end)

    def wait(self) -> Report:
        with open(self._pipe, "rb") as pipe:
            data = pipe.read()
        status = wait(self._pid)
        if status:
            raise NetselError(f"the oracle's copy for flow {self._flow} {describe_exit(status)}")
        report = msgspec.msgpack.decode(data, type=Report)
        return msgspec.structs.replace(report, counterfactual=True)
