"""Reads the frames of a user's own traffic type from a CSV file."""

import re
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from netsel_analysis.traces.columns import SECONDS
from netsel_analysis.traces.csv_file import CsvFile, column_key
from netsel_bridge.errors import InputError

_MAX_BYTES = 64_000_000
_BYTES = {"b": 1.0, "byte": 1.0, "bytes": 1.0, "bit": 1 / 8, "bits": 1 / 8, "kbit": 125.0}
_BYTES |= dict.fromkeys(("kb", "kbyte", "kbytes"), 1e3) | {"kib": 1024.0}
_NOUN = "(?:frame|packet|pkt)?"
_NAMES = {
    "time_s": (re.compile(f"{_NOUN}(?:timestamp|time|pts|t)(?:in)?(.*)"), SECONDS),
    "size_bytes": (re.compile(f"{_NOUN}(?:size|length|len)?(?:in)?(.*)"), _BYTES),
}
_DIRECTIONS = ("direction", "dir", "uplink")
_UP, _DOWN = ("up", "ul", "uplink"), ("down", "dl", "downlink")
# Only for a column named `uplink`. Under `direction`, 1 means down in some files and up in others.
_FLAGS = {"true": "up", "1": "up", "false": "down", "0": "down"}
_UNITLESS_TIMES = re.compile(rf"{_NOUN}[\W_]*(?:ts|times|timestamps)", re.IGNORECASE)


def read_frames(path: Path) -> list[tuple[float, int, bool]]:
    """Each frame's time in seconds from the first, its bytes, and whether it goes up."""
    file = CsvFile(path, _is_known, _MAX_BYTES)
    columns = dict(_find(file, quantity) for quantity in _NAMES)
    directions = [i for i, name in enumerate(file.header) if column_key(name) in _DIRECTIONS]
    factors = {
        position: partial(_factor, units, scale)
        for (position, scale), (_, units) in zip(columns.items(), _NAMES.values(), strict=True)
    }
    numbers, texts = file.read(factors, directions[:1])
    unread = [x for i, x in enumerate(file.header) if x and i not in (*columns, *directions[:1])]
    if unread and not directions:
        file.notes.append(f"all frames go down, and these are not read: {', '.join(unread)[:300]}")
    for note in file.notes:
        warnings.warn(f"{path}: {note}", stacklevel=2)
    times_s, sizes = (x * scale for x, scale in zip(numbers, columns.values(), strict=True))
    words = ["down"] * len(sizes)
    if texts:
        flags = _FLAGS if column_key(file.header[directions[0]]) == "uplink" else {}
        words = [flags.get(x.strip().lower()) or column_key(x) for x in texts[0].to_pylist()]
    faults = {
        "the time is missing": ~np.isfinite(times_s),
        "the size must be from 0 to 100 MB": ~((sizes >= 0) & (sizes <= 1e8)),
        "the direction must be up or down": ~np.isin(words, [*_UP, *_DOWN]),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(f"{file.place(int(rows.argmax()))}: {fault}")
    sent = sizes.round() > 0  # An encoder writes a skipped frame as one of no bytes.
    if sent.sum() < 2:
        raise InputError(f"{path} needs at least two frames")
    frames = (
        (times_s - times_s[sent].min()).round(6),
        sizes.round().astype(int),
        np.isin(words, _UP),
    )
    return sorted(zip(*(column[sent].tolist() for column in frames), strict=True))


def _scale(quantity: str, name: str) -> float | None:
    pattern, units = _NAMES[quantity]
    match = pattern.fullmatch(column_key(name))
    return units.get(match[1]) if match and not _UNITLESS_TIMES.fullmatch(name) else None


def _factor(units: dict[str, float], column_scale: float, unit: str) -> float | None:
    """What converts a cell with a unit of its own, such as `1.2 s`, to its column's unit."""
    return units.get(column_key(unit), 0) / column_scale or None


def _is_known(name: str) -> bool:
    return any(_scale(x, name) for x in _NAMES) or column_key(name) in _DIRECTIONS


def _find(file: CsvFile, quantity: str) -> tuple[int, float]:
    found = [(i, scale) for i, x in enumerate(file.header) if (scale := _scale(quantity, x))]
    if len(found) != 1:
        raise InputError(
            f"{file.path} needs one column such as {quantity!r}, with its unit in its name, and "
            f"has {len(found)}; its columns are: {', '.join(file.header)[:300]}"
        )
    return found[0]
