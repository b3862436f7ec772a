"""Try it with: netsel run two-cell --policy examples/my_policy.py:Greedy,epsilon=0.05 --out DIR"""

import netsel


class Greedy(netsel.Policy):
    """Usually takes the network with the best recent MOS for the flow's traffic type."""

    def __init__(self, problem, seed, epsilon=0.1):
        super().__init__(problem, seed)
        self.epsilon = epsilon
        self.recent_mos = {}

    def choose(self, flow):
        networks = self.available(flow)
        if self.rng.random() < self.epsilon:
            return self.rng.choice(networks)
        return max(networks, key=lambda k: self.recent_mos.get((flow.traffic_type, k), 5.0))

    def update(self, flow, network, outcome):
        key = (flow.traffic_type, network)
        self.recent_mos[key] = 0.7 * self.recent_mos.get(key, outcome.mos) + 0.3 * outcome.mos
