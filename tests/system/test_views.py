"""Views, and what can and cannot be learnt through their tokens."""
import asyncio
import json
import math
import os
import signal
import subprocess
from random import Random

import pytest
import websockets

import animd as library
from harness import TIMEOUT, RpcError
from hit_tools import build_figure
from stream_tools import BRISK, Frames
from test_client_c import prefix, probe  # noqa: F401
from test_openrpc import METHODS, TOUR
from test_web import fetch
from wire_reference import read_header

CONTROL, WATCH = "control-0123456789abcdef", "watch-0123456789abcdef"
LISTEN = ("tcp://127.0.0.1:0", "http://127.0.0.1:0")
NOT_ALLOWED = -32002
SCRIPT = """
local anim = require "animd"
anim.character "figure" {
  model = "rig.glb", params = { quiet = false, fail = false }, vars = { secret = "classified" },
  on_tick = function(actor)
    if actor.params.fail then error("about " .. actor.name) end
  end,
  on_event = function(actor, event)
    if actor.params.quiet then return end
    if event.name == "say" then actor:emit("said", event.data) end
  end,
  anim.layer "base" {
    anim.state "idle" { play = anim.clip "bob" },
    anim.state "cut" { play = anim.clip "whirl" { events = { { "hit", from = 0, to = 0.09 } } } },
  },
  anim.hitbox "head" { joint = "arm", radius = 0.2 },
  anim.weapon "sword" { joint = "arm", to = "hand", radius = 0.1, during = "hit" },
}
anim.world {
  tick_rate = 60,
  on_start = function(world)
    for index, name in ipairs { "ann", "bob", "spy" } do
      world:spawn("figure", { name = name, position = { 5 * (index - 1), 0, 0 } })
    end
  end,
}
"""


@pytest.fixture
def start(serve, tmp_path):
    build_figure().save(tmp_path / "rig.glb")
    (tmp_path / "views.lua").write_text(SCRIPT)

    def start(*flags, listen=LISTEN, **env):
        daemon = serve(tmp_path / "views.lua", *flags, listen=listen, env=env)
        daemon.game = daemon.connect()
        daemon.game.call("hello", token=CONTROL)
        return daemon
    return start


@pytest.fixture
def daemon(start):
    return start(ANIMD_TOKEN=CONTROL, ANIMD_WATCH_TOKEN=WATCH)


@pytest.fixture
def game(daemon):
    return daemon.game


def join(daemon, token):
    player = daemon.connect()
    assert player.call("hello", token=token)["role"] == "player"
    return player


def player_of(daemon, view="mine", **settings):
    return join(daemon, daemon.game.call("view.set", view=view, **settings)["token"])


def seen(frames):
    frames.client.call("hello")
    return set(frames.last()["actors"])


def heard(player):
    player.call("hello")
    return [(each["actor"], each["name"], each["data"]) for each in player.take("event")
            if each["name"] != "say"]


def is_refused(daemon, token):
    client = daemon.connect()
    return client.refusal("hello", token=token).code == NOT_ALLOWED and client.receive() is None


@pytest.mark.parametrize("format", ["packed", "raw", "json"])
def test_a_view_holds_its_actors_and_those_near_less_the_hidden(daemon, game, format):
    player = player_of(daemon)
    frames = Frames(player, format=format)
    assert seen(frames) == set()
    around_bob, before = {"actor": "bob", "radius": 6}, set()
    for settings, names in [({"actors": ["ann", "nobody"]}, {"ann"}),
                            ({"near": around_bob}, {"ann", "bob", "spy"}),
                            ({"near": around_bob, "hidden": ["spy"]}, {"ann", "bob"}),
                            ({"actors": ["spy"], "near": {"position": [0, 0, 0], "radius": 1}},
                             {"ann", "spy"}),
                            ({"actors": ["ann", "spy"], "hidden": ["spy"]}, {"ann"})]:
        game.call("view.set", view="mine", **settings)
        game.step()
        assert seen(frames) == names
        (change,) = player.take("subscription.changed")
        assert (set(change["entered"]), set(change["left"])) == (names - before, before - names)
        before = names


def test_a_player_may_call_only_what_gives_subscriptions_and_characters(daemon, game):
    player, before = player_of(daemon, actors=["ann"]), game.call("world.get")
    allowed = {"hello", "acknowledge", "subscribe", "unsubscribe", "subscription.update",
               "world.levels",
               *(name for name in METHODS if name.startswith("character."))}
    assert {name for name, _ in TOUR} == set(METHODS)
    for name, params in TOUR:
        params = {key: value for key, value in params.items() if key not in ("world", "token")}
        answers = []
        for actor in "ann", "spy", "spz":
            player.send(json.dumps(player.request(name, **params)).replace("hero", actor).encode()
                        + b"\n")
            answers.append(player.reply().get("error", {}))
        if name not in allowed:
            assert answers[0]["code"] == NOT_ALLOWED and answers[0] == answers[1] == answers[2]
        assert (answers[0].get("code") != NOT_ALLOWED) == (name in allowed), name
    player.send_binary(library.Bulk().encode(7))
    assert player.reply()["error"]["code"] == NOT_ALLOWED
    assert game.call("world.get") == before


def test_a_player_learns_nothing_of_other_worlds_or_of_the_machine(daemon, game):
    game.call("world.create", world="match", script="views.lua", paused=True)
    token = game.call("view.set", world="match", view="mine", actors=["bob"])["token"]
    player = join(daemon, token)
    assert [player.call("hello")[key] for key in ("world", "view")] == ["match", "mine"]
    assert Frames(player).last()["world"] == "match"
    assert len({player.refusal("subscribe", world=name).message for name in ("main", "mian")}) == 1
    description = player.call("character.describe", character="figure")
    assert str(daemon.script.parent) not in json.dumps(description)
    url, bearer = description["model_url"], {"Authorization": f"Bearer {token}"}
    bare = url[url.index("/models/"):]
    assert fetch(daemon, url).status == fetch(daemon, bare, **bearer).status == 200
    for world in "main", "mian":
        assert fetch(daemon, url.replace("match", world)).status == 404
        assert fetch(daemon, bare.replace("match", world), **bearer).status == 404
    assert fetch(daemon, "/metrics", **bearer).status == 403
    assert fetch(daemon, url.replace(bare, "/metrics")).status == 404
    assert is_refused(daemon, url.split("/")[2])
    game.call("view.remove", world="match", view="mine")
    assert fetch(daemon, url).status == fetch(daemon, bare, **bearer).status == 401


@pytest.mark.parametrize("env", [{}, {"ANIMD_TOKEN": CONTROL}], ids=["open", "guarded"])
def test_a_connection_that_is_a_players_stays_so(start, env):
    daemon = start(**env)
    token, other = (daemon.game.call("view.set", view=name)["token"] for name in "ab")
    for attempt in CONTROL, other, "anything":
        player = join(daemon, token)
        assert player.call("hello", token=token)["view"] == "a"
        assert player.refusal("hello", token=attempt).code == NOT_ALLOWED
        assert player.receive() is None
    assert is_refused(daemon, token[:-1] + "x")

    async def over_websocket(bearer):
        async with websockets.connect(daemon.addresses[1].replace("http", "ws"),
                                      extra_headers={"Authorization": f"Bearer {bearer}"}) as link:
            if bearer == token:
                await link.send('{"jsonrpc": "2.0", "id": 1, "method": "world.get"}')
            return json.loads(await link.recv())["error"]["message"]
    assert "not for players" in asyncio.run(over_websocket(token))
    assert "wrong" in asyncio.run(over_websocket(token[:-1] + "x"))
    daemon.game.call("subscribe")
    assert "before the first" in daemon.game.refusal("hello", token=token).message


def test_a_subscription_cannot_reach_or_follow_what_the_view_lacks(daemon, game):
    player = player_of(daemon, actors=["ann", "bob"])
    for name in "spy", "nobody":
        listed = Frames(player, actors=["ann", name])
        following = Frames(player, near={"actor": name, "radius": 6})
        player.call("subscription.update", subscription=following.id, add=[name])
        game.step()
        assert (seen(listed), seen(following)) == ({"ann"}, set())
    assert not player.take("subscription.changed")


def test_events_that_name_what_is_outside_the_view_are_withheld(daemon, game):
    player = player_of(daemon, actors=["ann", "bob"])
    player.call("subscribe", frames=False)

    def raised(actor, name, data):
        game.call("actor.send", actor=actor, name=name, data=data)
        game.step(2)
        return heard(player)
    assert raised("ann", "say", {"to": "bob"}) == [("ann", "said", {"to": "bob"})]
    assert not raised("spy", "say", "hello")
    for data in "spy", {"spy": 1}, {"deep": [1, ["spy"]]}:
        assert not raised("ann", "say", data)
    game.batch(("actor.despawn", {"actor": "spy"}), ("actor.despawn", {"actor": "bob"}))
    assert not raised("ann", "say", "spy")
    assert raised("ann", "say", "bob") == [("ann", "said", "bob")]
    game.call("actor.set", actor="ann", params={"fail": True})
    daemon.script.write_text("error 'spy'")
    game.refusal("world.reload")
    assert game.step() and not heard(player) and not player.notifications


@pytest.mark.parametrize("target, is_heard", [("bob", True), ("spy", False)])
def test_a_hit_is_heard_of_only_if_its_target_is_seen(daemon, game, target, is_heard):
    game.call("actor.spawn", character="figure", name="sword", position=[99, 0, 0])
    player = player_of(daemon, actors=["ann", "bob"])
    player.call("subscribe", frames=False)
    game.call("actor.set", actor=target, position=[0.8, 0, 0], teleport=True)
    game.step()
    game.call("actor.go", actor="ann", state="cut", fade=0)
    assert any(event["name"] == "weapon.hit" for event in game.step(8))
    assert any(name == "weapon.hit" for _, name, _ in heard(player)) == is_heard


def test_only_events_that_were_sent_are_retracted(daemon, game):
    player = player_of(daemon, actors=["ann", "bob"])
    player.call("subscribe", frames=False)
    game.step(2)
    game.batch(*(("actor.send", {"actor": "ann", "name": "say", "data": about})
                 for about in ("bob", "spy")))
    game.step(3)
    assert len(heard(player)) == 1
    game.call("view.set", view="mine", actors=["ann", "spy"])
    game.call("actor.set", actor="ann", params={"quiet": True}, tick=1)
    retracted = [each["data"] for each in game.step() if each["name"] == "event.retracted"]
    assert len(retracted) == 2
    assert heard(player) == [("ann", "event.retracted", retracted[0])]


@pytest.mark.parametrize("is_despawn_late", [False, True])
def test_late_events_of_and_about_an_actor_that_has_despawned_in_view(daemon, game,
                                                                      is_despawn_late):
    near = {"actor": "ann", "radius": 7}
    player = player_of(daemon, near=near)
    player.call("subscribe", frames=False)
    game.step(4)
    game.call("actor.set", actor="spy", position=[1, 0, 0])
    game.step(4)
    despawns = [("actor.despawn", {"actor": name, "tick": 8}) for name in ("bob", "spy")]
    if not is_despawn_late:
        game.batch(*despawns)
    game.step(4)
    says = [("actor.send", {"actor": actor, "name": "say", "data": about, "tick": 1})
            for actor, about in [("ann", "bob"), ("bob", "ouch"), ("spy", "from afar")]]
    game.batch(*says, *despawns * is_despawn_late)
    game.step()
    assert heard(player) == [("ann", "said", "bob"), ("bob", "said", "ouch")]


def test_an_event_is_not_retracted_for_having_the_id_of_one_sent_before_a_restore(daemon, game):
    player = player_of(daemon, actors=["spy"])
    player.call("subscribe", frames=False)
    snapshot = game.call("world.snapshot")["snapshot"]
    for _ in range(2):
        game.call("world.restore", snapshot=snapshot)
        game.step(2)
        game.call("actor.send", actor="spy", name="say", data=1)
        game.step(3)
        game.call("view.set", view="mine", actors=["ann"])
    assert len(heard(player)) == 1
    game.call("actor.set", actor="spy", params={"quiet": True}, tick=1)
    assert [each["name"] for each in game.step()] == ["event.retracted"]
    assert heard(player) == []


def test_a_loss_of_events_does_not_count_those_outside_the_view(serve, examples):
    daemon = serve(BRISK, "--assets", examples, listen=LISTEN)
    daemon.game = daemon.connect()
    daemon.game.batch(*[("actor.spawn", {"character": "noisy"})] * 100)
    player = player_of(daemon)
    for _ in range(16):
        player.call("subscribe", frames=False)
    daemon.game.step(2)
    player.call("hello")
    assert player.notifications == []


def random_input(draw, names, now):
    actor, other = draw.sample(names, 2)
    method, params = draw.choice([
        ("actor.set", {"position": [draw.uniform(-2, 2), 0, draw.uniform(-2, 2)]}),
        ("actor.set", {"params": {draw.choice(["quiet", "fail"]): draw.random() < 0.3}}),
        ("actor.send", {"name": "say", "data": {"about": [other]}}),
        ("actor.go", {"state": draw.choice(["cut", "idle"])}),
        ("actor.attach", {"to": other}), ("actor.detach", {}), ("actor.despawn", {}),
        ("actor.spawn", {}), ("actor.spawn", {})])
    subject = {"character": "figure", "name": actor} if "spawn" == method[6:] else {"actor": actor}
    return method, {**subject, **params, "tick": max(now - draw.choice([0, 0, 2, 5]), 0)}


def count_frames(player, tick):
    texts = [each["params"]["tick"] for each in player.notifications if each["method"] == "frame"]
    return [*texts, *(read_header(each).tick for each in player.binary)].count(tick)


@pytest.mark.parametrize("seed", range(3))
def test_under_random_inputs_no_byte_names_an_actor_outside_the_view(daemon, game, seed):
    draw, names = Random(seed), [f"agent-{index}" for index in range(6)]
    for name in names:
        game.call("actor.spawn", character="figure", name=name)
    player, held, events, sent = player_of(daemon), set(), set(), 0
    for format in "packed", "raw", "json":
        player.call("subscribe", format=format, states=True, events=format == "json")
    for now in range(120):
        before = held
        if now % 10 == 0:
            held = set(draw.sample(names, draw.randint(1, 4)))
            game.call("view.set", view="mine", **draw.choice([
                {"actors": [*held]},
                {"near": {"position": [0, 0, 0], "radius": 50},
                 "hidden": [*{*names} - held, "ann", "bob", "spy"]}]))
        for _ in range(3):
            method, params = random_input(draw, names, now)
            try:
                game.call(method, **params)
            except RpcError:
                pass
        game.step()
        while count_frames(player, now + 1) < 3:  # On a busy machine, some come after the step.
            player.call("hello")
        assert all(set(each["left"]) <= before and set(each["entered"]) <= held
                   for each in player.take("subscription.changed"))
        for event in [each["params"] for each in player.notifications if each["method"] == "event"]:
            sent += 1
            if event["name"] == "event.retracted":
                events.remove(event["data"]["id"])
                event.clear()
            else:
                events.add(event["id"])
        everything = json.dumps(player.notifications).encode() + b"".join(player.binary)
        player.notifications, player.binary = [], []
        for secret in {*names} - held | {"classified", "script.error", "input.failed"}:
            assert secret.encode() not in everything, (now, secret)
    assert sent > 10


def test_removing_a_view_or_its_world_ends_its_connections_and_its_token(daemon, game):
    token = game.call("view.set", view="mine")["token"]
    assert game.call("view.set", view="mine", actors=["ann"])["token"] == token
    idle, subscribed, other = join(daemon, token), join(daemon, token), player_of(daemon, "other")
    frames = [Frames(each) for each in (subscribed, other, subscribed)]
    assert "did you mean 'mine'" in game.refusal("view.remove", view="mnie").message
    game.call("view.remove", view="mine")
    game.step()
    assert subscribed.wait_for("view.removed") == {"world": "main", "view": "mine"}
    assert subscribed.receive() is None and idle.receive() is None and seen(frames[1]) == set()
    assert game.call("view.set", view="mine")["token"] != token and is_refused(daemon, token)
    game.call("world.destroy")
    assert other.wait_for("world.destroyed") and other.receive() is None


def test_a_bad_view_changes_nothing(daemon, game):
    frames = Frames(player_of(daemon, actors=["ann"]))
    for mistake in ({"near": {"radius": 1}}, {"hidden": [""]},
                    {"tiers": [{"distance": 1, "rate": 1}]}):
        assert game.refusal("view.set", view="mine", actors=["spy"], **mistake).code == -32602
    game.step()
    assert seen(frames) == {"ann"}


def test_a_player_has_tight_limits_of_its_own(start):
    daemon = start("--limit", "views=1", "--limit", "player-connections=2")
    token = daemon.game.call("view.set", view="mine")["token"]
    assert "--limit views" in daemon.game.refusal("view.set", view="more").message
    player, wordy = join(daemon, token), join(daemon, token)
    assert "--limit player-connections" in daemon.connect().refusal("hello", token=token).message
    player.batch(*[("subscribe", {"frames": False})] * 16)
    assert "--limit player-subscriptions" in player.refusal("subscribe").message
    assert "1024" in player.refusal("subscription.update", subscription=1,
                                    remove=[*map(str, range(1025))]).message
    player.send([player.request("hello")] * 65)
    assert "--limit player-batch" in player.reply()["error"]["message"]
    wordy.send(wordy.request("subscribe", actors=["x" * 200] * 400))
    assert "--limit player-message" in wordy.reply()["error"]["message"]


def test_a_view_outlasts_a_reload_a_restore_and_new_tokens(start, tmp_path):
    (tmp_path / "token").write_text(CONTROL)
    daemon = start("--token-file", tmp_path / "token")
    game, before = daemon.game, daemon.game.call("world.get")["hash"]
    snapshot = game.call("world.snapshot")["snapshot"]
    token = game.call("view.set", view="mine", actors=["bob"])["token"]
    assert game.call("world.get")["hash"] == before
    frames = Frames(join(daemon, token))
    game.step(3)
    game.call("world.restore", snapshot=snapshot)
    assert seen(frames) == {"bob"}
    (tmp_path / "token").write_text(CONTROL + "-new")
    daemon.script.write_text(SCRIPT + "-- edited")
    daemon.process.send_signal(signal.SIGHUP)
    frames.client.wait_for("world.reloaded")
    game.step()
    assert seen(frames) == seen(Frames(join(daemon, token))) == {"bob"}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_view_and_its_removal_outlast_the_daemon(start, tmp_path, how):
    flags = ("--state", tmp_path / "state")
    daemon = start(*flags, "--record", tmp_path / "match.rec")
    token, removed = (daemon.game.call("view.set", view=name, actors=["spy"])["token"]
                      for name in ("mine", "gone"))
    daemon.game.call("world.save")
    daemon.game.call("view.set", view="mine", near={"actor": "bob", "radius": 6}, hidden=["spy"])
    daemon.game.call("view.remove", view="gone")
    daemon.stop(how)
    assert token.encode() not in (tmp_path / "match.rec").read_bytes() + daemon.log.encode()
    daemon = start(*flags)
    assert seen(Frames(join(daemon, token))) == {"ann", "bob"} and is_refused(daemon, removed)


def test_a_view_moves_with_its_world_in_a_fleet(fleet):
    first, nats = fleet.join(), fleet.connect()
    fleet.create(nats, "a")
    token = nats.call("view.set", world="a", view="mine", actors=["hero"])["token"]
    second, events = fleet.join(), nats.subscribe("animd.events.a")
    assert is_refused(second, token)
    assert first.stop() == 0
    assert json.loads(nats.take(events).body)["method"] == "world.moved"
    assert seen(Frames(join(second, token))) == {"hero"}


def test_a_rewound_query_meets_those_whom_the_view_then_held(daemon, game):
    def met(**params):
        return [hit["actor"] for hit in game.call(
            "world.sweep", origin=[-5, 1.3, 0], direction=[1, 0, 0], radius=0.5, **params)["hits"]]
    game.call("view.set", view="mine", actors=["bob", "spy"])
    game.step(10)
    game.call("view.set", view="mine", actors=["ann", "bob"])
    game.call("actor.despawn", actor="spy")
    game.step(10)
    assert met(time=0.1) == ["ann", "bob", "spy"]
    assert met(time=0.1, view="mine") == ["bob", "spy"]
    assert met(time=0.1, view="mine", limit=1) == ["bob"]
    assert met(time=0.3, view="mine") == met(view="mine") == ["ann", "bob"]
    player_of(daemon, actors=["ann", "bob"]).call("subscribe", rate=0.01)
    assert met(time=0.3, view="mine") == ["ann", "bob"]
    assert "no view 'yours'" in game.refusal("world.overlap", position=[0, 0, 0], radius=1,
                                             view="yours").message


@pytest.mark.parametrize("seed", range(2))
def test_a_rewound_query_meets_each_actor_where_the_client_drew_it(daemon, game, seed):
    """Runners weave in and out of the view and its tiers, and the Python client draws them."""
    draw, names = Random(seed), [f"runner{index}" for index in range(6)]
    phases = {name: draw.uniform(0, 7) for name in names}
    for name in names:
        game.call("actor.spawn", character="figure", name=name)
    token = game.call("view.set", view="mine", near={"actor": "ann", "radius": 12},
                      hidden=["bob", "spy"],
                      tiers=[{"distance": 4, "rate": 10}, {"distance": 8, "rate": 6}])["token"]
    with library.Client(daemon.address, token=token) as player:
        subscription = player.subscribe(rate=30, format="raw", events=False, delay=2)
        for tick in range(60):
            game.batch(*(("actor.set", {"actor": name, "position": [
                8 + 8 * math.sin(tick / 9 + phase), 0, math.sin(tick / 3 + phase)]})
                for name, phase in phases.items()), ("world.step", {}))
        while not subscription.latest or subscription.latest.tick < 60:
            player.poll(TIMEOUT)
    intervals = set()
    for time in [draw.uniform(0.4, 1) for _ in range(25)] + [0.5, 1]:
        drawn = subscription.timeline.at(time).actors
        intervals |= {actor.interval for actor in drawn.values()}
        hits = game.call("world.overlap", position=[0, 0, 0], radius=99, time=time,
                         view="mine")["hits"]
        assert {hit["actor"] for hit in hits} == set(drawn)
        for hit in hits:
            centre = [p - 0.2 * n for p, n in zip(hit["position"], hit["normal"])]
            assert centre == pytest.approx(drawn[hit["actor"]].joint_transform("arm").position,
                                           abs=1e-4), (time, hit["actor"])
    assert intervals == {2, 6, 10}


TIERED = {"view": "mine", "near": {"actor": "ann", "radius": 6},
          "tiers": [{"distance": 1, "rate": 10}]}


def test_the_c_client_gets_tiers_and_says_who_enters_and_leaves(daemon, game, probe):  # noqa: F811
    env = {**os.environ, "TOKEN": game.call("view.set", **TIERED)["token"]}
    with subprocess.Popen([probe, daemon.address, "roster"], env=env, stdout=subprocess.PIPE,
                          text=True) as program:
        assert program.stdout.readline().split() == ["ann/1", "bob/6"]
        game.call("view.set", **TIERED, actors=["spy"])
        game.step()
        game.call("view.remove", view="mine")
        assert program.stdout.read().split() == ["+spy", "-ann", "bob/6", "spy/6"]


def test_the_python_client_keeps_to_the_world_of_its_view(daemon, game):
    game.call("world.create", world="match", script="views.lua", paused=True)
    token = game.call("view.set", world="match", **TIERED)["token"]
    with library.Client(daemon.address, token=token) as player:
        subscription = player.subscribe(events=False)
        subscription.remove("ann")
        player.call("hello")
        game.call("world.step", world="match")
        assert player.poll(TIMEOUT).world == subscription.world == "match"
        assert player.poll(TIMEOUT).params["left"] == ["ann"]


def test_what_the_python_client_removed_stays_so_after_a_crash(start, tmp_path):
    address = f"unix:{tmp_path}/socket"
    flags = ("--state", tmp_path / "state")
    daemon = start(*flags, listen=[address])
    with library.Client(address, token=daemon.game.call("view.set", **TIERED)["token"]) as player:
        player.subscribe().remove("ann")
        daemon.stop(signal.SIGKILL)
        daemon = start(*flags, listen=[address])
        daemon.game.call("world.resume")
        while getattr(message := player.poll(TIMEOUT), "method", "") != "subscription.changed":
            assert message
        assert message.params["left"] == ["ann"]
