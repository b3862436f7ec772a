"""The agent's end of the bridge: joins the radio domains' requests into one for each flow."""

import contextlib
import os
import socket as posix_socket
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import zmq
from msgspec.structs import replace

from netsel_bridge import messages
from netsel_bridge.errors import BridgeError, InputError, SimulatorDisconnected
from netsel_bridge.messages import Choice, Done, Error, Goodbye, Hello, Message, Request, Welcome
from netsel_bridge.sockets import close_socket, frame_sender, open_socket, read_key

_MORE = int(zmq.SNDMORE)
_PER_NETWORK = ("available", "signal_db", "load", "sinr_db")


class Server:
    """Serves one run. `watch` is called while it waits, and may raise to end the wait.

    As a context manager, it tells the simulators of an exception before it closes.
    """

    def __init__(
        self, endpoint: str, keys: Path | None = None, watch: Callable[[], None] = lambda: None
    ) -> None:
        self._watch = watch
        self._path = Path(endpoint[6:]) if endpoint.startswith("ipc://") else None
        # For each client, the run's index of each of its networks.
        self._networks_of: dict[bytes, list[int]] = {}
        self._n_networks = 0
        self._asked: Request | None = None
        self._authenticator = None
        if self._path:
            _refuse_taken(self._path)
        curve = keys and (read_key(keys / "agent.key_secret"), read_key(keys / "simulator.key"))
        self._socket = open_socket(zmq.ROUTER, endpoint, keys)
        self._send_frame = frame_sender(self._socket)
        self._socket.router_mandatory = True
        self._socket.sndhwm = 0  # Liveness checks pile up for a client held in a debugger.
        if curve:
            from zmq.auth.thread import ThreadAuthenticator

            self._authenticator = ThreadAuthenticator(self._socket.context)
            self._authenticator.start()
            self._authenticator.configure_curve_callback(credentials_provider=_Only(curve[1][0]))
            self._socket.curve_publickey, self._socket.curve_secretkey = curve[0]
            self._socket.curve_server = True
        try:
            self._socket.bind(endpoint.replace("//localhost:", "//127.0.0.1:"))
        except zmq.ZMQError as error:
            self._path = None
            self.close()
            raise InputError(f"cannot listen at {endpoint}: {error.strerror}") from None
        if self._path:
            os.chmod(self._path, 0o600)

    def accept(self, names: Sequence[str] | None = None) -> Hello:
        """Wait until clients have offered all of `names`, or for one client. Return a hello.

        A client that offers them all must do so in their order.
        """
        while True:
            client, hello = self._receive()
            if not isinstance(hello, Hello):
                raise messages.unexpected(hello, "simulator", "hello")
            offered = [network.name for network in hello.networks]
            names = names or offered
            self._networks_of[client] = [names.index(name) for name in offered]
            taken = [index for indices in self._networks_of.values() for index in indices]
            if len(set(taken)) < len(taken):
                raise BridgeError(f"a network is offered twice among {', '.join(offered)}")
            if len(taken) == len(names):
                self._n_networks = len(names)
                return hello

    def welcome(self, policy: str) -> None:
        for client in self._networks_of:
            self._send(client, Welcome(messages.PROTOCOL_VERSION, policy))

    def gather(self) -> Request | Done:
        """Wait for every client's next message and join them, with the run's network indices."""
        parts: dict[bytes, Request | Done] = {}
        while len(parts) < len(self._networks_of):
            client, message = self._receive()
            if not isinstance(message, (Request, Done)):
                raise messages.unexpected(message, "simulator", "request or done")
            if client in parts:
                raise BridgeError("duplicate message: the simulator did not wait for its answer")
            _check_networks(message, len(self._networks_of[client]))
            parts[client] = message
        joined = self._join(parts) if len(parts) > 1 else parts[client]
        if isinstance(joined, Request):
            self._check_order(joined)
            self._asked = joined
        return joined

    def answer(self, networks: Collection[int]) -> None:
        """Send the gathered flow over these networks: one, none, or all for a recording."""
        assert self._asked is not None
        for client, indices in self._networks_of.items():
            own = None
            for network in networks:
                if network in indices:
                    own = indices.index(network)
            self._send(client, Choice(self._asked.flow, own))

    def goodbye(self) -> None:
        for client in self._networks_of:
            self._send(client, Goodbye())

    def close(self) -> None:
        if self._socket.closed:
            return
        if self._authenticator:
            self._authenticator.stop()
        close_socket(self._socket)
        if self._path:
            self._path.unlink(missing_ok=True)

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error is not None:
            for client in self._networks_of:
                with contextlib.suppress(BridgeError):
                    self._send(client, Error(messages.describe(error)))
        self.close()

    def _join(self, parts: dict[bytes, Request | Done]) -> Request | Done:
        first = next(iter(parts.values()))
        outcomes: list[messages.Report] = []
        sensed: dict[str, list[Any]] = {name: [None] * self._n_networks for name in _PER_NETWORK}
        terminal: dict[str, Any] = {}
        for client, part in parts.items():
            indices = self._networks_of[client]
            if getattr(part, "flow", None) != getattr(first, "flow", None):
                raise BridgeError("the radio domains disagree about the next flow")
            outcomes += [replace(x, network=indices[x.network]) for x in part.outcomes]
            if isinstance(part, Request):
                for name, values in sensed.items():
                    for index, value in zip(indices, getattr(part, name) or (), strict=False):
                        values[index] = value
                if part.position_m is not None:  # All that know it agree.
                    terminal = {"position_m": part.position_m, "speed_mps": part.speed_mps}
        if isinstance(first, Done):
            return Done(tuple(outcomes))
        joined = {name: tuple(values) for name, values in sensed.items()}
        return replace(first, **joined, **terminal, outcomes=tuple(outcomes))

    def _check_order(self, request: Request) -> None:
        last = self._asked
        if last and (request.flow <= last.flow or request.time_s < last.time_s):
            raise BridgeError(
                f"duplicate or out-of-order request: flow {request.flow} at {request.time_s} s "
                f"after flow {last.flow} at {last.time_s} s"
            )

    def _receive(self) -> tuple[bytes, Message]:
        gone = None
        while True:
            try:
                client = self._socket.recv()
            except zmq.Again:
                self._watch()
                if gone:
                    raise gone from None
                # One more wait after a disconnection, as last words may just have arrived.
                gone = self._find_disconnection()
                continue
            frame = self._socket.recv(copy=False)
            extra = frame.more and self._socket.recv_multipart()
            if self._n_networks and client not in self._networks_of:
                with contextlib.suppress(BridgeError):
                    self._send(client, Error("this agent already serves another run"))
                continue
            self._networks_of.setdefault(client, [])
            if extra:
                raise BridgeError("malformed message: more than one frame; use a DEALER socket")
            return client, messages.decode(frame.bytes)

    def _find_disconnection(self) -> BridgeError | None:
        try:
            for client in self._networks_of:
                self._send(client, None)
        except BridgeError as error:
            return error
        return None

    def _send(self, client: bytes, message: Message | None) -> None:
        try:
            self._send_frame(client, _MORE)
            self._send_frame(messages.encode(message) if message else b"")
        except zmq.ZMQError:
            raise SimulatorDisconnected("the simulator disconnected") from None


def _check_networks(message: Request | Done, count: int) -> None:
    for report in message.outcomes:
        if report.network >= count:
            raise BridgeError(f"flow {report.flow} reports unknown network {report.network}")
    if type(message) is Request:
        if not len(message.available) == len(message.signal_db) == count:
            raise BridgeError(f"flow {message.flow}: available and signal_db need {count} entries")
        for values in message.load, message.sinr_db:
            if values is not None and len(values) != count:
                raise BridgeError(f"flow {message.flow}: load and sinr_db need {count} entries")


class _Only:
    """Admits the one client that holds the simulator's key."""

    def __init__(self, public_key: bytes) -> None:
        self._public_key = public_key

    def callback(self, _domain: str, key: bytes) -> bool:
        return key == self._public_key


def _refuse_taken(path: Path) -> None:
    """ZeroMQ deletes whatever is at an ipc path, which is right only for a dead socket."""
    if not path.exists():
        return
    if not path.is_socket():
        raise InputError(f"cannot listen at {path}: it exists and is not a socket")
    with posix_socket.socket(posix_socket.AF_UNIX) as probe:
        if probe.connect_ex(str(path)) == 0:
            raise InputError(f"cannot listen at {path}: another agent is listening there")
