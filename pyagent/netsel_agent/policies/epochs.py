"""How often the networks are expected to change, for the policies that forget or restart."""

from netsel_agent.problem import Problem


def expected_changes(problem: Problem) -> int:
    """The formulas for piecewise-stationary bandits need at least one change."""
    return problem.changes or 1


def epoch_flows(problem: Problem) -> float:
    return max(problem.horizon / (1 + (problem.changes or 0)), 16)


def memories(problem: Problem) -> list[float]:
    """For tuning: in flows, a quarter of an epoch and a whole one."""
    return [min(epoch_flows(problem) * share, 1e6) for share in (0.25, 1.0)]


def alphas_and_memories(problem: Problem) -> list[tuple[float, float]]:
    return [(alpha, flows) for alpha in (0.01, 0.1, 0.5, 2.0) for flows in memories(problem)]
