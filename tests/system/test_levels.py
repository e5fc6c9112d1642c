"""Loading levels, and the queries that meet them."""
import json
import urllib.request

import numpy as np
import pytest

from gltf_builder import Builder, run, turn
from level_tools import (DOWN, add_mesh, ask, box, cast_ray, distances, floor, level, quad,
                         save_level, terrain, world_of)
from rigs import near

POST = """anim.character "post" {
  anim.hitbox "head" { offset = { 0, 1, 0 }, radius = 0.5, tags = "flesh" } }"""
WALL = quad([-5, 0, 3], [10, 0, 0], [0, 3, 0])


@pytest.fixture
def on_level(serve, tmp_path):
    def start(triangles, *levels, top="", flags=(), **options):
        save_level(tmp_path / "level.glb", triangles)
        return serve(world_of(*levels or [level()], top=top), *flags, **options).connect()
    return start


def ray(client, origin, direction=DOWN, **more):
    return client.call("world.raycast", origin=origin, direction=direction, **more)["hits"]


def height(client, x, z, **more):
    hits = ray(client, [x, 50, z], **more)
    return hits[0]["position"][1] if hits else None


def names(hits):
    return [hit.get("level") or hit["actor"] for hit in hits]


def directions(random, count):
    ways = random.normal(size=(count, 3))
    return ways / np.linalg.norm(ways, axis=1, keepdims=True)


def soup(random, count):
    sizes = np.exp(random.uniform(-2.5, 1, (count, 1, 1)))
    corners = random.uniform(-5, 5, (count, 1, 3)) + sizes * random.normal(size=(count, 3, 3))
    return corners.astype("f4").astype(float)


def test_a_hit_has_the_level_in_place_of_an_actor_and_a_hitbox(on_level):
    client = on_level(floor(2), level(settings='tags = "stone"'))
    assert ray(client, [1, 6, 0], [3, -4, 0]) == [
        {"level": "ground", "distance": 5, "position": [4, 2, 0], "normal": [0, 1, 0],
         "tags": ["stone"]}]
    assert ray(client, [0, 0, 0], [0, 1, 0])[0]["normal"] == [0, -1, 0]
    assert ray(client, [1, 6, 0], [3, -4, 0], distance=4.99) == []
    assert ray(client, [0, 1e8, 0])[0]["position"] == [0, 2, 0]


def test_rays_sweeps_and_overlaps_agree_with_brute_force(on_level):
    random = np.random.default_rng(1)
    own = soup(random, 300)
    client = on_level(own, level(settings="""scale = { -2, 1, 0.5 }, position = { 3, 1, 0 },
                                             rotation = anim.turn(90)"""))
    x, y, z = (own * [-2, 1, 0.5]).transpose(2, 0, 1)
    triangles = np.stack([z + 3, y + 1, -x], -1)
    origins, ways = random.uniform(-6, 6, (200, 3)), directions(random, 200)
    casts = [{"origin": origin, "direction": way} for origin, way in zip(origins, ways)]
    found = [hits[0]["distance"] if hits else np.inf
             for hits in ask(client, "world.raycast", casts)]
    assert found == near([cast_ray(triangles, *each) for each in zip(origins, ways)], 1e-5)
    assert 30 < np.isfinite(found).sum() < 170

    sweeps = ask(client, "world.sweep",
                 [{**cast, "radius": 0.3, "distance": 6} for cast in casts[:40]])
    for origin, way, hits in zip(origins, ways, sweeps):
        reached = hits[0]["distance"] if hits else 6
        gaps = distances(triangles, origin + np.linspace(0, reached, 40)[:, None] * way)
        assert gaps.min() > 0.3 - 1e-4 if reached else gaps[0] <= 0.3
        if hits and reached:
            assert origin + reached * way == near(
                np.add(hits[0]["position"], np.multiply(hits[0]["normal"], 0.3)))
            assert distances(triangles, hits[0]["position"]) < 1e-5

    overlaps = ask(client, "world.overlap", [{"position": each, "radius": 0.8} for each in origins])
    assert [hits[0]["distance"] if hits else 1 for hits in overlaps] == near(
        [gap if gap <= 0.8 else 1 for gap in distances(triangles, origins)], 1e-5)


@pytest.mark.parametrize("shape, reach", [
    ({"size": [1, 1, 1]}, 0.5), ({"size": [1, 1, 1], "rotation": turn([0, 0, 1], 45)}, 0.5 ** 0.5)])
def test_a_box_overlaps_as_far_as_its_corners_reach(on_level, shape, reach):
    hits = ask(on_level(floor()), "world.overlap",
               [{"position": [0, reach + more, 0], **shape} for more in (-0.001, 0.001, -0.4)])
    assert [len(each) for each in hits] == [1, 0, 1]
    assert (hits[0][0]["position"], hits[0][0]["normal"]) == ([0, 0, 0], [0, 1, 0])


def test_a_capsule_overlaps_an_edge_between_its_ends(on_level):
    hits = ask(on_level(WALL), "world.overlap",
               [{"position": [0, y, 0], "to": [0, y, 6], "radius": 0.1} for y in (3.099, 3.101)])
    assert [len(each) for each in hits] == [1, 0]


def test_no_ray_passes_between_triangles_that_share_corners_and_edges(on_level):
    triangles = terrain(20, 30).astype("f4").astype(float)
    random = np.random.default_rng(2)
    chosen = triangles[random.choice(np.flatnonzero(np.abs(triangles).max((1, 2)) < 14), 600)]
    along = random.choice([0, 0.5, 0.3, 1], (600, 1))
    targets = chosen[:, 0] * along + chosen[:, 2] * (1 - along)
    ways = DOWN + 0.3 * directions(random, 600)
    hits = ask(on_level(triangles), "world.raycast",
               [{"origin": target - 9 * way, "direction": way}
                for target, way in zip(targets, ways)])
    assert np.array([each[0]["position"] for each in hits]) == near(targets, 1e-5)


def tiles(gap, solid):
    """Four, with a cross between them at the origin."""
    spans = [(-2, -gap / 2), (gap / 2, 2)]
    return [triangle for x in spans for z in spans for triangle in (
        box([x[0], -1, z[0]], [x[1], 0, z[1]]) if solid else
        quad([x[0], 0, z[0]], [x[1] - x[0], 0, 0], [0, 0, z[1] - z[0]]))]


@pytest.mark.parametrize("solid", [False, True])
@pytest.mark.parametrize("method, more", [("raycast", {}), ("sweep", {"radius": 1e-6})])
def test_gaps_of_five_millimetres_are_closed_as_if_flat(on_level, solid, method, more):
    random = np.random.default_rng(3)
    targets = random.uniform(-0.003, 0.003, (300, 3)) * [1, 0, 1]
    targets[:100, 0] *= 300
    ways = DOWN + random.choice([0, 0.1, 4], (300, 1)) * directions(random, 300) * [1, 0, 1]
    hits = ask(on_level(tiles(0.00499, solid)), "world." + method,
               [{"origin": target - way, "direction": way, **more}
                for target, way in zip(targets, ways)])
    assert np.array([each[0]["position"] for each in hits]) == near(targets, 1e-4)
    if method == "raycast":
        assert {tuple(each[0]["normal"]) for each in hits} == {(0, 1, 0)}


def test_outlines_and_wider_gaps_stay_where_they_are(on_level):
    client = on_level(tiles(0.01, True))
    assert [height(client, x, 1) for x in (0, 0.0049, 0.0051, 1.9999, 2.0001)] == [
        None, None, 0, 0, None]


def test_a_gap_between_two_levels_is_closed(on_level):
    client = on_level(floor(0, 1), level("a"), level("b", "position = { 2.003, 0, 0 }"))
    assert height(client, 1.001, 0) == 0


def test_a_sphere_slides_over_seams_slivers_and_doubled_faces(on_level):
    flat = terrain(8, 8, lambda x, z: 0 * x + 1.4)
    slivers = [[[-4, 1.4, 0], [4, 1.4, 0], [0, 1.4, 1e-5]], [[1, 1.4, 1]] * 3,
               [[-4, 1.4, 2], [4, 1.4, 2], [0, np.nextafter(np.float32(1.4), np.float32(2)), 2]]]
    client = on_level([*flat, *flat[:, ::-1], *slivers])
    ways = directions(np.random.default_rng(4), 50) * [1, 0, 1]
    slides = [{"origin": [0.3, 1.65, 0.1], "direction": way, "radius": 0.25} for way in ways]
    assert not any(ask(client, "world.sweep", slides))
    falls = [{"origin": np.array([0, 3, 2]) - 1.35 * way, "direction": way + DOWN, "radius": 0.25}
             for way in ways]
    for hits in ask(client, "world.sweep", falls):
        assert (hits[0]["normal"], hits[0]["position"]) == (near([0, 1, 0]), near([0, 1.4, 2]))


def test_levels_and_hitboxes_come_nearest_first_and_can_be_left_out(on_level):
    client = on_level(WALL, level("near"), level("far", "position = { 0, 0, 4 }"), top=POST)
    client.call("actor.spawn", character="post", name="foe", position=[0, 0, 5])

    def shot(**more):
        return names(ray(client, [0, 1, 0], [0, 0, 1], **more))
    assert shot() == shot(tags=["flesh"]) == shot(time=0) == ["near", "foe", "far"]
    assert (shot(limit=1), shot(limit=2)) == (["near"], ["near", "foe"])
    assert (shot(levels=["far"]), shot(levels=[])) == (["foe", "far"], ["foe"])
    assert shot(hitboxes=False) == ["near", "far"]
    client.call("view.set", view="v", actors=["foe"])
    assert shot(view="v") == ["near", "foe", "far"]
    assert "did you mean 'near'" in client.refusal(
        "world.raycast", origin=[0, 0, 0], direction=DOWN, levels=["naer"]).message


def test_a_script_queries_levels(on_level):
    client = on_level(WALL, level("near", 'tags = "wood"'), level("far", "position = { 0, 0, 4 }"),
                      """on_tick = function(world)
      local ray = { origin = { 0, 1, 0 }, direction = { 0, 0, 1 } }
      local all = world:raycast(ray)
      ray.levels, ray.hitboxes, ray.radius = "far", false, 0.5
      local far = world:sweep(ray)
      world.vars.seen = { #all, all[1].level, all[1].tags[1], all[1].actor == nil, all[1].normal.z,
        far[1].distance, #world:overlap { position = { 0, 1, 3 }, radius = 1, levels = {} } }
    end""")
    assert client.step() == []
    assert client.call("world.get")["vars"]["seen"] == [2, "near", "wood", True, -1, near(6.5), 0]


def test_a_riding_level_is_where_its_actor_is_or_was(on_level):
    client = on_level(floor(0, 1), level("lift", 'actor = "car", position = { 2, 0, 0 }'),
                      top='anim.character "car" {}')
    assert height(client, 2, 0) is None
    client.step()
    client.call("actor.spawn", character="car", name="car")
    for y in (1, 2):
        client.call("actor.set", actor="car", position=[0, y, 0])
        client.step()
    client.call("actor.set", actor="car", position=[0, 7, 0], rotation=turn([0, 1, 0], 90))
    assert (height(client, 2, 0), height(client, 0, -2)) == (None, near(7))
    assert height(client, 0, -2, ignore=["car"]) is None
    client.call("actor.despawn", actor="car")
    client.step()
    assert height(client, 0, -2) is None
    assert [height(client, 2, 0, time=ticks / 60) for ticks in (0, 2, 2.25)] == [
        None, 1, near(1.25)]


def test_nodes_are_chosen_with_their_children_and_keep_their_shear(serve, tmp_path):
    gltf = Builder()
    slope = add_mesh(gltf, floor(0, 1), "slope", rotation=turn([0, 0, 1], 45))
    leaf = add_mesh(gltf, floor(5, 1), "leaf1")
    gltf.node("hill", children=[slope, leaf], scale=[2, 1, 1])
    add_mesh(gltf, floor(-3), "base")
    gltf.save(tmp_path / "level.glb")
    client = serve(world_of(level("all"), level("hill", 'nodes = "hill", exclude = "leaf*"'),
                            level("rest", 'exclude = { "hill" }'))).connect()
    assert [(hit["level"], hit["position"][1]) for hit in ray(client, [1, 9, 0])] == [
        ("all", 5), ("hill", near(0.5)), ("rest", -3)]
    assert [(each.get("nodes"), each["exclude"], each["triangles"])
            for each in client.call("world.levels")["levels"]] == [
                (None, [], 6), ([2], [1], 2), (None, [2], 2)]


def test_a_skinned_model_stands_in_its_rest_pose(serve, examples):
    client = serve(world_of(level(model="mannequin.glb", settings="scale = 2")),
                   "--assets", examples).connect()
    assert 3.4 < height(client, 0, 0) < 3.8


@pytest.mark.parametrize("settings, message", [
    ('model = "none.glb"', "none.glb"),
    ('model = "course.glb", nodes = "stars"', "no node 'stars'; did you mean 'stairs'?"),
    ('model = "course.glb", exclude = "course"', "has no triangles in the chosen nodes"),
    ('model = "course.glb", scale = { 1, 0, 1 }', "scale must be a number or { x, y, z }"),
    ('model = "course.glb", scale = 1e6', "more than 1000 km"),
    ("", "needs `model`"),
])
def test_check_explains_a_mistake(animd, examples, tmp_path, settings, message):
    (tmp_path / "w.lua").write_text(world_of(f'anim.level "ground" {{ {settings} }}'))
    result = run(animd, "check", tmp_path / "w.lua", "--assets", examples)
    assert result.returncode == 1
    assert "w.lua:3: level 'ground': " in result.stderr and message in result.stderr


def test_editing_the_model_reloads_and_the_past_keeps_the_old_one(on_level, tmp_path):
    client = on_level(floor(1), flags=["--watch"])
    client.call("subscribe", actors=[])
    client.step(2)
    save_level(tmp_path / "new.glb", floor(2)).replace(tmp_path / "level.glb")
    client.wait_for("world.reloaded")
    client.step()
    assert (height(client, 0, 0), height(client, 0, 0, time=1 / 60)) == (2, 1)


def test_a_recording_replays_without_the_model(on_level, animd, tmp_path):
    client = on_level(floor(1), level(), """on_tick = function(world)
      world.vars.y = world:raycast { origin = { 0, 5, 0 }, direction = { 0, -1, 0 } }[1].position.y
    end""", flags=["--record", tmp_path / "run.rec"])
    client.step(5)
    assert client.daemon.stop() == 0
    (tmp_path / "level.glb").unlink()
    assert run(animd, "replay", tmp_path / "run.rec").returncode == 0


def test_a_saved_world_resumes_with_its_levels(on_level, serve, tmp_path):
    flags = ["--state", tmp_path / "state"]
    client = on_level(floor(1), level(settings='actor = "car"'), top='anim.character "car" {}',
                      flags=flags)
    client.call("actor.spawn", character="car", name="car", position=[0, 2, 0])
    client.step(2)
    assert client.daemon.stop() == 0
    assert height(serve(client.daemon.script, *flags).connect(), 0, 0, time=1 / 60) == 3


def test_a_player_learns_the_levels_and_gets_their_model(on_level, tmp_path):
    (tmp_path / "token").write_text(secret := "s" * 32)
    client = on_level(floor(1, 2), level("a b"), level("c", 'actor = "car", scale = 2'),
                      flags=["--token-file", tmp_path / "token"],
                      listen=["tcp://127.0.0.1:0", "http://127.0.0.1:0"])
    client.call("hello", token=secret)
    player = client.daemon.connect()
    player.call("hello", token=client.call("view.set", view="v")["token"])
    first, second = player.call("world.levels")["levels"]
    assert second == {"name": "c", "model": "level.glb", "model_url": first["model_url"],
                      "position": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [2, 2, 2],
                      "actor": "car", "exclude": [], "tags": [], "triangles": 2,
                      "min": [-4, 2, -4], "max": [4, 2, 4]}
    with urllib.request.urlopen(client.daemon.addresses[1].rstrip("/") + first["model_url"]) as got:
        assert got.read() == (tmp_path / "level.glb").read_bytes()
    assert str(tmp_path) not in json.dumps(first)


def test_the_pieces_of_a_real_level_have_their_documented_heights(serve, assets):
    client = serve(world_of(level()), "--assets", assets / "level").connect()
    places = {(11, -11): 0, (-4.6, -6): 0.175, (-9, -6): 1.4, (0, -6): 0.5, (6, -6): 1.4,
              (-6, 4): 2.8, (3, 4): 1, (8, 4): 1, (8, 9): 2.8}
    assert [height(client, *place) for place in places] == near(list(places.values()), 1e-3)
    assert (names(ray(client, [-6, 1, 0], [0, 0, 1])), ray(client, [-2, 1, 0], [0, 0, 1])) == (
        ["ground"], [])
