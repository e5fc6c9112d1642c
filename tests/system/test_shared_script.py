"""Which of a script's files clients are given."""
import base64

import pytest

SCRIPT = """
local anim = require "animd"
local loot, moves = require "loot", require "parts.moves"
anim.character "hero" { model = "mannequin.glb", params = moves.params }
anim.world { %s on_start = function(world) world:spawn("hero", { vars = loot }) end }
"""


@pytest.fixture
def start(serve, examples, tmp_path):
    (tmp_path / "loot.lua").write_text("return { odds = 'SECRET' }")
    (tmp_path / "parts/moves").mkdir(parents=True)
    (tmp_path / "parts/moves/init.lua").write_text("return { params = { speed = 0 } }")

    def start_with(setting):
        (tmp_path / "game.lua").write_text(SCRIPT % setting)
        daemon = serve(tmp_path / "game.lua", "--assets", examples)
        game, player = daemon.connect(), daemon.connect()
        player.call("hello", token=game.call("view.set", view="ann")["token"])
        return game, player
    return start_with


def download(client):
    files = {}
    for file in client.call("prediction.script")["files"]:
        contents, size = b"", 1
        while len(contents) < size:
            piece = client.call("prediction.file", hash=file["hash"], offset=len(contents))
            contents, size = contents + base64.b64decode(piece["data"]), piece["size"]
        files[file["name"]] = contents
    return files


@pytest.mark.parametrize("setting", ["", "share = false,"])
def test_an_unmarked_script_is_given_to_nobody(start, setting):
    for client in start(setting):
        assert "share = true" in client.refusal("prediction.script").message
        assert "share = true" in client.refusal("prediction.file", hash="0" * 16).message


@pytest.mark.parametrize("setting, modules", [
    ("share = true,", []), ("share = { 'parts.moves' },", ["parts/moves.lua"])])
def test_only_marked_lua_is_given_with_the_models(start, examples, setting, modules):
    _, player = start(setting)
    files = download(player)
    assert list(files) == ["game.lua", *modules, "mannequin.glb"]
    assert files["game.lua"].decode().strip() == (SCRIPT % setting).strip()
    assert files["mannequin.glb"] == (examples / "mannequin.glb").read_bytes()
    assert not any(b"SECRET" in contents for contents in files.values())


def test_the_running_version_is_given_until_a_reload_succeeds(start, tmp_path):
    game, player = start("share = { 'loot' },")
    listing, files = player.call("prediction.script"), download(player)
    (tmp_path / "game.lua").write_text(SCRIPT % "share = { 'lot' },")
    message = game.refusal("world.reload").message
    assert "game.lua:5" in message and "did you mean 'loot'" in message
    assert download(player) == files
    (tmp_path / "game.lua").write_text(SCRIPT % "share = true,")
    game.call("world.reload")
    assert player.call("prediction.check", actors=[])["script"] != listing["script"]
    assert "no file" in player.refusal("prediction.file", hash=listing["files"][1]["hash"]).message
    first = player.call("prediction.script")["files"][0]["hash"]
    for offset in -1, 10 ** 6:
        assert "outside" in player.refusal("prediction.file", hash=first, offset=offset).message
