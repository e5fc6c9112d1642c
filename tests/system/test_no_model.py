"""A character without a model."""
import json
import struct
import urllib.request

import pytest

from rigs import Stage, near
from stream_tools import Frames

SCRIPT = """local anim = require "animd"
anim.character "marker" {}
anim.character "lift" {
  params = { up = false },
  anim.layer "base" {
    anim.state "rest" { anim.to "rise" { when = { up = true }, curve = "inertial" } },
    anim.state "rise" { on_stay = function(actor, _, dt) actor:move { 0, dt, 0 } end },
  },
  anim.socket "seat" { offset = { 1, 0, 0 } },
  anim.hitbox "floor" { size = { 2, 0.2, 2 } },
}
anim.world { on_start = function(world)
  world:spawn("lift", { name = "lift", params = { up = true } })
  world:spawn("marker", { name = "hero" }):attach("lift", { socket = "seat" })
end }
"""


def test_it_has_states_sockets_and_hitboxes(serve):
    stage = Stage(serve(SCRIPT))
    stage.step(60)
    assert stage.get()["position"] == near([1, 1, 0])
    [hit] = stage.call("world.raycast", origin=[0, 5, 0], direction=[0, -1, 0], time=0.5)["hits"]
    assert (hit["actor"], hit["distance"]) == ("lift", near(4.4))


@pytest.mark.parametrize("character, actor", [("marker", "hero"), ("lift", "lift")])
def test_the_methods_that_read_a_model_find_an_empty_one(serve, character, actor):
    stage = Stage(serve(SCRIPT))
    stage.step(2)
    assert stage.call("character.describe", character=character)["model"] == ""
    assert stage.call("character.skins", character=character)["skins"] == []
    assert stage.call("character.meshes", character=character)["meshes"] == {}
    assert not stage.call("actor.vertices", actor=actor)["meshes"]
    assert list(stage.pose(actor=actor)["joints"]) == ["seat"] * (actor == "lift")
    for method in "actor.palette", "actor.explain":
        stage.call(method, actor=actor)
    assert len(stage.call("world.history")["actors"]) == 2
    assert "has no model" in str(stage.client.refusal("character.bake", character=character))


@pytest.mark.parametrize("options", [{"format": "json"}, {"format": "raw"}, {"format": "packed"},
                                     {"clips": True}])
def test_a_stream_has_its_place(serve, options):
    stage = Stage(serve(SCRIPT))
    frames = Frames(stage.client, **options)
    stage.step(30)
    assert frames.last()["actors"]["hero"]["position"] == near([1, 0.5, 0], 1e-3)


def test_a_renderer_is_served_an_empty_scene(serve):
    daemon = serve(SCRIPT, listen=("tcp://127.0.0.1:0", "http://127.0.0.1:0"))
    path = daemon.connect().call("character.describe", character="lift")["model_url"]
    with urllib.request.urlopen(daemon.addresses[1].rstrip("/") + path) as response:
        glb = response.read()
    assert json.loads(glb[20:20 + struct.unpack_from("<I", glb, 12)[0]])["scenes"] == [{}]


def test_it_is_saved_and_reloaded(serve, tmp_path):
    first = Stage(serve(SCRIPT, "--state", tmp_path / "state"))
    first.step(5)
    first.reload(SCRIPT)
    first.step(5)
    wanted = first.call("world.get")["hash"]
    assert first.daemon.stop() == 0
    second = Stage(serve(first.daemon.script, "--state", tmp_path / "state"))
    assert second.call("world.get")["hash"] == wanted
