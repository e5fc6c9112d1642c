"""The clients have the names that clients/README.md sets side by side."""
import inspect
import re
from functools import reduce

import animd
from manual import ROOT

TABLE = (ROOT / "clients/README.md").read_text().split("| To | C |")[1].split("\n\n")[0]
ROWS = [[cell.split("`")[1::2] for cell in line.split("|")[2:5]] for line in TABLE.splitlines()[2:]]
C, PYTHON, JAVASCRIPT = ([name for cell in column for name in cell] for column in zip(*ROWS))


def test_c():
    declared = re.findall(r"\b(animd_\w+)\(", (ROOT / "clients/c/animd.h").read_text())
    assert len(C) > 15 and set(C) <= set(declared)


def test_python():
    for name in PYTHON:
        assert name.split(".")[0] in animd.__all__ and reduce(getattr, name.split("."), animd)


def test_javascript():
    source = "".join(path.read_text() for path in (ROOT / "clients/js/src").glob("**/*.ts"))
    for owner, _, member in (name.partition(".") for name in JAVASCRIPT):
        found = re.search(rf"(?ms)^export (async )?(class|function) {owner}\b.*?^}}", source)
        assert found, owner
        assert member in ("", "on") or re.search(rf"^  (async |get )?{member}[(<]", found[0], re.M)


def test_the_asyncio_client_takes_what_the_blocking_one_does():
    def signatures(kind):
        return {name: inspect.signature(each) for name, each in vars(kind).items()
                if callable(each) and not name.startswith("_") and name != "fileno"}
    assert signatures(animd.Client) == signatures(animd.AsyncClient)
