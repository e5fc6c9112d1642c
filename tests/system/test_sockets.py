"""Sockets, actors attached to them, and IK that reaches for them."""
import numpy as np
import pytest

from gltf_builder import turn
from gltf_reference import degrees_between, multiply
from ik_rigs import MM, line_rig, pose_of, poses_after, rotate

LINE = [[0, 1, 0], [0, 2, 0], [0, 3, 0]]

WORLD = """
local anim = require "animd"
local function playing(clip)
  return anim.layer "base" { anim.state "s" { play = anim.clip(clip) } }
end
anim.character "mount" {
  model = "mannequin.glb", playing "run",
  on_tick = function(actor)
    if not actor:parent() then actor.position = actor.position + { 0, 0, 0.05 } end
  end,
  anim.socket "saddle" { joint = "chest", offset = { 0, 0.3, -0.2 }, rotation = anim.turn(20) },
  anim.socket "reins" { joint = "chest", offset = { 0.2, 1.5, 0.1 } },
  anim.socket "plume" { joint = "ponytail5" },
  anim.chain "tail" { root = "ponytail1" },
}
anim.character "rider" {
  model = "mannequin.glb", playing "idle",
  anim.ik "hold" { solver = "two_bone", part = "left_arm",
                   target = { socket = "reins", parent = true } },
}
anim.character "fighter" {
  model = "mannequin.glb", playing "walk",
  anim.ik "wield" { solver = "two_bone", part = "right_arm", space = "model",
    rotation = anim.turn(0),
    target = function(actor) return { 0.1 * math.sin(9 * actor.world.time), 1.2, 0.3 } end },
  anim.ik "steady" { solver = "two_bone", part = "left_arm", rotation = true,
                     target = { socket = "grip", actor = "sword" } },
  anim.ik "glance" { solver = "look_at", root = "spine", tip = "head", target = { 5, 2, 5 } },
}
anim.character "sword" { model = "mannequin.glb", scale = 0.1,
                         anim.socket "grip" { offset = { 0.1, 0, 0 } } }
anim.character "greeter" {
  model = "mannequin.glb", playing "walk",
  anim.ik "touch" { solver = "fabrik", part = "right_arm",
    target = { joint = "leftShoulder", offset = { 0, 0.1, 0 },
               actor = function(actor) return actor.vars.friend end } },
}
"""


class Yard:
    def __init__(self, daemon):
        self.daemon, self.client = daemon, daemon.connect()
        self.call, self.step = self.client.call, self.client.step

    def spawn(self, *names, character=None, **more):
        for name in names:
            self.call("actor.spawn", character=character or name, name=name, **more)

    def attach(self, actor, to, socket=None, **more):
        self.call("actor.attach", actor=actor, to=to, socket=socket, **more)

    def get(self, actor):
        return self.call("actor.get", actor=actor)

    def pose(self, actor):
        return pose_of(self.client, actor)

    def check_seated(self, actor, parent, socket):
        pose, state = self.pose(parent), self.get(actor)
        assert state["position"] == pytest.approx(pose.at(socket), abs=1e-5)
        assert degrees_between(state["rotation"], pose.turn(socket)) < 0.001

    def check_reins(self):
        reins = self.pose("mount").at("reins")
        assert self.pose("rider").at("leftHand") == pytest.approx(reins, abs=MM)

    def reload(self, text):
        self.daemon.script.write_text(text)
        self.call("world.reload")


@pytest.fixture
def yard(serve, examples):
    return Yard(serve(WORLD, "--assets", examples))


def test_a_socket_is_metres_along_its_joints_axes_in_world_space(puppet):
    rig, facing = line_rig(np.array(LINE) / 100, 1, {"scale": [100] * 3}), turn([1, 1, 0], 40)
    a = puppet(rig, """scale = 2, anim.socket "j2" { joint = "j2" },
      anim.socket "s" { joint = "j1", offset = { 0.1, 0.2, 0.3 }, rotation = anim.turn(30) },
      anim.socket "end" { joint = "s", offset = { 0, 0, 1 } },
      anim.socket "aura" { offset = { 0, 3, 0 } }""", position=[1, 2, 3], rotation=facing)
    pose = pose_of(a.client, joints=["j1", "s", "end", "aura"])
    for socket, joint, offset in ("s", "j1", [0.1, 0.2, 0.3]), ("end", "s", [0, 0, 1]):
        wanted = pose.at(joint) + rotate(pose.turn(joint), offset)
        assert pose.at(socket) == pytest.approx(wanted, abs=1e-5)
    turned = multiply(pose.turn("j1"), np.array(turn([0, 1, 0], 30)))
    assert degrees_between(pose.turn("s"), turned) < 0.001
    assert pose.at("aura") == pytest.approx([1, 2, 3] + rotate(facing, [0, 3, 0]), abs=1e-5)


def test_a_socket_may_be_live_and_is_named_wherever_a_joint_is(puppet):
    a = puppet(line_rig(LINE), """params = { out = anim.vec3(1, 0, 0) },
      on_tick = function(actor) actor.vars.x = actor:joint("s").position.x end,
      anim.socket "s" { joint = "j1", offset = "out" },
      anim.hitbox "h" { joint = "s", radius = 0.5 }""")
    pose, _ = poses_after(a.client, [{"params": {"out": [4, 0, 0]}}] * 2)
    assert pose.at("s").tolist() == [4, 2, 0]
    assert a.call("actor.get")["vars"] == {"x": 4}
    hit, = a.client.call("world.raycast", origin=[4, 2, -3], direction=[0, 0, 1],
                         distance=9)["hits"]
    assert hit["distance"] == pytest.approx(2.5)
    a.client.call("subscribe", format="json", joints=["s"])
    assert a.client.wait_for("frame")["actors"]["a"]["joints"]["s"]["position"] == [4, 0, 0]


@pytest.mark.parametrize("order", [["mount", "rider", "sword"], ["sword", "rider", "mount"]])
def test_attached_actors_and_their_ik_have_no_lag_in_either_order(yard, order):
    yard.spawn(*order)
    yard.attach("sword", "rider", "leftHand")
    yard.attach("rider", "mount", "saddle")
    yard.check_seated("rider", "mount", "saddle")
    for _ in range(12):
        yard.step()
        yard.check_seated("rider", "mount", "saddle")
        yard.check_seated("sword", "rider", "leftHand")
        reins = yard.pose("mount").at("reins")
        assert yard.pose("rider").at("leftHand") == pytest.approx(reins, abs=MM)
        assert yard.get("rider")["ik"]["hold"]["target"] == pytest.approx(reins, abs=1e-5)


def test_a_socket_that_physics_swings_has_no_lag_and_its_physics_is_unchanged(yard):
    yard.spawn("sword", "mount")
    yard.spawn("twin", character="mount")
    yard.attach("sword", "mount", "plume")
    for _ in range(12):
        yard.step()
        yard.check_seated("sword", "mount", "plume")
    assert yard.pose("mount").joints == yard.pose("twin").joints


@pytest.mark.parametrize("order", [["fighter", "sword"], ["sword", "fighter"]])
def test_a_second_hand_holds_the_sword_that_the_first_does(yard, order):
    yard.spawn(*order)
    yard.attach("sword", "fighter", "rightHand")
    for _ in range(12):
        yard.step()
        yard.check_seated("sword", "fighter", "rightHand")
        fighter, sword = yard.pose("fighter"), yard.pose("sword")
        assert fighter.at("leftHand") == pytest.approx(sword.at("grip"), abs=MM)
        assert degrees_between(fighter.turn("leftHand"), sword.turn("grip")) < 0.01


def test_actors_may_reach_for_each_other_and_for_one_that_has_gone(yard):
    yard.spawn("a", character="greeter", vars={"friend": "b"})
    yard.spawn("b", character="greeter", vars={"friend": "a"}, position=[-0.1, 0, 0.4],
               rotation=turn([0, 1, 0], 180))
    yard.step(7)
    for one, other in ("ab", "ba"):
        pose = yard.pose(other)
        wanted = pose.at("leftShoulder") + rotate(pose.turn("leftShoulder"), [0, 0.1, 0])
        assert yard.pose(one).at("rightHand") == pytest.approx(wanted, abs=MM)
    yard.call("actor.despawn", actor="b")
    assert yard.step() == []
    assert yard.get("a")["ik"] == {"touch": {"weight": 0}}


def test_a_long_line_of_reaching_actors_is_served(yard):
    yard.client.batch(*[("actor.spawn", {"character": "greeter", "name": f"g{i}",
                                         "vars": {"friend": f"g{(i + 1) % 300}"}})
                        for i in range(300)])
    assert yard.step(2) == []
    assert {yard.get(f"g{i}")["ik"]["touch"]["weight"] for i in (0, 63, 64, 299)} == {1}


def test_a_target_that_the_other_actor_lacks_is_reported(yard):
    yard.spawn("rider", "sword")
    yard.attach("rider", "sword")
    assert "actor 'sword' has no joint 'reins'" in yard.step()[0]["data"]["message"]


def test_cycles_and_other_bad_requests_are_refused_and_change_nothing(yard):
    yard.spawn("mount", "rider", "sword")
    yard.attach("rider", "mount", "saddle")
    yard.attach("sword", "rider")
    before = yard.call("world.get")["hash"]
    for method, params, complaint in [
            ("actor.attach", {"actor": "mount", "to": "sword"}, "cycle"),
            ("actor.attach", {"actor": "mount", "to": "mount"}, "itself"),
            ("actor.attach", {"actor": "sword", "to": "mount", "socket": "sadle"}, "mean 'saddle'"),
            ("actor.attach", {"actor": "sword", "to": "mount", "rotation": [0] * 4}, "rotation"),
            ("actor.attach", {"actor": "sword", "to": "mount", "offset": [1e12] * 3}, "offset"),
            ("actor.attach", {"actor": "sword", "to": "mount", "offset": [0] * 3, "stay": True},
             "stay"),
            ("actor.set", {"actor": "rider", "position": [0, 0, 0]}, "detach it first")]:
        assert complaint in yard.client.refusal(method, **params).message
    assert yard.call("world.get")["hash"] == before


def test_attachments_are_64_deep_at_most_however_they_are_joined(yard):
    yard.spawn(*map(str, range(66)), character="sword")
    for i in (*range(1, 30), *range(31, 66)):
        yard.attach(str(i), str(i - 1), "grip")
    assert "64 deep" in yard.client.refusal("actor.attach", actor="30", to="29").message
    yard.attach("30", "28", "grip")
    yard.step()
    assert yard.get("65")["position"] == pytest.approx([6.4, 0, 0], abs=1e-4)


def test_an_offset_is_given_or_taken_from_where_the_actor_is(yard):
    yard.spawn("mount")
    yard.spawn("sword", position=[1, 2, 3])
    yard.attach("sword", "mount", "saddle", stay=True)
    assert yard.get("sword")["position"] == pytest.approx([1, 2, 3], abs=1e-5)
    offset = yard.get("sword")["attached"]["offset"]
    for given in None, [0, 0, 2]:
        if given:
            yard.attach("sword", "mount", "saddle", offset=given)
        yard.step(5)
        pose = yard.pose("mount")
        assert yard.get("sword")["position"] == pytest.approx(
            pose.at("saddle") + rotate(pose.turn("saddle"), given or offset), abs=1e-5)


def test_a_teleport_carries_attached_actors_and_their_physics(yard):
    for name in "ab":
        yard.spawn(name, name + "2", character="mount")
        yard.attach(name + "2", name, "saddle")
    yard.step(20)
    place = np.add(yard.get("a")["position"], [2, 0, 0]).tolist()
    yard.call("actor.set", actor="a", position=place, teleport=True)
    yard.check_seated("a2", "a", "saddle")
    yard.step(3)
    apart = yard.pose("a2").at("plume") - yard.pose("b2").at("plume")
    assert apart == pytest.approx([2, 0, 0], abs=MM)


def test_detaching_and_despawning_leave_actors_where_they_are(yard):
    yard.spawn("mount")
    yard.spawn("a", "b", "c", "d", character="sword")
    for name in "abcd":
        yard.attach(name, "mount", "saddle")
    yard.step()
    left_at = yard.get("b")["position"]
    yard.call("actor.detach", actor="b")
    yard.call("actor.despawn", actor="c")
    yard.call("actor.set", actor="mount", position=[9, 0, 0])
    for name in "ad":
        yard.check_seated(name, "mount", "saddle")
    dropped_at = yard.get("a")["position"]
    yard.call("actor.despawn", actor="mount")
    yard.step()
    assert [yard.get(name)["position"] for name in "ba"] == [left_at, dropped_at]
    assert "attached" not in yard.get("a")


def test_lua_attaches_at_the_start_and_to_actors_that_it_has_just_spawned(serve, examples):
    yard = Yard(serve(WORLD + """anim.world {
      on_start = function(world)
        local rider = world:spawn("rider", { name = "rider" })
        rider:attach(world:spawn("mount", { name = "mount" }), { socket = "saddle" })
      end,
      on_tick = function(world)
        if world.tick == 1 then
          local sword = world:spawn("sword", { name = "sword" })
          sword:attach(world:spawn("mount", { name = "late" }), { socket = "saddle" })
          world.vars.parent = sword:parent().name
          world:actor("rider"):detach()
        end
      end }""", "--assets", examples))
    yard.check_reins()
    at_first = yard.pose("rider").joints
    yard.step()
    assert pose_of(yard.client, "rider", time=0).joints == at_first
    yard.check_seated("sword", "late", "saddle")
    assert "attached" not in yard.get("rider")


def test_a_reload_keeps_attachments_by_the_sockets_name(yard):
    yard.spawn("rider", "sword", "mount")
    yard.attach("rider", "mount", "saddle")
    yard.attach("sword", "mount", "plume")
    yard.step(3)
    yard.reload(WORLD.replace('"plume" { joint = "ponytail5" }', '"spur" { joint = "hips" }')
                .replace("0, 0.3, -0.2", "0, 0.35, -0.2"))
    yard.check_seated("rider", "mount", "saddle")
    yard.check_reins()
    assert "no longer has the socket 'plume'" in yard.step()[0]["data"]["message"]
    assert "attached" not in yard.get("sword")
