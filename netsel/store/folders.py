"""Output folders: whether one is netsel's, and exclusive use of it."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from netsel_bridge.errors import InputError, NetselError

MANIFEST = "manifest.json"
# Holds the lock and unfinished files, and marks the folder around it as netsel's.
WORKSPACE = ".netsel"
_LOCK_WAIT_S = 2.0
# netsel writes no such file, so a user's log or script may wait in a new folder.
_HARMLESS_SUFFIXES = {".err", ".log", ".out", ".py", ".sh", ".toml", ".txt"}


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn a failure of the file system into an error that names the folder and the cause."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            cause = "the disk is full; free some space or choose another folder"
        elif error.errno in (errno.ENOTDIR, errno.EEXIST):
            cause = "a file stands where a folder is needed"
        else:
            cause = error.strerror or str(error)
        raise NetselError(f"cannot write to {folder}: {cause}") from error


@contextmanager
def locked(folder: str | Path) -> Iterator[None]:
    """Create `folder` and keep other processes and threads from writing results to it.

    Re-entrant. The system drops the lock when its holder dies, so none is ever stale.
    """
    folder = Path(folder)
    with ExitStack() as stack:
        with writing_to(folder):
            refuse_foreign_files(folder)
            (folder / WORKSPACE).mkdir(parents=True, exist_ok=True)
            lock = FileLock(folder.resolve() / WORKSPACE / "lock", is_singleton=True)
            try:
                stack.enter_context(lock.acquire(timeout=_LOCK_WAIT_S))
            except Timeout:
                raise NetselError(
                    f"{folder} is in use by another netsel command; "
                    "wait for it to end or choose another folder"
                ) from None
        yield


def stored_manifest(folder: str | Path) -> dict[str, Any] | None:
    """Return the manifest in `folder`, or None if it has none that netsel wrote."""
    try:
        manifest = msgspec.json.decode((Path(folder) / MANIFEST).read_bytes(), type=dict)
    except (FileNotFoundError, NotADirectoryError, ValueError, RecursionError):
        return None
    is_ours = isinstance(manifest.get("format_version"), int) and "kind" in manifest
    return manifest if is_ours else None


def refuse_unwritable(folder: Path) -> None:
    """Raise the error that creating a file in `folder` would, without trying it."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
    if not os.access(nearest, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def refuse_foreign_files(folder: Path) -> None:
    if not folder.is_dir():
        return
    entries = sorted(folder.iterdir())
    if (folder / WORKSPACE).is_dir() or stored_manifest(folder) is not None:
        return
    for entry in entries:
        if not entry.name.startswith(".") and entry.suffix not in _HARMLESS_SUFFIXES:
            raise InputError(
                f"{folder} is not a netsel result and holds other files ({entry.name}); "
                "choose a new or empty folder"
            )
