"""Runs scenarios with ns-3's own trace sources connected, and leaves each one's files in a folder.

Standard input gives the scenarios by name. The first network of each carries no flows if the name
starts with "quiet", and all of them otherwise.
"""

import os
import sys
from pathlib import Path

import cppyy
import msgspec

import netsel
from netsel_ns3.process.fork import fork, wait
from netsel_ns3.process.jobs import DomainJob
from netsel_ns3.sim.context import ScenarioSenses
from netsel_ns3.sim.domain import build_domain
from netsel_ns3.sim.flow_loop import run_flows
from netsel_ns3.sim.rehearsal import rehearse

cppyy.include(str(Path(__file__).with_name("witness.h")))
witness = cppyy.gbl.witness


class Agent:
    def __init__(self, choice):
        self.choice, self.requests = choice, []

    def ask(self, request):
        self.requests.append(request)
        return self.choice


def probe(folder, world):
    folder.mkdir()
    built = tuple(range(len(world.networks)))
    job = DomainJob(world, built, (0,), 1, "", str(folder), captures=("packets", "radio"))
    topology, attachments = build_domain(job)
    cell, user = topology.sites[0].cell.GetId(), topology.users[0].GetId()
    witness.WatchBackhaul(topology.server.GetId())
    if world.networks[0].technology == "wifi":
        witness.WatchWifi(cell, user)
    else:
        witness.WatchLte(cell, user)
        witness.WatchRlc(cell)
    agent, schedule = Agent(None if folder.name.startswith("quiet") else 0), world.schedule(1, 1)
    sense = ScenarioSenses(topology.world, schedule, topology.sensors)
    run_flows(agent, attachments, world, schedule, sense)
    topology.captures.Close()
    (folder / "requests.json").write_bytes(msgspec.json.encode(agent.requests))
    (folder / "ns3.csv").write_text(str(witness.GetRows()))


def main(folder):
    rehearse()
    witness.GetRows()
    worlds = msgspec.json.decode(sys.stdin.read(), type=dict[str, netsel.Scenario])
    statuses = [wait(fork(lambda x=x: probe(folder / x, worlds[x]))) for x in worlds]
    os._exit(any(statuses))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
