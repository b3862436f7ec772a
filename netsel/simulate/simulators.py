"""One run in progress: its simulator processes, and the session that steers them."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd

from netsel.scenarios.problem import problem_of
from netsel.simulate import tables, trace_tables
from netsel.simulate.session import Decider, Progress, Session, outcome_of, steer
from netsel.simulate.spec import RunSpec
from netsel_agent.problem import Flow, Outcome
from netsel_bridge.errors import SimulatorDisconnected
from netsel_bridge.server import Server
from netsel_ns3.process.jobs import DomainJob, packets_path, pcap_path, radio_path
from netsel_ns3.process.launcher import borrow_host, return_host
from netsel_ns3.scenario.networks.base import radio_domains
from netsel_ns3.scenario.world import World

_EXIT_WAIT_S = 1.0


class Simulators:
    """Use `run_to_end`, or step with `next_flow` and `answer`. Close it in any case."""

    def __init__(self, spec: RunSpec) -> None:
        self.spec = spec
        self.problem = problem_of(spec.scenario)
        with ExitStack() as stack:
            self._host = borrow_host()
            stack.callback(return_host, self._host)
            folder = self._host.new_run_folder()
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            endpoint = f"ipc://{folder}/bridge"
            self._server = Server(endpoint, watch=self._host.check)
            stack.callback(self._server.close)
            self._jobs = plan_jobs(spec, endpoint, folder)
            stack.callback(self._host.stop)
            self._host.start(self._jobs)
            self._cleanup = stack.pop_all()
        self.session = Session(self._server, self.problem)
        self._connected = False

    def run_to_end(self, decider: Decider | None, progress: Progress | None = None) -> None:
        scenario = self.spec.scenario
        with self._connection():
            steer(self.session, decider, scenario.flows * len(scenario.users), progress)

    def next_flow(self) -> Flow | None:
        """The next flow that has a network, or None at the end."""
        with self._connection():
            return self.session.next_flow()

    def take_outcomes(self) -> list[tuple[Flow, int, Outcome]]:
        return [(flow, x.network, outcome_of(x)) for flow, x in self.session.take_reports()]

    def answer(self, network: int) -> None:
        self.session.answer(network)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables of the finished flows. They are whole once `next_flow` has returned None."""
        spec, session, epochs = self.spec, self.session, World(self.spec.scenario).epochs
        flows = tables.chosen_table if spec.policy else tables.every_network_table
        made = {"flows": flows(session, epochs)}
        if spec.oracle_share:
            counterfactuals = tables.every_network_table(session, epochs)
            # A flow with one network looks fully measured even if it was not sampled.
            sampled = self._jobs[0].oracle_flows()[counterfactuals["flow"]]
            made["counterfactuals"] = counterfactuals[sampled].reset_index(drop=True)
        if "signal" in spec.captures:
            made["signal"] = trace_tables.signal_table(spec.scenario)
        if "packets" in spec.captures and session.finished:
            made["packets"] = self._packets(made["flows"])
        if "radio" in spec.captures and session.finished:
            paths = [radio_path(Path(job.folder)) for job in self._jobs]
            made["radio"] = trace_tables.radio_table(paths, spec.scenario, spec.seed)
        return made

    def move_pcaps(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for job in self._jobs:
            for user in range(len(job.scenario.users)):
                for network in job.offered:
                    path = pcap_path(Path(job.folder), user, network)
                    shutil.move(path, folder / path.name)

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> "Simulators":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @contextmanager
    def _connection(self) -> Iterator[None]:
        try:
            if not self._connected:  # This waits until every simulator has built its networks.
                self._server.accept(self.problem.network_names)
                self._server.welcome("")
                self._connected = True
            yield
        except SimulatorDisconnected:
            self._host.check(_EXIT_WAIT_S)  # That is only the symptom: raise how it died.
            raise

    def _packets(self, flows: pd.DataFrame) -> pd.DataFrame:
        parts = []
        for job in self._jobs:
            names = [self.problem.network_names[index] for index in job.offered]
            carried = flows.loc[flows["network"].isin(names), ["flow", "network"]]
            parts.append(trace_tables.packet_rows(packets_path(Path(job.folder)), carried))
        return trace_tables.packet_table(parts)


def plan_jobs(spec: RunSpec, endpoint: str, folder: Path) -> list[DomainJob]:
    networks = spec.scenario.networks
    domains = radio_domains(networks) if spec.split else [list(range(len(networks)))]
    if spec.policy:
        plans = [(domain, domain) for domain in domains]
    else:
        # Each network carries the flows in a run of its own, beside its idle neighbours.
        plans = [(domain, [network]) for domain in domains for network in domain]
    jobs = []
    for position, (built, offered) in enumerate(plans):
        own_folder = folder / str(position)
        own_folder.mkdir()
        jobs.append(
            DomainJob(
                spec.scenario,
                tuple(built),
                tuple(offered),
                spec.seed,
                endpoint,
                str(own_folder),
                spec.oracle_share,
                spec.captures,
            )
        )
    return jobs
