"""Sends flows over bare links that standard input describes, and prints their results as JSON."""

import json
import os
import sys

import netsel
from netsel_ns3.sim.bindings import load_module, ns
from netsel_ns3.sim.terminal import run_until
from netsel_ns3.sim.validation.tcp import attach_to_wire

load_module("core", "simulator")

_DRAIN_US = 10_000_000


def send(link, traffic_type, duration_s=1, attributes=None, flow=0):
    attachment = attach_to_wire(netsel.Backhaul(**link), attributes=attributes or {})
    duration_us = round(duration_s * 1e6)
    attachment.StartFlow(flow, 0, traffic_type, duration_us, _DRAIN_US)
    run_until(duration_us + _DRAIN_US)
    result = attachment.TakeResult(flow)
    ns.Simulator.Destroy()
    return {"offered": result.offeredMbps, "mbps": result.throughputMbps, "loss": result.lossRate}


if __name__ == "__main__":
    print(json.dumps([send(**case) for case in json.load(sys.stdin)]), flush=True)
    os._exit(0)
