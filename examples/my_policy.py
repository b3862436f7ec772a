"""Try it with: netsel run two-cell --policy examples/my_policy.py:Greedy,epsilon=0.05 --out DIR"""

import netsel


class Greedy(netsel.Policy):
    """Usually takes the network with the best recent reward for the flow's traffic type."""

    def __init__(self, problem, seed, epsilon=0.1):
        super().__init__(problem, seed)
        self.epsilon = epsilon
        self.recent = {}

    def choose(self, flow):
        networks = self.available(flow)
        if self.rng.random() < self.epsilon:
            return self.rng.choice(networks)
        hopeful = self.problem.reward.highest
        return max(networks, key=lambda k: self.recent.get((flow.traffic_type, k), hopeful))

    def update(self, flow, network, outcome):
        key = (flow.traffic_type, network)
        self.recent[key] = 0.7 * self.recent.get(key, outcome.reward) + 0.3 * outcome.reward
