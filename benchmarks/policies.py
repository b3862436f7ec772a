"""CPU time of one choice and one update, against other contextual bandit libraries.

    pip install mabwiser river vowpalwabbit
    python benchmarks/policies.py

All play the same flows on 5 networks with the 55 quadratic features. Each library's inputs are
prepared before the clock starts. Rounds are interleaved, and the best of each is kept.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from netsel_agent.context import polynomial_features
from netsel_agent.problem import Flow, Outcome
from netsel_agent.registry import default_problem, make_policy
from netsel_agent.runner import outcome_reader, play
from netsel_analysis.ladder.drawing import draw_table
from netsel_analysis.models.synthetic import paper_models

N_NETWORKS, STEPS, ROUNDS = 5, 5000, 5
PROBLEM = default_problem(N_NETWORKS)
TABLE = draw_table(paper_models(N_NETWORKS, 1, 0), PROBLEM, np.zeros(STEPS, dtype=int), seed=0)
FEATURES = polynomial_features(PROBLEM, degree=2)
ROWS = list(zip(TABLE.traffic_type.tolist(), TABLE.mos.tolist(), strict=True))
FLOWS = [Flow(row, PROBLEM.traffic_types[kind]) for row, (kind, _) in enumerate(ROWS)]
OUTCOME_AT = outcome_reader(TABLE)
OUTCOMES = [[OUTCOME_AT(row, k) for k in range(N_NETWORKS)] for row in range(STEPS)]

Loop = Callable[[], object]


def step_calls(name: str, flows: list[Flow] = FLOWS) -> Loop:
    policy = make_policy(name, PROBLEM)

    def loop() -> None:
        for flow, outcomes in zip(flows, OUTCOMES, strict=True):
            network = policy.choose(flow)
            policy.update(flow, network, outcomes[network])

    return loop


def step_calls_with_context(name: str) -> Loop:
    drawn = np.random.default_rng(0).random((STEPS, 3, N_NETWORKS)) * [[40], [1], [40]]
    flows = [
        Flow(flow.id, flow.traffic_type, 0, 0.0, None, *map(tuple, sensed), (0.0, 0.0), 1.0)
        for flow, sensed in zip(FLOWS, drawn.tolist(), strict=True)
    ]
    return step_calls(name, flows)


def step_calls_building_records(name: str) -> Loop:
    policy = make_policy(name, PROBLEM)

    def loop() -> None:
        for row, (kind, mos) in enumerate(ROWS):
            flow = Flow(row, PROBLEM.traffic_types[kind])
            network = policy.choose(flow)
            policy.update(flow, network, Outcome(3.0, 0.65, 0.01, mos[network]))

    return loop


def compiled_run(name: str) -> Loop:
    return partial(play, make_policy(name, PROBLEM), TABLE)


def vowpalwabbit() -> Loop:
    from vowpalwabbit import Workspace

    model = Workspace(f"--cb_explore {N_NETWORKS} --quiet")
    texts = ["| " + " ".join(f"{i}:{x:.6g}" for i, x in enumerate(row)) for row in FEATURES]
    draws = np.random.default_rng(0).random(STEPS).tolist()

    def loop() -> None:
        for (kind, mos), left in zip(ROWS, draws, strict=True):
            probabilities, network = model.predict(texts[kind]), 0
            while network < N_NETWORKS - 1 and left > probabilities[network]:
                left -= probabilities[network]
                network += 1
            model.learn(f"{network + 1}:{-mos[network]}:{probabilities[network]:.4f} {texts[kind]}")

    return loop


def river() -> Loop:
    from river.bandit import LinUCBDisjoint

    model, networks = LinUCBDisjoint(seed=0), list(range(N_NETWORKS))
    contexts = [dict(enumerate(row)) for row in FEATURES.tolist()]

    def loop() -> None:
        for kind, mos in ROWS:
            network = model.pull(networks, context=contexts[kind])
            model.update(network, contexts[kind], mos[network])

    return loop


def mabwiser() -> Loop:
    from mabwiser.mab import MAB, LearningPolicy

    model = MAB(list(range(N_NETWORKS)), LearningPolicy.LinUCB())
    model.fit(list(range(N_NETWORKS)), ROWS[0][1], FEATURES[[ROWS[0][0]] * N_NETWORKS])
    contexts = FEATURES[:, np.newaxis]

    def loop() -> None:
        for kind, mos in ROWS:
            network = model.predict(contexts[kind])
            model.partial_fit([network], [mos[network]], contexts[kind])

    return loop


def warm_start_s(name: str) -> float:
    """CPU time of a new process up to its first update, with the compilation cached."""
    script = f"""
import time, netsel_agent.registry as r, netsel_agent.problem as p
policy, flow = r.make_policy({name!r}, n_networks=5), p.Flow(0, "live-video")
policy.update(flow, policy.choose(flow), p.Outcome(3.0, 0.08, 0.0, 4.0))
print(time.process_time())"""
    return min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(3))


def main() -> None:
    peers = {peer.__name__: peer for peer in (vowpalwabbit, river, mabwiser)}
    ours = {
        f"{name}, {mode.__name__.replace('_', ' ')}": partial(mode, name)
        for name, modes in {
            "qrd-quadratic": (step_calls, step_calls_building_records, compiled_run),
            "qrd-adaptive-quadratic": (step_calls, compiled_run),
            "sm-linear": (compiled_run,),
            "sm-cubic": (compiled_run,),
            "kpi-thompson": (step_calls, compiled_run),
            "linucb": (step_calls, step_calls_with_context, compiled_run),
        }.items()
        for mode in modes
    }
    best_us = dict.fromkeys(peers | ours, np.inf)
    for _ in range(ROUNDS):
        for name, prepare in (peers | ours).items():
            loop = prepare()
            started_s = time.process_time()
            loop()
            best_us[name] = min(best_us[name], (time.process_time() - started_s) / STEPS * 1e6)
    fastest_peer_us = min(best_us[name] for name in peers)
    for name, time_us in best_us.items():
        print(f"{name:45} {time_us:7.2f} µs {fastest_peer_us / time_us:6.1f}x the fastest peer")
    for name in "random", "qrd-adaptive-quadratic", "kpi-thompson":
        print(f"warm start of {name}: {warm_start_s(name):.2f} s")


if __name__ == "__main__":
    main()
