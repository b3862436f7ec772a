"""What a job is about to do, for an estimate of its cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from netsel.simulate.spec import RunSpec


@dataclass(frozen=True)
class Work:
    """Only what is still to do. `workers` is the most processes that it starts for the `runs`."""

    runs: Sequence[RunSpec] = ()
    workers: int = 0
    other_cpu_s: Callable[[], float] | None = None  # Estimates all that needs no simulator.


# A job calls it once its input is checked, and before it writes anything. It may raise to stop.
Announce = Callable[[Work], None]
