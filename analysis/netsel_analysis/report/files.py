"""Where a report's files lie, and which of the files there are the report's own."""

import re
from pathlib import Path

PAGE_NAME = "report.html"
FILES = "report_files"
LEDGER = ".written-by-netsel"


def remove_report(folder: Path) -> None:
    """Delete the page and the files that came with it, and nothing that a user has put there."""
    files = folder / FILES
    # A report of format 1 has no ledger, but its page links to each of its files.
    linked = set(re.findall(f'<a href="{FILES}/([^"]+)"', _text(folder / PAGE_NAME)))
    own = {*(_text(files / LEDGER).splitlines() or linked), LEDGER}
    for path in list(files.glob("*")):
        if path.name in own:
            path.unlink()
    if linked:
        (folder / PAGE_NAME).unlink()
    if files.is_dir() and not files.is_symlink() and not any(files.iterdir()):
        files.rmdir()


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
