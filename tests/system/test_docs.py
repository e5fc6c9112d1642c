"""Every Lua example in the README and the manual is a whole script that runs cleanly."""
import re
from pathlib import Path

import pytest

from gltf_builder import run
from rigs import Stage

ROOT = Path(__file__).resolve().parents[2]


def lua_examples():
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]):
        text = page.read_text()
        for block in re.finditer(r"^( *)```lua\n(.*?)^\1```", text, re.MULTILINE | re.DOTALL):
            line = text.count("\n", 0, block.start()) + 1
            yield pytest.param(block[2], id=f"{page.name}:{line}")


def test_the_examples_are_found():
    pages = {example.id.split(":")[0] for example in lua_examples()}
    assert {"tutorial.md", "lua.md", "graph.md"} <= pages


@pytest.mark.parametrize("text", lua_examples())
def test_an_example_loads_and_runs(animd, serve, examples, tmp_path, text):
    path = tmp_path / "example.lua"
    path.write_text(text)
    result = run(animd, "check", path, "--assets", examples)
    assert (result.returncode, result.stderr) == (0, "")

    stage = Stage(serve(path, "--assets", examples))
    characters = stage.call("world.get")["characters"]
    for character in characters:
        stage.call("actor.spawn", character=character, name=f"test {character}")
    stage.step(60)
    for character in characters:
        for param in stage.call("character.describe", character=character)["params"]:
            if param["type"] == "trigger":
                stage.set(f"test {character}", **{param["name"]: True})
                stage.step(90)
    stage.step(240)
    assert "warning" not in stage.daemon.log
