"""The protocol, between a real server and real clients on private endpoints."""

import contextlib
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import msgpack
import pytest
import zmq

from netsel.simulate.deciders import LocalDecider, RemoteDecider, problem_in
from netsel.simulate.session import Session, steer
from netsel_agent.problem import Flow
from netsel_agent.registry import parse_policy
from netsel_bridge import messages
from netsel_bridge.client import Client
from netsel_bridge.errors import BridgeError, InputError, NetselError
from netsel_bridge.messages import Done, Hello, Offer, Report, Request
from netsel_bridge.server import Server
from netsel_bridge.sockets import make_keys
from netsel_ns3.process.launcher import private_folder

HELLO = Hello(1, (Offer("a", "lte"), Offer("b", "wifi")), ("voice-call",), 10)
REQUEST = Request(0, 0, 1.0, "voice-call", (True, False), (3.0, None))
REPORT = Report(0, 0, 2.0, 0.01, 0.01, 0.02, None, 0.0)


def changed(message, **fields):
    return msgpack.packb(msgpack.unpackb(messages.encode(message)) | fields)


@pytest.fixture
def endpoint():
    folder = private_folder()
    yield f"ipc://{folder}/bridge"
    shutil.rmtree(folder)


@contextlib.contextmanager
def agent_at(endpoint, keys=None, think_s=0):
    server = Server(endpoint, keys)

    def serve():
        with server:
            hello = server.accept()
            time.sleep(think_s)
            server.welcome("random")
            session = Session(server, problem_in(hello))
            steer(session, LocalDecider(parse_policy("random"), hello), hello.flows)
            return session

    with ThreadPoolExecutor() as pool:
        yield pool.submit(serve), server._socket.last_endpoint.decode()


def whole_run(client, think_s=0):
    client.greet(HELLO)
    time.sleep(think_s)
    assert client.ask(REQUEST) == 0
    client.finish(Done((REPORT,)))


def test_slow_peers_outlast_the_connect_timeout(endpoint):
    with agent_at(endpoint, think_s=1) as (agent, _), Client(endpoint, None, 0.3) as client:
        whole_run(client, think_s=1)
    log = agent.result().log
    assert log.kpi("mos", log.column("outcome")[0, 0]) == 4


def test_nobody_listening(endpoint):
    with (
        pytest.raises(BridgeError, match="no agent listened"),
        Client(endpoint, None, 0.3) as client,
    ):
        client.greet(HELLO)


def test_the_default_endpoint_is_private(endpoint):
    with Server(endpoint) as server:
        assert server._path.parent.stat().st_mode & 0o077 == 0
        with pytest.raises(InputError, match="another agent"):
            Server(endpoint)


def test_listening_never_deletes_a_file(tmp_path):
    (tmp_path / "data").write_text("precious")
    with pytest.raises(InputError, match="not a socket"):
        Server(f"ipc://{tmp_path}/data")
    assert (tmp_path / "data").read_text() == "precious"


@pytest.mark.parametrize("host", ["*", "0.0.0.0", "eth0", "[::]", "localhost.example"])
def test_beyond_loopback_needs_keys(host):
    with pytest.raises(InputError, match="netsel keys"):
        Server(f"tcp://{host}:5555")


def test_curve_admits_only_the_simulators_key(tmp_path):
    ours, stranger = tmp_path / "ours", tmp_path / "stranger"
    make_keys(ours)
    make_keys(stranger)
    shutil.copy(ours / "agent.key", stranger)
    assert (ours / "agent.key_secret").stat().st_mode & 0o077 == 0
    with agent_at("tcp://127.0.0.1:*", ours) as (agent, endpoint):
        try:
            for keys in (None, stranger):
                with (
                    pytest.raises(BridgeError, match="same keys"),
                    Client(endpoint, keys) as client,
                ):
                    client.greet(HELLO)
        finally:
            with Client(endpoint, ours) as client:
                whole_run(client)
    assert agent.result().finished


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([b"\xc1"], "malformed"),
        ([b"\x00" * (2 << 20)], "oversized"),
        ([changed(HELLO, version=2, networks=7)], "version 2, not 1"),
        ([REQUEST], "sent request, expected hello"),
        ([HELLO, HELLO], "sent hello"),
        ([HELLO, REQUEST, REQUEST], "duplicate"),
        ([HELLO, changed(REQUEST, available=[True])], "need 2 entries"),
        ([HELLO, changed(REQUEST, traffic_type="fax")], "unknown traffic type 'fax'"),
        ([HELLO, changed(REQUEST, user=3)], "has user 3"),
        ([HELLO, changed(REQUEST, time_s=float("nan"))], "malformed.*time_s"),
        ([HELLO, REQUEST, Done((REPORT, REPORT))], "duplicate outcome"),
        ([HELLO, Done((REPORT,))], "was not sent"),
        ([HELLO, REQUEST, Done()], "no outcome for flow 0"),
    ],
)
def test_a_bad_message_is_named_to_both_sides(endpoint, frames, cause):
    with agent_at(endpoint) as (agent, _), zmq.Context() as context:
        with context.socket(zmq.DEALER) as socket:
            socket.connect(endpoint)
            for frame in frames:
                socket.send(frame if isinstance(frame, bytes) else messages.encode(frame))
                while not (data := socket.recv()):
                    pass
        with pytest.raises(NetselError, match=cause) as raised:
            agent.result()
    assert messages.decode(data) == messages.Error(str(raised.value))


@pytest.mark.parametrize(
    ("choice", "cause"), [(1, r"\(b\) is unavailable"), (7, "not the index"), (-1, "not the index")]
)
def test_the_choice_of_a_wrong_network_is_refused(endpoint, choice, cause):
    def simulate():
        with Client(endpoint) as client:
            whole_run(client)

    with ThreadPoolExecutor() as pool:
        simulator = pool.submit(simulate)
        with pytest.raises(InputError, match=cause), Server(endpoint) as server:
            session = Session(server, problem_in(server.accept()))
            server.welcome("")
            session.next_flow()
            session.answer(choice)
    with pytest.raises(BridgeError, match=cause):
        simulator.result()


def test_each_side_notices_when_the_other_goes(endpoint):
    with agent_at(endpoint) as (agent, _), Client(endpoint) as client:
        client.greet(HELLO)
    with pytest.raises(BridgeError, match="simulator disconnected"):
        agent.result()

    def vanish(server):
        with server:
            server.accept()
            server.welcome("")

    with ThreadPoolExecutor() as pool, Client(endpoint) as client:
        pool.submit(vanish, Server(endpoint))
        remote = RemoteDecider(client, HELLO)
        with pytest.raises(BridgeError, match="disconnected"):
            remote.decide(Flow(0, "voice-call", 0, 1.0, (True, True), (1.0, 1.0)), [])


def test_the_decoder_survives_damaged_messages():
    rng, refused = random.Random(0), 0
    samples = [messages.encode(x) for x in (HELLO, REQUEST, Done((REPORT,)))]
    samples.append(changed(HELLO, mos_table={}).replace(b"\x80", b"\x81\xa1x" + b"\x91" * 100_000))
    for round_ in range(20_000):
        data = bytearray(samples[round_ % 3] if round_ else samples[3])
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 2)] = rng.randbytes(rng.randint(0, 2))
        try:
            message = messages.decode(bytes(data))
        except BridgeError:
            refused += 1
        else:
            assert messages.decode(messages.encode(message)) == message
    assert 10_000 < refused < 20_000


def test_the_context_of_several_domains_is_joined(endpoint):
    own = {"load": (0.5,), "sinr_db": (7.0,), "position_m": (1.0, 2.0), "speed_mps": 3.0}

    def domain(offer, **sensed):
        with Client(endpoint) as client:
            client.greet(Hello(1, (offer,), ("voice-call",), 10))
            client.ask(Request(0, 0, 1.0, "voice-call", (True,), (3.0,), **sensed))

    with ThreadPoolExecutor() as pool, Server(endpoint) as server:
        pool.submit(domain, HELLO.networks[0]), pool.submit(domain, HELLO.networks[1], **own)
        server.accept(["a", "b"])
        server.welcome("")
        joined = server.gather()
        server.answer([0])
    assert (joined.load, joined.sinr_db) == ((None, 0.5), (None, 7.0))
    assert (joined.position_m, joined.speed_mps) == ((1.0, 2.0), 3.0)
