"""What a real daemon says, against the schemas in protocol/openrpc.json."""
import json
import re
import shutil
from itertools import filterfalse
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

ROOT = Path(__file__).resolve().parents[2]
DOCUMENT = json.loads((ROOT / "protocol/openrpc.json").read_text())
ALL_METHODS = {method["name"]: method for method in DOCUMENT["methods"]}
METHODS = {name: method for name, method in ALL_METHODS.items() if "x-fleet-only" not in method}
NOTIFICATIONS = {each["name"]: each["params"] for each in DOCUMENT["x-notifications"]}

# Something of every kind that a result can hold.
SCRIPT = """
local anim = require "animd"
local state, to, reach = anim.state, anim.to, anim.clip "reach"
anim.character "figure" {
  model = "figure.glb", root_motion = "report", vars = { list = { 1, 2 } },
  params = { speed = anim.float { default = 0, min = 0, max = 9, smooth = 0.1 }, armed = false,
             count = anim.int(1), aim = anim.vec3(0, 0, 1), wave = anim.trigger { buffer = 0.02 },
             unheard = anim.trigger {} },
  anim.socket "palm" { joint = "arm" },
  anim.ik "point" { solver = "ccd", root = "arm", tip = "palm", target = "aim" },
  anim.layer "base" {
    to "still" { on = "wave" },
    state "outer" { tags = "busy",
      state "inner" {
        play = anim.blend1d { by = "speed", { 0, reach },
                              { 1, anim.blend { { 1, anim.clip(1) } } } },
        to "inner" { when = { speed = anim.above(5), armed = true }, window = { 0.8, 0.9 } },
        to "still" { at_end = true, when = function() return false end },
      },
    },
    state "still" { to "outer" { on = "unheard", when = { armed = true } } },
  },
  anim.layer "arm" { mask = { "arm" }, mode = "additive", state "reach" { play = reach } },
  anim.morph "puff" { mesh = "face", from = "puffed.glb", weight = "speed" },
  anim.visemes { by = "count", "smile" },
  anim.collider "ball" { joint = "root", radius = 0.1 },
  anim.collider "live" { radius = "speed", offset = { 0, "speed", 0 } },
  anim.collider "crate" { space = "world", offset = "aim", size = { 1, 1, 1 },
                          rotation = anim.turn(9), inside = false, friction = 1 },
  anim.collider "limb" { joint = "root", to = "arm", to_offset = { 0, 1, 0 }, radius = 0.1 },
  anim.collider "floor" { normal = { 0, 1, 0 } },
  anim.hitbox "core" { joint = "root", radius = 1, tags = "flesh", except_states = "still" },
  anim.hitbox "shell" { size = { 1, 1, 1 }, enabled = "armed" },
  anim.mesh "face" { visible = "armed" },
  anim.sequence "greet" { anim.wait(9) },
  anim.chain "tail" { root = "root", tip = 0.1, colliders = { "ball" } },
  anim.cloth "flag" { grid = { columns = 2, rows = 2 } },
}
anim.world { share = true }
"""
HERO, NEAR = {"actor": "hero"}, {"position": [0, 0, 0], "radius": 9}
TOUR = [
    ("hello", {"token": "any"}),
    ("world.create", {"world": "other", "script": "small.lua", "paused": True}),
    ("world.list", {}),
    ("subscribe", {"world": "other", "frames": False}),
    ("world.resume", {"world": "other"}),
    ("world.pause", {"world": "other"}),
    ("world.destroy", {"world": "other"}),
    ("character.describe", {"character": "figure"}),
    ("actor.spawn", {"character": "figure", "name": "hero", "position": [1, 0, 0]}),
    ("actor.spawn", {"character": "figure", "name": "twin", "params": {"aim": [1, 0, 0]}}),
    ("subscribe", {"format": "json", "states": True, "near": NEAR}),
    ("subscription.update", {"subscription": 2, "near": NEAR}),
    ("actor.follow", {**HERO, "leader": "twin"}),
    ("actor.attach", {**HERO, "to": "twin", "socket": "arm"}),
    ("actor.pair", {**HERO, "partner": "twin", "state": "inner", "partner_state": "inner"}),
    ("actor.start", {**HERO, "sequence": "greet"}),
    ("world.step", {}),
    ("actor.get", HERO),
    ("actor.stop", {**HERO, "sequence": "greet"}),
    ("prediction.check", {"actors": ["hero"], "expected": ["00000000"]}),
    ("actor.detach", HERO),
    ("actor.export", HERO),
    ("actor.import", {**HERO, "state": "@state"}),
    ("prediction.script", {}),
    ("prediction.file", {"hash": "@hash", "offset": 1}),
    ("actor.explain", HERO),
    ("actor.set", {**HERO, "params": {"wave": True, "unheard": True}, "teleport": True}),
    ("actor.send", {**HERO, "name": "poke", "data": {"hard": True}}),
    ("world.step", {"ticks": 3, "states": True, "report": True}),
    ("actor.go", {**HERO, "state": "outer/inner", "curve": "inertial"}),
    ("world.step", {"actors": ["nobody"]}),
    ("actor.explain", HERO),
    ("actor.get", HERO),
    ("actor.pose", {**HERO, "space": "model"}),
    ("view.set", {"view": "own", "actors": ["hero"], "near": NEAR, "hidden": ["twin"],
                  "tiers": [{"distance": 5, "rate": 10}]}),
    ("world.raycast", {"origin": [1, 0, -5], "direction": [0, 0, 1], "time": 0.04, "rate": 30}),
    ("world.sweep", {"origin": [1, 0, -5], "direction": [0, 0, 1], "radius": 1, "tags": ["flesh"]}),
    ("world.overlap", {"position": [0, 0, 0], "radius": 2, "ignore": ["twin"]}),
    ("world.history", {"time": 0.01}),
    ("character.compiled", {"character": "figure", "offset": 8}),
    ("world.levels", {}),
    ("character.skins", {"character": "figure"}),
    ("character.bake", {"character": "figure", "error": 0.01}),
    ("character.meshes", {"character": "figure", "meshes": ["face"]}),
    ("character.sculpt", {"character": "figure", "morph": "puff"}),
    ("actor.palette", {**HERO, "space": "model"}),
    ("actor.vertices", {**HERO, "normals": True}),
    ("actor.impulse", {**HERO, "velocity": [1, 0, 0], "position": [0, 0, 0], "radius": 2}),
    ("actor.points", {**HERO, "part": "flag"}),
    ("actor.reset_physics", {**HERO, "part": "tail"}),
    ("world.set", {"wind": [1, 0, 0], "gusts": 0.5}),
    ("world.get", {}),
    ("world.stats", {}),
    ("world.snapshot", {}),
    ("world.what_if", {"inputs": [{"method": "actor.send", "params": {**HERO, "name": "poke"}}]}),
    ("world.restore", {"snapshot": 1}),
    ("world.release", {"snapshot": 1}),
    ("world.save", {}),
    ("world.reload", {}),
    ("view.remove", {"view": "own"}),
    ("actor.despawn", HERO),
    ("acknowledge", {"subscription": 2, "sequence": 0, "waited": 0.5}),
    ("unsubscribe", {"subscription": 2}),
]


def fill(params, result):
    """A text that starts with @ stands for that member of the last result."""
    last = result.get("files", [result])[0]
    return {key: last[key] if value == "@" + key else value for key, value in params.items()}


def resolve(value):
    if "$ref" not in value:
        return value
    _, _, kind, name = value["$ref"].split("/")
    return DOCUMENT["components"][kind][name]


def validator(schema):
    return Draft7Validator({"allOf": [schema], "components": DOCUMENT["components"]})


def validate(value, schema):
    validator(schema).validate(value)


def validate_notifications(client):
    for notification in client.notifications:
        validate(notification["params"], NOTIFICATIONS[notification["method"]])
    return {notification["method"] for notification in client.notifications}


@pytest.fixture
def daemon(serve, small_world):
    shutil.copy(small_world.with_name("figure.glb"), small_world.with_name("puffed.glb"))
    return serve(SCRIPT, "--state", small_world.with_name("state"))


def test_every_schema_is_one():
    schemas = [*DOCUMENT["components"]["schemas"].values(), *NOTIFICATIONS.values()]
    for method in METHODS.values():
        schemas += [resolve(each)["schema"] for each in (*method["params"], method["result"])]
    for schema in schemas:
        Draft7Validator.check_schema(schema)


def test_results_and_notifications_fit_their_schemas(daemon):
    assert {name for name, _ in TOUR} == set(METHODS)
    client = daemon.connect()
    result = {}
    for name, params in TOUR:
        params = fill(params, result)
        described = {each["name"]: each for each in map(resolve, METHODS[name]["params"])}
        for key, value in params.items():
            validate(value, described[key]["schema"])
        result = client.call(name, **params)
        validate(result, METHODS[name]["result"]["schema"])
    assert validate_notifications(client) == {
        "frame", "event", "link.lag", "world.reloaded", "world.restored", "world.destroyed"}


@pytest.mark.parametrize("name", ["demo", "rider", "terrain"])
def test_the_examples_characters_fit_the_schemas(serve, examples, name):
    client = serve(examples / f"{name}.lua").connect()
    client.step(3)
    world = client.call("world.get")
    calls = [*(("character.describe", {"character": each}) for each in world["characters"]),
             *((method, {"actor": each}) for each in world["actors"][:4]
               for method in ("actor.get", "actor.explain"))]
    for method, params in calls:
        validate(client.call(method, **params), METHODS[method]["result"]["schema"])


def test_a_value_outside_its_schema_is_refused_and_changes_nothing(daemon):
    values = [True, -1, 0, 0.5, 1e300, "", "x" * 256, [], [0, 0], ["a", 0, 0], {"a": "b"}]
    client, result = daemon.connect(), {}
    for name, params in TOUR:
        params = fill(params, result)
        before = client.batch(("world.list", {}), ("world.get", {}))
        for param in map(resolve, METHODS[name]["params"]):
            for value in filterfalse(validator(param["schema"]).is_valid, values):
                error = client.refusal(name, **{**params, param["name"]: value})
                assert error.code == -32602, (name, param["name"], value)
        assert client.batch(("world.list", {}), ("world.get", {})) == before, name
        result = client.call(name, **params)


def test_errors_are_those_that_the_method_lists(daemon):
    client = daemon.connect()
    client.call("subscribe", frames=False)
    client.call("world.resume")
    daemon.script.write_text("broken")
    mistakes = [(name, {"nonsense": 1}) for name in METHODS] + [
        ("world.step", {}), ("world.reload", {}),
        ("world.create", {"world": "a", "script": "none"})]
    for name, params in mistakes:
        listed = [resolve(error)["code"] for error in METHODS[name]["errors"]]
        assert client.refusal(name, **params).code in listed, name
    assert validate_notifications(client) == {"world.reload_failed"}


def test_the_manual_lists_every_notification_with_its_params():
    table = (ROOT / "docs/streaming.md").read_text().split("| Notification |")[1].split("\n\n")[0]
    listed = {name: set(re.findall(r"`(\w+)`", params))
              for names, params in re.findall(r"^\| (`.*?) \| (.*?) \|", table, re.MULTILINE)
              for name in names.split("`")[1::2]}
    assert listed == {name: set(schema["properties"]) for name, schema in NOTIFICATIONS.items()}


def test_the_document_is_of_this_version(daemon):
    assert daemon.connect().call("hello")["version"] == DOCUMENT["info"]["version"]


def test_what_only_a_fleet_says_fits_its_schemas(fleet):
    first, nats = fleet.join(), fleet.connect()
    fleet.create(nats, "a")
    validate(nats.call("world.locate", world="a"), ALL_METHODS["world.locate"]["result"]["schema"])
    events = nats.subscribe("animd.events.a")
    fleet.join()
    assert first.stop() == 0
    moved = json.loads(nats.take(events).body)
    assert moved["method"] == "world.moved"
    validate(moved["params"], NOTIFICATIONS["world.moved"])
