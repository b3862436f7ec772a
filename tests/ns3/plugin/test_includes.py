"""As in ns-3, helpers build models, and no model knows a helper."""

import re

from paths import ROOT

PLUGIN = ROOT / "ns3-scenarios" / "plugin"


def test_no_model_includes_a_helper():
    included = {
        (path.parent / name).resolve()
        for path in (PLUGIN / "model").iterdir()
        for name in re.findall(r'#\s*include "(?!ns3/)(.+)"', path.read_text())
    }
    assert {path.parent for path in included} == {(PLUGIN / "model").resolve()}
