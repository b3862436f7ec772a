"""Whether a study may take the place of the one in its folder without `overwrite`."""

from pathlib import Path

from netsel.experiments.study_plan import Plan
from netsel.store.changes import Manifest, deciding_scenario, differences, listed
from netsel.store.results import load

_PARTS = {
    "policies": "policies",
    "seeds": "judging seeds",
    "tuning_seeds": "tuning seeds",
    "closed_loop": "closed-loop policies",
    "closed_loop_seeds": "closed-loop seeds",
    "measured_traces": "measured traces",
    "kept_traces": "kept traces",
}


def study_mismatch(folder: str | Path, stored: Manifest, new: Manifest, plan: Plan) -> str:
    """Say what the stored study has that the new one would not. If nothing, it is carried on."""
    if changed := list(differences(deciding_scenario(stored), deciding_scenario(new))):
        return f"its scenario differs in: {listed(changed)}"
    lost = []
    for field, words in _PARTS.items():
        if missing := [str(item) for item in stored.get(field, ()) if item not in new[field]]:
            lost.append(f"the {words} {listed(missing)}")
    if new["paper_horizon"] < stored["paper_horizon"]:
        lost.append(f"the paper's horizon of {stored['paper_horizon']:,} flows")
    pairs = [set(pair) for _, *pair in plan.contrasts]
    for first, second in load(folder).contrasts[["first", "second"]].values:
        if {first, second} not in pairs:
            lost.append(f"the contrast {first} vs {second}")
    return f"the new study leaves out {', '.join(lost)}" if lost else ""
