"""An agent written from docs/protocol.md alone, with pyzmq and msgpack and without netsel.

It keeps a running mean of the reward for each traffic type and network, and takes the best.

Usage: python minimal_agent.py ENDPOINT
Then:  netsel run two-cell --agent ENDPOINT --out results/minimal
"""

import sys
from collections import defaultdict

import msgpack
import zmq

STEP = 0.3
HOPEFUL_REWARD = 5.0


def serve(endpoint: str) -> None:
    mean_reward: dict[tuple[str, int], float] = defaultdict(lambda: HOPEFUL_REWARD)
    type_of: dict[int, str] = {}

    def answer(message: dict) -> dict:
        if message["type"] == "hello":
            return {"type": "welcome", "version": 1, "policy": "minimal"}
        for outcome in message.get("outcomes", []):
            key = type_of.pop(outcome["flow"]), outcome["network"]
            mean_reward[key] += STEP * (outcome["reward"] - mean_reward[key])
        if message["type"] != "request":
            return {"type": "goodbye"}
        traffic_type = type_of[message["flow"]] = message["traffic_type"]
        usable = [network for network, up in enumerate(message["available"]) if up]
        best = max(usable, key=lambda network: mean_reward[traffic_type, network])
        return {"type": "choice", "flow": message["flow"], "network": best}

    with zmq.Context() as context, context.socket(zmq.ROUTER) as socket:
        socket.bind(endpoint)
        while True:
            client, data = socket.recv_multipart()
            message = msgpack.unpackb(data)
            if message["type"] == "error":
                sys.exit(message["message"])
            socket.send_multipart([client, msgpack.packb(answer(message))])
            if message["type"] == "done":
                return


if __name__ == "__main__":
    serve(sys.argv[1])
