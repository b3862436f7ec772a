"""Time the trace reader, the fit and MOS scoring: `python benchmarks/traces.py`.

Each reading is set beside `pandas.read_csv` on the same file, which checks and converts nothing.
"""

import tempfile
import time
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from netsel_agent.mos import mos
from netsel_analysis.models.families import PAPER_MODEL
from netsel_analysis.models.goodness import fit_traces
from netsel_analysis.traces.reading import read_trace


def cpu_s(work: Callable[[], object], number: int = 1) -> float:
    """The best of three runs, in CPU seconds a call."""
    return min(timeit.repeat(work, timer=time.process_time, repeat=3, number=number)) / number


def main() -> None:
    warnings.simplefilter("ignore", pd.errors.DtypeWarning)
    rng = np.random.default_rng(0)
    rows = []
    for n in (1_000, 100_000, 1_000_000):
        throughput, delay, loss = PAPER_MODEL.draw(rng, n)
        frame = pd.DataFrame(
            {
                "network": rng.choice(["lte", "wifi", "5g"], n),
                "throughput_kbps": (1000 * throughput).round(1),
                "rtt_ms": (2000 * delay).round(2),
                "loss_percent": (100 * loss).round(2),
            }
        )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "trace.csv")
            for form, style, ending in (
                ("plain", {}, ""),
                ("decimal commas", {"sep": ";", "decimal": ","}, ""),
                ("a comment", {}, "# the end\n"),
                ("a thousands separator", {}, "lte,1 000,80,0\n"),
            ):
                path.write_text(frame.to_csv(index=False, **style) + ending)
                rows.append(
                    {
                        "rows": n,
                        "file": form,
                        "pandas_s": cpu_s(partial(pd.read_csv, path, **style)),
                        "read_trace_s": cpu_s(partial(read_trace, path)),
                        "fit_traces_s": cpu_s(partial(fit_traces, read_trace(path))),
                    }
                )
    print(pd.DataFrame(rows).to_string(index=False, float_format="%.3f"))

    one = partial(mos, "live-video", throughput_mbps=3.0, delay_s=0.08, loss_rate=0.001)
    many = partial(mos, "live-video", throughput_mbps=throughput, delay_s=delay, loss_rate=loss)
    print(f"mos: {1e6 * cpu_s(one, 20_000):.1f} µs for one flow, ", end="")
    print(f"{1e9 * cpu_s(many) / len(loss):.0f} ns a flow in arrays")


if __name__ == "__main__":
    main()
