"""Relates the runs that a campaign lacks to others that its folder holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from netsel.store.changes import Manifest, deciding_fields, differences, packet_fields
from netsel.store.folders import stored_manifest


class EarlierRuns:
    """The complete runs in `folders`, by seed and policy."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._runs: dict[tuple[int, str | None], dict[Path, Manifest]] = defaultdict(dict)
        for folder in folders:
            manifest = stored_manifest(folder)
            if manifest and manifest["kind"] in ("run", "recording") and manifest.get("complete"):
                self._runs[manifest["seed"], _policy_name(manifest)][folder] = manifest

    def twins(self, recording: Manifest) -> Iterator[Path]:
        """Those with the same packets, which are only scored otherwise."""
        for folder, manifest in self._like(recording).items():
            if packet_fields(manifest) == packet_fields(recording):
                yield folder

    def changes(self, runs: Iterable[Manifest]) -> list[str]:
        """How a run of each policy differs from the stored run that is nearest to it."""
        changes: list[str] = []
        for run in {_policy_name(run): run for run in runs if self._like(run)}.values():
            new, stored = deciding_fields(run), map(deciding_fields, self._like(run).values())
            nearest = min((list(differences(old, new)) for old in stored), key=len)
            changes += nearest
        return changes

    def _like(self, run: Manifest) -> dict[Path, Manifest]:
        return self._runs[run["seed"], _policy_name(run)]


def _policy_name(run: Manifest) -> str | None:
    return run["policy"] and run["policy"]["name"]
