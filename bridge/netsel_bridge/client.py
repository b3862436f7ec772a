"""The simulator's end of the bridge."""

import contextlib
import time
from pathlib import Path
from typing import TypeVar

import zmq
from zmq.utils.monitor import recv_monitor_message

from netsel_bridge import messages
from netsel_bridge.errors import BridgeError, InputError
from netsel_bridge.messages import Choice, Done, Error, Goodbye, Hello, Message, Request, Welcome
from netsel_bridge.sockets import close_socket, frame_sender, open_socket, read_key

CONNECT_TIMEOUT_S = 120.0
_NOW = int(zmq.NOBLOCK)
Reply = TypeVar("Reply", bound=Message)


class Client:
    """Asks an agent for choices. It waits for as long as the agent stays connected.

    As a context manager, it tells the agent of an exception before it closes.
    """

    def __init__(
        self, endpoint: str, keys: Path | None = None, connect_timeout_s: float = CONNECT_TIMEOUT_S
    ) -> None:
        self._endpoint = endpoint
        self._connect_deadline_s: float | None = time.monotonic() + connect_timeout_s
        self._connect_timeout_s = connect_timeout_s
        self._welcomed = False
        curve = keys and (read_key(keys / "simulator.key_secret"), read_key(keys / "agent.key"))
        self._socket = open_socket(zmq.DEALER, endpoint, keys)
        self._send_frame = frame_sender(self._socket)
        self._monitor = self._socket.get_monitor_socket(
            zmq.EVENT_CONNECTED | zmq.EVENT_DISCONNECTED
        )
        if curve:
            self._socket.curve_publickey, self._socket.curve_secretkey = curve[0]
            self._socket.curve_serverkey = curve[1][0]
        try:
            self._socket.connect(endpoint)
        except zmq.ZMQError as error:
            self.close()
            raise InputError(f"cannot connect to {endpoint}: {error.strerror}") from None

    def greet(self, hello: Hello) -> Welcome:
        welcome = self._exchange(hello, Welcome)
        self._welcomed = True
        return welcome

    def ask(self, request: Request) -> int | None:
        """Return the index of the chosen network, or None if it is none of this client's."""
        choice = self._exchange(request, Choice)
        if choice.flow != request.flow:
            raise BridgeError(f"the agent answered flow {choice.flow}, asked for {request.flow}")
        return choice.network

    def finish(self, done: Done) -> None:
        self._exchange(done, Goodbye)

    def close(self) -> None:
        if not self._socket.closed:
            self._socket.disable_monitor()
            self._monitor.close()
            close_socket(self._socket)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error is not None:
            with contextlib.suppress(zmq.ZMQError):
                self._socket.send(messages.encode(Error(messages.describe(error))), zmq.NOBLOCK)
        self.close()

    def _exchange(self, message: Message, expected: type[Reply]) -> Reply:
        data = b""
        try:
            self._send_frame(messages.encode(message), _NOW)
        except zmq.Again:
            raise self._gone() from None
        disconnected = False
        # An empty frame is the agent checking that we are still here.
        while not data:
            try:
                data = self._socket.recv()
            except zmq.Again:
                if disconnected:
                    raise self._gone() from None
                # One more wait, as the agent's last words may just have arrived.
                disconnected = self._has_disconnected()
        reply = messages.decode(data)
        if not isinstance(reply, expected):
            raise messages.unexpected(reply, "agent", expected.__name__.lower())
        return reply

    def _has_disconnected(self) -> bool:
        while self._monitor.poll(0):
            if recv_monitor_message(self._monitor)["event"] == zmq.EVENT_DISCONNECTED:
                return True
            self._connect_deadline_s = None
        if self._connect_deadline_s is not None and time.monotonic() > self._connect_deadline_s:
            raise BridgeError(
                f"no agent listened at {self._endpoint} within {self._connect_timeout_s:g} s"
            )
        return False

    def _gone(self) -> BridgeError:
        hint = "" if self._welcomed else " before it answered; do both sides use the same keys?"
        return BridgeError(f"the agent at {self._endpoint} disconnected{hint}")
