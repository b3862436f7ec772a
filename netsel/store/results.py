"""Result folders: `manifest.json` and one Parquet file per table."""

import functools
import os
import platform
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from netsel.store.folders import (
    MANIFEST,
    WORKSPACE,
    locked,
    refuse_foreign_files,
    refuse_unwritable,
    stored_manifest,
    writing_to,
)
from netsel_analysis.report.files import remove_report
from netsel_bridge.errors import InputError, NetselError

FORMAT_VERSION = 1
_PACKAGES = ("netsel", "ns3", "cppyy", "numba", "numpy", "pandas", "pyarrow", "scipy")
_TABLE_NAME = re.compile(r"\w[\w.-]*")
# Set in the manifest while tables are being swapped, when they may belong to two results.
_SAVING = "saving"
_DERIVED_FILES = {
    "run": ["pcap/user*-network*.pcap"],
    "recording": ["pcap/user*-network*.pcap"],
    "paper": ["table1.csv", "orderings.csv", "figure[12].pdf", "figure[12].png"],
    "fit": ["fits.csv", "fits.pdf"],
}


@dataclass(frozen=True, eq=False)
class Result:
    """A manifest and its tables. Each table is also an attribute, such as `result.flows`."""

    manifest: dict[str, Any]
    tables: dict[str, pd.DataFrame]

    @property
    def complete(self) -> bool:
        return self.manifest.get("complete") is True

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})  # absent while a copy is being built
        if name not in tables:
            raise AttributeError(f"this result has no table {name!r}; it has: {', '.join(tables)}")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        rows = {name: len(table) for name, table in self.tables.items()}
        return f"Result(kind={self.manifest.get('kind')!r}, complete={self.complete}, rows={rows})"


def new_manifest(kind: str, **fields: Any) -> dict[str, Any]:
    """Start a manifest. Records, arrays and paths among `fields` become plain JSON values."""
    head = {"format_version": FORMAT_VERSION, "kind": kind, "complete": True}
    return msgspec.json.decode(to_json({**head, **fields, "versions": _versions()}))


def claim_folder(folder: str | Path, overwrite: bool = False) -> None:
    """Fail now, before any work is done, if `save` could not write to `folder`."""
    folder = Path(folder)
    with locked(folder), writing_to(folder):
        _tables_to_replace(folder, overwrite)
        probe = folder / WORKSPACE / "probe"
        try:
            _write_durably(probe, b"netsel")
        finally:
            probe.unlink(missing_ok=True)


def claim_to_carry_on(
    folder: str | Path, kind: str, overwrite: bool, mismatch_with: Callable[[dict[str, Any]], str]
) -> bool:
    """Claim `folder` even if it holds a whole result of this kind, unless that one would lose rows.

    `mismatch_with` is given the stored manifest, and says why it cannot be carried on, if so.
    Returns whether `save` may overwrite.
    """
    overwrite = check_folder(folder, overwrite, kind, mismatch_with)
    claim_folder(folder, overwrite)
    return overwrite


def check_folder(
    folder: str | Path,
    overwrite: bool,
    kind: str | None = None,
    mismatch_with: Callable[[dict[str, Any]], str] = lambda stored: "",
) -> bool:
    """Refuse `folder` for what it holds, as claiming it would, but write nothing."""
    mismatch = ""
    with writing_to(Path(folder)):
        refuse_unwritable(Path(folder))
        refuse_foreign_files(Path(folder))
        stored = None if overwrite else stored_manifest(folder)
        if stored and stored["kind"] == kind and _SAVING not in stored:
            mismatch = mismatch_with(stored)
            overwrite = not mismatch
        _tables_to_replace(Path(folder), overwrite, mismatch)
    return overwrite


def save(result: Result, folder: str | Path, overwrite: bool = False) -> None:
    """Store `result`. Files in `folder` that did not come with an earlier result stay."""
    folder = Path(folder)
    names = _checked_names(result.tables, folder)
    with locked(folder), writing_to(folder):
        old_names = _tables_to_replace(folder, overwrite)
        for name in names:
            if name not in old_names and _table_path(folder, name).exists():
                raise InputError(
                    f"{_table_path(folder, name)} is not part of a netsel result and would be "
                    "lost; move it or choose another folder"
                )
        staging = folder / WORKSPACE
        interim = new_manifest(str(result.manifest.get("kind")), complete=False)
        interim |= {_SAVING: True, "tables": sorted({*old_names, *names})}
        try:
            # All that needs space comes first, so a full disk leaves the earlier result whole.
            for name, table in result.tables.items():
                _write_durably(staging / f"{name}.parquet.part", table.to_parquet())
            _write_durably(staging / "interim.part", to_json(interim))
            _write_durably(staging / "final.part", to_json({**result.manifest, "tables": names}))

            _remove_derived_files(folder)
            os.replace(staging / "interim.part", folder / MANIFEST)
            for name in old_names:
                _table_path(folder, name).unlink(missing_ok=True)
            for name in names:
                os.replace(staging / f"{name}.parquet.part", _table_path(folder, name))
            os.replace(staging / "final.part", folder / MANIFEST)
        finally:
            for leftover in staging.glob("*.part"):
                leftover.unlink()


def load(folder: str | Path, allow_incomplete: bool = False) -> Result:
    """Read a result folder. A run that ended early is refused unless `allow_incomplete`."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give the folder that holds {MANIFEST}")
    stamp = _manifest_stamp(folder)
    manifest = stored_manifest(folder)
    if manifest is None:
        raise InputError(f"{folder} is not a netsel result: {MANIFEST} is missing or not netsel's")
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder} has result format {manifest['format_version']} and this netsel reads up to "
            f"format {FORMAT_VERSION}; upgrade netsel"
        )
    if manifest.get(_SAVING):
        raise InputError(f"{folder} is incomplete: it is being saved, or saving was interrupted")
    if manifest.get("complete") is not True and not allow_incomplete:
        raise InputError(
            f"{folder} is incomplete: its run ended early. Run it again, or read what finished "
            "with netsel.load(folder, allow_incomplete=True)"
        )
    names = _checked_names(manifest.pop("tables", None), folder)
    tables = {name: _read_table(_table_path(folder, name)) for name in names}
    if _manifest_stamp(folder) != stamp:
        raise NetselError(f"{folder} was replaced while it was being read; try again")
    return Result(manifest, tables)


def _tables_to_replace(folder: Path, overwrite: bool, mismatch: str = "") -> list[str]:
    manifest = stored_manifest(folder)
    if manifest is None:
        if (folder / MANIFEST).exists():
            raise InputError(
                f"{folder / MANIFEST} is damaged or not netsel's; move it or choose another folder"
            )
        return []
    if not overwrite and not manifest.get(_SAVING):
        why = f", and {mismatch}.\nChoose" if mismatch else "; choose"
        raise InputError(f"{folder} already holds a result{why} another folder or pass --overwrite")
    return _checked_names(manifest.get("tables"), folder)


def _remove_derived_files(folder: Path) -> None:
    """Delete what was drawn from the stored result, which would pass for the next one's."""
    if (manifest := stored_manifest(folder)) is None:
        return
    remove_report(folder)
    for pattern in _DERIVED_FILES.get(manifest["kind"], ()):
        for path in folder.glob(pattern):
            path.unlink()


def _checked_names(names: Iterable[str] | None, folder: Path) -> list[str]:
    if not isinstance(names, list | dict):
        raise InputError(f"{folder / MANIFEST} is damaged: it has no list of tables")
    for name in names:
        if not (isinstance(name, str) and _TABLE_NAME.fullmatch(name)):
            raise InputError(f"{folder}: {name!r} cannot be the name of a table")
    return list(names)


def _table_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.parquet"


def _read_table(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path)
    except FileNotFoundError:
        raise InputError(f"{path} is missing from its result") from None
    except (OSError, ValueError, KeyError, TypeError, NotImplementedError) as error:
        raise InputError(f"cannot read {path}: {' '.join(str(error).split())}") from error


def _manifest_stamp(folder: Path) -> tuple[int, int] | None:
    try:
        status = (folder / MANIFEST).stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns


def _write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def to_json(value: object) -> bytes:
    """Encode a manifest."""
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=_plain_value)) + b"\n"


def _plain_value(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"a manifest cannot hold a {type(value).__name__}")


@functools.cache
def _versions() -> dict[str, str | None]:
    versions: dict[str, str | None] = {"python": platform.python_version()}
    for package in _PACKAGES:
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            versions[package] = None
    return versions
