"""Opens ZeroMQ sockets, and refuses endpoints that others could reach without keys."""

import ipaddress
import os
from collections.abc import Callable
from pathlib import Path

import zmq
import zmq.auth
import zmq.backend

from netsel_bridge.errors import InputError
from netsel_bridge.messages import MAX_MESSAGE_BYTES

LIVENESS_PERIOD_MS = 200
_FAREWELL_MS = 500


def check_endpoint(endpoint: str, keys: Path | None) -> None:
    if keys is None and not _is_local(endpoint):
        raise InputError(
            f"{endpoint} is beyond loopback and needs CURVE keys: "
            "run `netsel keys DIR` and pass --keys DIR to both sides"
        )


def open_socket(kind: int, endpoint: str, keys: Path | None) -> zmq.Socket:
    """Return an unconnected socket in a context of its own, which is safe after a fork."""
    check_endpoint(endpoint, keys)
    socket = zmq.Context().socket(kind)
    socket.rcvtimeo = LIVENESS_PERIOD_MS
    socket.linger = _FAREWELL_MS
    socket.ipv6 = "[" in endpoint
    # Past this ZeroMQ drops the peer unheard. Below it the decoder explains the limit.
    socket.maxmsgsize = 64 * MAX_MESSAGE_BYTES
    # The kernel answers keep-alives even for a process that a debugger has stopped.
    socket.tcp_keepalive = 1
    socket.tcp_keepalive_idle = socket.tcp_keepalive_intvl = 5
    socket.tcp_keepalive_cnt = 6
    socket.tcp_maxrt = 60_000
    socket.handshake_ivl = 0
    return socket


def frame_sender(socket: zmq.Socket) -> Callable[..., object]:
    """pyzmq's compiled `send`, without the Python wrapper that handles draft socket types."""
    return zmq.backend.Socket.send.__get__(socket)


def close_socket(socket: zmq.Socket) -> None:
    socket.close()
    socket.context.term()


def make_keys(folder: Path) -> None:
    """Write a CURVE key pair for the agent and one for the simulator, readable by the owner."""
    if any(folder.glob("*.key*")):
        raise InputError(f"{folder} already holds keys")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for side in ("agent", "simulator"):
        os.close(os.open(folder / f"{side}.key_secret", os.O_CREAT, 0o600))
        zmq.auth.create_certificates(folder, side)


def read_key(path: Path) -> tuple[bytes, bytes | None]:
    """Return the public key and, from a `.key_secret` file, the secret one."""
    try:
        return zmq.auth.load_certificate(path)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot use key {path}: {error}") from None


def _is_local(endpoint: str) -> bool:
    transport, _, address = endpoint.partition("://")
    if transport not in ("ipc", "tcp") or not address or address.startswith("@"):
        raise InputError(f"endpoint {endpoint!r} must be ipc://PATH or tcp://HOST:PORT")
    if transport == "ipc":
        return True
    try:
        return ipaddress.ip_address(address.rpartition(":")[0].strip("[]")).is_loopback
    except ValueError:
        return address.startswith("localhost:") and ";" not in address
