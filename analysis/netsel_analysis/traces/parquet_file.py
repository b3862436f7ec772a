"""Read columns from a user's Parquet file."""

from collections.abc import Collection, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from netsel_analysis.models.families import Floats
from netsel_analysis.traces.csv_file import MAX_ROWS
from netsel_bridge.errors import InputError


class ParquetFile:
    """A Parquet file behind the interface of `CsvFile`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []
        try:
            metadata = pq.read_metadata(path)
            self.header: list[str] = metadata.schema.to_arrow_schema().names
        except (OSError, ValueError, pa.ArrowException) as error:
            raise self._unreadable(error) from None
        if metadata.num_rows > MAX_ROWS:
            raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows")

    def _unreadable(self, error: Exception) -> InputError:
        return InputError(f"cannot read {self.path}: {' '.join(str(error).split())}")

    def read(
        self, numbers: Collection[int], texts: Sequence[int], missing: Collection[str]
    ) -> tuple[list[Floats], list[pa.Array]]:
        names = [self.header[position] for position in (*numbers, *texts)]
        try:
            with pq.ParquetFile(self.path) as file:
                stored = file.read(names).select(names).columns
            values = [column.cast(pa.float64()).to_numpy() for column in stored[: len(numbers)]]
            labels = [column.cast(pa.string()).fill_null("") for column in stored[len(numbers) :]]
            return values, [column.combine_chunks() for column in labels]
        except (OSError, ValueError, KeyError, pa.ArrowException) as error:
            raise self._unreadable(error) from None

    def place(self, row: int) -> str:
        return f"{self.path}, row {row}"
