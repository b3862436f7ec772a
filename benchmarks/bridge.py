"""One decision over the bridge against a bare pyzmq round trip, both ends on one core.

Usage: python benchmarks/bridge.py
"""

import os
import shutil
import statistics
import time

import zmq

from netsel_bridge import messages
from netsel_bridge.client import Client
from netsel_bridge.messages import Choice, Done, Hello, Offer, Report, Request
from netsel_bridge.server import Server
from netsel_ns3.process.fork import fork, wait
from netsel_ns3.process.launcher import private_folder

TRIPS, ROUNDS, NETWORKS = 10_000, 7, 5


def request(flow: int) -> Request:
    report = Report(flow, 0, 1.0, 2.0, 2.0, 0.02, 0.001, 0.0)
    return Request(flow, 0, 1.0, "live-video", (True,) * NETWORKS, (9.5,) * NETWORKS, (report,))


def bridge_s(endpoint: str) -> float:
    def serve() -> None:
        with Server(endpoint) as server:
            server.accept()
            server.welcome("")
            while isinstance(server.gather(), Request):
                server.answer((0,))
            server.goodbye()

    requests, agent = [request(flow) for flow in range(TRIPS)], fork(serve)
    with Client(endpoint) as client:
        offers = tuple(Offer(str(network), "lte") for network in range(NETWORKS))
        client.greet(Hello(messages.PROTOCOL_VERSION, offers, ("live-video",), TRIPS))
        started_s = time.perf_counter()
        for asked in requests:
            client.ask(asked)
        elapsed_s = time.perf_counter() - started_s
        client.finish(Done())
    wait(agent)
    return elapsed_s / TRIPS


def bare_s(endpoint: str) -> float:
    question, answer = messages.encode(request(TRIPS)), messages.encode(Choice(TRIPS, 0))

    def serve() -> None:
        with zmq.Context() as context, context.socket(zmq.REP) as socket:
            socket.bind(endpoint)
            for _ in range(TRIPS + 1):
                socket.recv()
                socket.send(answer)

    agent = fork(serve)
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.connect(endpoint)
        socket.send(question)
        socket.recv()
        started_s = time.perf_counter()
        for _ in range(TRIPS):
            socket.send(question)
            socket.recv()
        elapsed_s = time.perf_counter() - started_s
    wait(agent)
    return elapsed_s / TRIPS


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    folder = private_folder()
    rounds = [(bridge_s(f"ipc://{folder}/a"), bare_s(f"ipc://{folder}/b")) for _ in range(ROUNDS)]
    shutil.rmtree(folder)
    ours_s, theirs_s = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"bridge decision: {ours_s * 1e6:.1f} µs, bare round trip {theirs_s * 1e6:.1f} µs, "
        f"ratio {ours_s / theirs_s:.2f} (at most 1.5)"
    )


if __name__ == "__main__":
    main()
