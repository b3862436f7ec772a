"""One simulator process: builds its networks, and runs the flows as a client of the bridge."""

from pathlib import Path
from typing import Any

from netsel_bridge.client import Client
from netsel_bridge.errors import NetselError
from netsel_bridge.messages import PROTOCOL_VERSION, Hello, Offer
from netsel_ns3.process.jobs import DomainJob, no_room_for_captures
from netsel_ns3.scenario.access import Access
from netsel_ns3.sim.builder import Topology
from netsel_ns3.sim.captures import start_captures
from netsel_ns3.sim.context import ScenarioSenses
from netsel_ns3.sim.flow_loop import run_flows
from netsel_ns3.sim.terminal import new_attachment


def attach_users(topology: Topology, networks: tuple[int, ...]) -> list[Any]:
    sites = [topology.sites[index] for index in networks]
    return [
        new_attachment(
            node,
            topology.server,
            [
                Access(
                    site.network.name,
                    site.radio_address(user),
                    gateway=site.radio_address(None),
                    server_address=site.server_address,
                )
                for site in sites
            ],
        )
        for user, node in enumerate(topology.users)
    ]


def build_domain(job: DomainJob) -> tuple[Topology, list[Any]]:
    """The networks with their terminals attached, and each user's attachment."""
    topology = Topology(job.scenario, job.built, job.seed)
    attachments = attach_users(topology, job.offered)
    topology.add_sensors(job.offered)
    topology.attach_terminals()
    topology.captures = start_captures(job, topology, attachments)
    return topology, attachments


def run_domain(job: DomainJob) -> None:
    scenario = job.scenario
    with Client(job.endpoint) as client:
        topology, attachments = build_domain(job)
        schedule = scenario.schedule(len(scenario.users), job.seed)
        sense = ScenarioSenses(topology.world, schedule, topology.sensors)

        networks = [scenario.networks[index] for index in job.offered]
        offers = tuple(Offer(network.name, network.technology) for network in networks)
        client.greet(
            Hello(PROTOCOL_VERSION, offers, scenario.distinct_traffic_types, scenario.flows)
        )
        done = run_flows(client, attachments, scenario, schedule, sense, job.oracle_flows())
        if topology.captures is not None and not topology.captures.Close():
            raise NetselError(no_room_for_captures(Path(job.folder)))
        client.finish(done)
