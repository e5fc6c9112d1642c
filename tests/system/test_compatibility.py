"""What docs/compatibility.md promises."""
import re

import public_names
from public_names import ROOT


def test_no_public_name_is_gone(animd):
    assert public_names.kept() - public_names.present(animd) == set()


def test_every_public_name_is_kept(animd):
    new = public_names.present(animd) - public_names.kept()
    assert new == set(), "if these are meant for good, run tests/system/public_names.py"


def test_the_page_gives_the_simulation_version_and_a_recording_is_kept_of_it():
    [version] = re.findall(r"SIMULATION_VERSION = (\d+)", (ROOT / "src/base/version.h").read_text())
    assert f"which is now {version}." in (ROOT / "docs/compatibility.md").read_text()
    assert (ROOT / f"tests/fixtures/simulation{version}.rec").exists()
