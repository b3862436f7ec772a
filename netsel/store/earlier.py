"""Relates the runs that a campaign lacks to others that its folder holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from netsel.simulate.spec import RunSpec
from netsel.store.changes import Manifest, deciding_fields, differences, packet_fields
from netsel.store.folders import stored_manifest


class EarlierRuns:
    """The complete runs in `folders`, by seed and policy."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._runs: dict[tuple[int, str | None], dict[Path, Manifest]] = defaultdict(dict)
        for folder in folders:
            manifest = stored_manifest(folder)
            if manifest and manifest["kind"] in ("run", "recording") and manifest.get("complete"):
                policy = manifest["policy"] and manifest["policy"]["name"]
                self._runs[manifest["seed"], policy][folder] = manifest

    def like(self, spec: RunSpec) -> dict[Path, Manifest]:
        return self._runs[spec.seed, spec.policy.name if spec.policy else None]

    def twins(self, recording: RunSpec) -> Iterator[Path]:
        """Those with the same packets, which are only scored otherwise."""
        for folder, manifest in self.like(recording).items():
            if packet_fields(manifest) == packet_fields(recording.manifest_fields()):
                yield folder

    def changes(self, specs: Iterable[RunSpec]) -> list[str]:
        """How a run of each policy differs from the stored run that is nearest to it."""
        samples = {spec.policy and spec.policy.name: spec for spec in specs if self.like(spec)}
        changes = []
        for spec in samples.values():
            new = deciding_fields(spec.manifest_fields())
            stored = map(deciding_fields, self.like(spec).values())
            nearest = min((list(differences(old, new)) for old in stored), key=len)
            changes += nearest
        return changes
