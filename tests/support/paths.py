"""Where things lie in the checkout."""

from pathlib import Path

SUPPORT = Path(__file__).parent
ROOT = SUPPORT.parents[1]
STORED = ROOT / "tests" / "stored"
