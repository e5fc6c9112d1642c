"""The built-in Lua modules require each other in one direction only."""
import graphlib
import re
from pathlib import Path

SCRIPTS = Path(__file__).parents[2] / "scripts"

# Each may require only itself and those before it. "" is the public modules.
FOLDERS = ["common", "", "sandbox", "diagnostics", "physics", "rigging", "morphs", "hits",
           "compiler"]

REQUIRES = {
    ".".join(path.relative_to(SCRIPTS).with_suffix("").parts):
        set(re.findall(r'\brequire[ (]"(animd[\w.]*\w)"', path.read_text()))
    for path in SCRIPTS.rglob("*.lua")
}


def rank(module):
    return FOLDERS.index("".join(module.split(".")[1:-1]))


def test_a_folder_requires_only_earlier_folders():
    assert [(module, other) for module, others in REQUIRES.items() for other in others
            if rank(other) > rank(module)] == []


def test_no_modules_require_each_other_in_a_ring():
    assert set(graphlib.TopologicalSorter(REQUIRES).static_order()) == set(REQUIRES)
