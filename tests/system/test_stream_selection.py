"""Which actors a subscription is sent, in what detail, and which of their events."""
import math
import random

import pytest

from stream_tools import BRISK, Frames, assert_close
from stream_tools import client_fixture, daemon_fixture  # noqa: F401
from wire_reference import f32

FORMATS = ["json", "raw", "packed"]
LEG = {"joints": ["leftLowerLeg"], "morphs": False}
PLACE_ONLY = {"joints": ["root"], "morphs": False}


def place(client, **along_x):
    client.batch(*[("actor.set", {"actor": name, "position": [x, 0, 0]})
                   for name, x in along_x.items()])


def names(frames):
    return sorted(frames.last()["actors"])


def changes(client):
    return [(each["entered"], each["left"]) for each in client.take("subscription.changed")]


def noisy(client, **along_x):
    place(client, **along_x)
    for name in along_x:
        client.call("actor.set", actor=name, vars={"noise": 1})


def heard(client, name="noise"):
    return [(event["tick"], event["actor"]) for event in client.take("event")
            if event["name"] == name]


@pytest.mark.parametrize("format", FORMATS)
def test_a_sphere_follows_its_actor_and_keeps_others_until_a_tenth_further_out(client, format):
    frames = Frames(client, format=format, near={"actor": "ann", "radius": 10}, **PLACE_ONLY)
    seen = []
    for ann, bob in (0, 10.9), (100, 110.9), (100, 111.1), (100, 110.1), (200, 190), (200, 189.5):
        place(client, ann=ann, bob=bob)
        client.step()
        seen.append("bob" in names(frames))
    assert seen == [True, True, False, False, True, True]
    assert changes(client) == [([], ["bob"]), (["bob"], [])]


def test_a_sphere_that_stays_has_no_margin_unless_it_is_given_one(client):
    sphere = {"position": [0, 0, 0], "radius": 5}
    sharp, soft = Frames(client, near=sphere), Frames(client, near={**sphere, "margin": 2})
    for bob, kept in (5.01, ["ann", "bob"]), (7.01, ["ann"]):
        place(client, bob=bob)
        client.step()
        assert (names(sharp), names(soft)) == (["ann"], kept)


def test_a_sphere_holds_nobody_while_its_actor_is_absent(client):
    frames = Frames(client, near={"actor": "cat", "radius": 1})
    assert names(frames) == []
    client.call("actor.spawn", character="statue", name="cat", position=[5, 0, 0])
    client.step()
    assert names(frames) == ["bob", "cat"]
    client.call("actor.despawn", actor="cat")
    client.step()
    assert names(frames) == []
    assert changes(client) == [(["bob"], []), ([], ["bob"])]


def test_a_spawn_that_a_rollback_repeats_is_not_told_as_entering(client):
    frames = Frames(client, near={"actor": "ann", "radius": 9}, rate=10)
    client.step(2)
    client.call("actor.spawn", character="statue", name="cat")
    client.step(2)
    client.call("actor.set", actor="ann", params={"speed": 1}, tick=1)
    client.step(2)
    assert names(frames) == ["ann", "bob", "cat"] and changes(client) == []


@pytest.mark.parametrize("seed, spread", [(1, 0.3), (2, 40), (3, 1e8)])
def test_spheres_of_any_size_hold_the_actors_that_a_full_search_finds(client, seed, spread):
    dice = random.Random(seed)

    def point():
        return [f32(dice.uniform(-1, 1) * spread * dice.choice([0.1, 1])) for _ in range(3)]

    points = {f"s{i}": point() for i in range(300)}
    client.batch(*[("actor.spawn", {"character": "statue", "name": name, "position": at})
                   for name, at in points.items()])
    points |= {"ann": [0, 0, 0], "bob": [5, 0, 0]}
    frames = Frames(client, format="raw", near={"position": [0, 0, 0], "radius": 0}, **PLACE_ONLY)
    for radius in 0, 1e15, *(spread * 2 ** dice.uniform(-6, 1) for _ in range(25)):
        centre = dice.choice([point(), dice.choice(list(points.values()))])
        client.call("subscription.update", subscription=frames.id,
                    near={"position": centre, "radius": radius})
        client.step()
        assert names(frames) == sorted(name for name, at in points.items()
                                       if math.dist(at, centre) <= radius)


@pytest.mark.parametrize("format", FORMATS)
def test_an_update_adds_and_removes_actors_for_one_of_two_equal_subscriptions(client, format):
    frames, other = (Frames(client, format=format, actors=["ann"], **LEG) for _ in range(2))
    client.step()
    for update, expected in (({"add": ["bob"]}, ["ann", "bob"]), ({"remove": ["ann"]}, ["bob"]),
                             ({"actors": ["ann"]}, ["ann"])):
        client.call("subscription.update", subscription=frames.id, **update)
        client.step()
        assert (names(frames), names(other)) == (expected, ["ann"])
    assert changes(client) == [(["bob"], []), ([], ["ann"]), (["ann"], ["bob"])]
    assert not any(header.key for header in frames.headers[1:])
    assert names(Frames(client, format=format, actors=["ann"], **LEG)) == ["ann"]


def test_added_and_removed_actors_override_the_sphere_and_filter_events(client):
    noisy(client, ann=0, bob=50)
    frames = Frames(client, near={"position": [0, 0, 0], "radius": 1})
    client.call("subscription.update", subscription=frames.id, add=["bob"], remove=["ann"])
    client.step()
    assert (names(frames), heard(client)) == (["bob"], [(1, "bob")])
    client.call("subscription.update", subscription=frames.id, add=["ann"])
    client.step()
    assert (names(frames), heard(client)) == (["ann", "bob"], [(2, "ann"), (2, "bob")])


@pytest.mark.parametrize("frames", [True, False])
def test_visible_events_are_those_of_the_actors_in_the_latest_frame(client, frames):
    noisy(client, ann=0, bob=50)
    client.call("subscribe", near={"actor": "ann", "radius": 9}, rate=20, visible_events=True,
                frames=frames)
    place(client, bob=1)
    client.step(4)
    place(client, bob=50)
    client.step(3)
    events = heard(client)
    assert [tick for tick, actor in events if actor == "ann"] == [1, 2, 3, 4, 5, 6, 7]
    assert [tick for tick, actor in events if actor == "bob"] == [3, 4, 5]


def test_only_a_visible_event_that_was_sent_is_retracted_even_after_its_actor_left(client):
    noisy(client, bob=50)
    client.call("subscribe", near={"actor": "ann", "radius": 9}, visible_events=True)
    for x in 50, 1, 1, 50:
        place(client, bob=x)
        client.step()
    assert heard(client) == [(2, "bob"), (3, "bob")]
    client.call("actor.set", actor="bob", vars={"noise": 0}, tick=0)
    client.call("world.get")
    assert heard(client, "event.retracted") == [(2, "bob"), (3, "bob")]


def test_an_event_is_retracted_after_its_actor_was_removed(client):
    noisy(client, bob=5)
    subscription = client.call("subscribe")["subscription"]
    client.step()
    client.call("subscription.update", subscription=subscription, remove=["bob"])
    client.step()
    assert heard(client) == [(1, "bob")]
    client.call("actor.set", actor="bob", vars={"noise": 0}, tick=0)
    client.call("world.get")
    assert heard(client, "event.retracted") == [(1, "bob")]


@pytest.mark.parametrize("format", ["raw", "packed"])
def test_a_tier_lowers_the_rate_and_an_actor_changes_tier_on_the_new_ones_tick(client, format):
    client.step()
    frames = Frames(client, format=format, near={"actor": "ann", "radius": 99}, rate=30,
                    tiers=[{"distance": 10, "rate": 11}], **LEG)
    for x, ticks in (10.9, 5), (11.1, 12), (10.1, 7), (10, 3):
        place(client, bob=x)
        client.step(ticks)
    taken = frames.take()
    assert all(frame["actors"]["ann"]["tick"] == frame["tick"] for frame in taken)
    assert sorted({(frame["actors"]["bob"]["tick"], frame["actors"]["bob"]["interval"])
                   for frame in taken}) == [(1, 2), (2, 2), (4, 2), (6, 2), (8, 2), (10, 2),
                                            (12, 6), (18, 6), (24, 6), (26, 2), (28, 2)]


def test_a_held_actors_teleport_comes_with_its_next_record(client):
    frames = Frames(client, near={"actor": "ann", "radius": 99}, **LEG,
                    tiers=[{"distance": 1, "rate": 20}])
    client.call("actor.set", actor="bob", position=[50, 0, 0], teleport=True)
    client.step(3)
    assert [(round(bob["position"][0]), bob["teleports"]) for frame in frames.take()
            for bob in [frame["actors"]["bob"]]] == [(5, 0), (5, 0), (5, 0), (50, 1)]


def test_a_coarser_tier_takes_fewer_bytes(client):
    sphere = {"actor": "ann", "radius": 99}
    fine, coarse = (Frames(client, near=sphere, actors=["bob"], precision=1e-4, tiers=tiers)
                    for tiers in ([], [{"distance": 1, "precision": 0.01}]))
    client.step(100)
    sizes = [sum(map(len, each.take_messages()[20:])) for each in (fine, coarse)]
    assert sizes[1] < 0.8 * sizes[0]


def test_a_second_viewer_of_a_paused_world_goes_on_with_deltas_of_the_same_bytes(client):
    first = Frames(client, near={"actor": "bob", "radius": 1}, rate=20)
    client.step(30)
    second = Frames(client, near={"position": [5, 0, 0], "radius": 2}, rate=20)
    client.step(30)
    assert ([each[16:] for each in second.take_messages()[1:]]
            == [each[16:] for each in first.take_messages()[-10:]])


@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 3))])
def test_viewers_that_share_records_each_stay_within_their_precision(client, seed):
    """They subscribe at any tick, while actors wander through their spheres, spawn and despawn."""
    dice, viewers, actors = random.Random(seed), [], ["ann", "bob"]
    tiers = [{"distance": 3, "rate": 10, "precision": 0.01}, {"distance": 6, "rate": 5}]
    for tick in range(1, 120):
        if tick % 9 == 0:
            actors.append(f"w{tick}")
            client.call("actor.spawn", character="walker", name=actors[-1], params={"speed": 2})
        if tick % 25 == 0:
            client.call("actor.despawn", actor=actors.pop(dice.randrange(2, len(actors))))
        place(client, **{dice.choice(actors): dice.uniform(-9, 9)})
        if tick % 13 == 1:
            more = dice.choice([{}, {"tiers": tiers}, {"rate": 10, "precision": 0.01}])
            viewers.append(Frames(client, near={"actor": dice.choice(actors[:2]), "radius": 8},
                                  events=False, **{"rate": 30, **LEG, **more}))
            viewers[-1].precision, viewers[-1].shown = more.get("precision", 0.001), None
            check_frame(client, viewers[-1], viewers[-1].last(), None, actors)
        client.step()
        told = {each["subscription"]: each for each in client.take("subscription.changed")}
        for viewer in viewers:
            for frame in viewer.take():
                check_frame(client, viewer, frame, told.get(viewer.id), actors)


def check_frame(client, viewer, frame, told, alive):
    for name, actor in frame["actors"].items():
        if actor.get("tick", frame["tick"]) == frame["tick"]:
            assert_close(client, viewer, frame, name,
                         0.01 if actor.get("interval", 0) > 2 else viewer.precision)
        else:
            assert frame["tick"] < actor["tick"] + actor["interval"]
    now, told = set(frame["actors"]), told or {"entered": [], "left": []}
    if viewer.shown is not None:
        assert set(told["entered"]) == (now - viewer.shown) & viewer.alive
        assert set(told["left"]) == (viewer.shown - now) & set(alive)
    viewer.shown, viewer.alive = now, set(alive)


def test_watchers_who_share_frames_and_have_skipped_one_all_learn_of_a_spawn(serve, examples):
    daemon = serve(BRISK, "--assets", examples,
                   env={"ANIMD_TOKEN": "c" * 16, "ANIMD_WATCH_TOKEN": "w" * 16})
    game, watcher, load = daemon.connect(), daemon.connect(), daemon.connect()
    for each, letter in (game, "c"), (watcher, "w"), (load, "w"):
        each.call("hello", token=letter * 16)
    game.batch(*[("actor.spawn", {"character": "still"})] * 60)
    pair = [Frames(watcher, format="raw", joints=["hips"]) for _ in range(2)]
    for rank in range(1, 30):
        load.call("subscribe", precision=rank / 1000)
    for tick in range(1, 13):
        game.call("actor.spawn", character="still")
        game.step()
        for frames in pair:
            while not (taken := frames.take()) or taken[-1]["tick"] < tick:
                watcher.call("hello")
            assert len(taken[-1]["actors"]) == 60 + tick


SPHERE = {"near": {"actor": "ann", "radius": 1}}


@pytest.mark.parametrize("params, complaint", [
    ({"near": {"actor": "ann", "position": [0, 0, 0], "radius": 1}}, "'near' must be"),
    ({"near": {"actor": 1, "radius": 1}}, "'near' must be"),
    ({"near": {"actor": "", "radius": 1}}, "the actor of 'near'"),
    ({"near": {"actor": "ann", "radius": 1, "margin": -1}}, "margin"),
    ({"tiers": [{"distance": 1, "rate": 1}]}, "'tiers' need 'near'"),
    ({**SPHERE, "tiers": [{"distance": 1}]}, "entry 1 of 'tiers'"),
    ({**SPHERE, "tiers": [{"distance": 1, "rate": 1, "joints": []}]}, "nothing else"),
    ({**SPHERE, "tiers": [{"distance": 1, "rate": 0}]}, "'rate'"),
    ({**SPHERE, "tiers": [{"distance": 1, "precision": 2}]}, "'precision'"),
    ({**SPHERE, "tiers": [{"distance": 1, "rate": 1}] * 2}, "entry 2 of 'tiers': 'distance'"),
    ({**SPHERE, "tiers": [{"distance": n, "rate": n} for n in (1, 2)]}, "faster or finer"),
    ({**SPHERE, "tiers": [{"distance": n, "rate": 1} for n in range(5)]}, "at most 4"),
    ({**SPHERE, "tiers": [{"distance": 1, "rate": 1}], "format": "json"}, "'recipe' and 'raw'"),
    ({**SPHERE, "tiers": [{"distance": 1, "rate": 1}], "mixed_rates": False}, "'mixed_rates'"),
])
def test_a_bad_choice_of_actors_is_refused(client, params, complaint):
    error = client.refusal("subscribe", **params)
    assert error.code == -32602 and complaint in error.message


@pytest.mark.parametrize("params, complaint", [
    ({"add": ["bob"], "remove": ["ann", "bob"]}, "'bob' is in both"),
    ({"remove": ["ann"], "add": [""]}, "each name in 'add'"),
    ({"remove": ["ann"], "tiers": [{"distance": 1, "rate": 1}]}, "'mixed_rates'"),
    ({"remove": ["ann", *map(str, range(65536))]}, "at most 65536"),
], ids=range(4))
def test_a_bad_update_changes_nothing(client, params, complaint):
    frames = Frames(client, **SPHERE)
    assert complaint in client.refusal("subscription.update", subscription=frames.id,
                                       **params).message
    client.step()
    assert names(frames) == ["ann"]
