"""The command `python -m netsel_analysis.calibrate_mos TABLE.csv`."""

import argparse
from pathlib import Path

import msgspec
import pandas as pd

from netsel_agent.mos import MosTable
from netsel_analysis.calibration.fit import curves_figure, fit_errors, fit_row
from netsel_bridge.traffic_types import TRAFFIC_TYPES


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the default MOS table to its anchors.")
    parser.add_argument("table", type=Path, help="the CSV file to write")
    parser.add_argument("--figure", type=Path, help="an image of the curves to write")
    arguments = parser.parse_args()
    table = MosTable(tuple(fit_row(traffic_type) for traffic_type in TRAFFIC_TYPES))
    pd.DataFrame(map(msgspec.structs.asdict, table.rows)).to_csv(arguments.table, index=False)
    if arguments.figure:
        curves_figure(table).savefig(arguments.figure, dpi=80)
    print(fit_errors(table).to_string(index=False, float_format="%.2f"))


if __name__ == "__main__":
    main()
