"""Keeps what finished when a run, or the saving of it, fails."""

import tempfile
import traceback
from contextlib import suppress
from pathlib import Path

from netsel.store.results import Result, save
from netsel_bridge.errors import NetselError
from netsel_bridge.messages import describe


class SimulationError(NetselError):
    """A run ended early. `partial` holds the flows that finished."""

    partial: Result


def save_or_rescue(result: Result, out: str | Path, overwrite: bool) -> None:
    """A result that took hours and does not fit in `out` goes to the temporary folder."""
    try:
        save(result, out, overwrite)
    except NetselError as error:
        with suppress(NetselError, OSError):
            rescue = tempfile.mkdtemp(prefix="rescued-netsel-")
            save(result, rescue)
            error.args = (f"{error}\nThe result is in {rescue} instead.",)
        raise


def failure(
    error: BaseException, partial: Result, out: str | Path | None, command: str
) -> BaseException:
    """Store the finished flows, marked incomplete, and return the error to raise."""
    lines = [describe(error)]
    partial.manifest.update(complete=False, error=lines[0])
    if not isinstance(error, (NetselError, KeyboardInterrupt)):
        frame = traceback.extract_tb(error.__traceback__)[-1]
        lines = [f"the agent raised {lines[0]} ({frame.filename}, line {frame.lineno})"]
    if out is not None and len(partial.flows):
        try:
            # A run that failed never replaces a stored result, even with --overwrite.
            folder = Path(out, "incomplete") if Path(out, "manifest.json").exists() else Path(out)
            save_or_rescue(partial, folder, overwrite=True)
            count = partial.flows["flow"].nunique()
            lines.append(f"{count} finished flows are in {folder}, marked incomplete.")
        except NetselError as unsaved:
            lines.append(str(unsaved))
    lines.append(f"To repeat the run: {command}")
    if isinstance(error, KeyboardInterrupt):
        return KeyboardInterrupt("\n".join(lines))
    failed = SimulationError("\n".join(lines))
    failed.partial = partial
    return failed
