"""Cheap tasks for campaigns: a toy that can misbehave and logs where it ran, and short runs."""

import os
import signal
import time
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from netsel.store.results import Result, new_manifest

# Overrides that make a real run cheap.
SHORT = ["flow_duration_s=0.2", "drain_s=0.2", "warmup_s=1"]


class Toy(msgspec.Struct, frozen=True):
    seed: int
    notes: str  # a folder: the task logs there, and obeys the files that it finds

    def execute(self):
        notes = Path(self.notes)
        with (notes / "started").open("a") as log:
            log.write(f"{self.seed} {os.getpid()}\n")
        print("a task may print")
        while (notes / f"hold-{self.seed}").exists():
            time.sleep(0.02)
        if (notes / f"raise-{self.seed}").exists():
            raise ZeroDivisionError("on purpose")
        if (notes / f"die-{self.seed}").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        return Result(new_manifest("toy", seed=self.seed), {"flows": toy_table(self.seed)})

    def key_fields(self):
        return self

    def command(self):
        return f"toy {self.seed}"


def toy_table(seed):
    mos = np.random.default_rng(seed).uniform(1, 5, 3)
    return pd.DataFrame({"network": ["lte", None, "wifi"], "mos": mos})


def started(notes):
    """The (seed, process id) of every execution so far."""
    log = Path(notes) / "started"
    lines = log.read_text().splitlines() if log.exists() else []
    return [tuple(map(int, line.split())) for line in lines]
