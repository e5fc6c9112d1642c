"""A late input runs only the actors that it can change, and gives what running them all does."""
import json
import random

import animd as client_library
import pytest

from busy_world import hash_of, standing

ACTORS, WINDOW = 48, 8
SCRIPT = """
local anim = require "animd"
local clip, state, to = anim.clip, anim.state, anim.to

local function note(actor, value)
  actor.vars.sum = actor.vars.sum * 0.5 + value
end

-- Each is an event that an actor can be sent, with the name of another.
local deeds = {
  shove = function(actor, other) other.params.speed = actor.params.speed + 0.5 end,
  look = function(actor, other) note(actor, other.position.z + other.vars.sum) end,
  tell = function(actor, other) other:emit("heard", actor.vars.sum) end,
  wake = function(actor, other) other:after(actor:random() / 3, "heard", actor.vars.sum) end,
  calm = function(actor, other) other:cancel("heard") end,
  cue = function(actor, other) other:start("errand") end,
  seize = function(actor, other)
    if actor ~= other then actor:pair(other, { state = "jump", partner_state = "jump" }) end
  end,
  keep = function(actor) actor.vars.kept = { sum = actor.vars.sum } end,
  rank = function(actor, other)
    local first = next { [actor.vars.kept] = true, [other.vars.kept] = true }
    note(actor, first == actor.vars.kept and 1 or 2)
  end,
  read = function(actor) note(actor, actor.world.vars.score + actor.world.wind.x) end,
  seek = function(actor) note(actor, actor.world:actor("spark") and 1 or 2) end,
  score = function(actor) actor.world.vars.score = actor.vars.sum end,
  blow = function(actor) actor.world.wind = { actor.vars.sum % 1, 0, 0 } end,
  draw = function(actor) note(actor, math.random()) end,
  count = function(actor)
    for _, other in ipairs(actor.world:actors()) do note(actor, other.position.z) end
  end,
  scan = function(actor, other)
    local hit = actor.world:overlap { position = other.position, radius = 2 }[1]
    note(actor, hit and hit.position.y or 0)
  end,
  spawn = function(actor)
    if not actor.world:actor("spark") then actor.world:spawn("spark", { name = "spark" }) end
  end,
  lead = function(actor, other) pcall(actor.follow, actor, other) end,
  grab = function(actor, other) pcall(other.attach, other, actor, { socket = "leftHand" }) end,
  drop = function(actor, other) other:detach() end,
}

local function figure(name, extra)
  anim.character(name) {
    model = "mannequin.glb", root_motion = "apply", root_joint = "hips",
    params = { speed = anim.float { smooth = 0.1, max = 2 }, jump = anim.trigger {},
               attack = anim.trigger {} },
    vars = { sum = 0, kept = {} },
    on_event = function(actor, event)
      if deeds[event.name] then
        deeds[event.name](actor, actor.world:actor(event.data))
      elseif event.name == "heard" then
        note(actor, event.data)
      elseif event.name == "weapon.hit" then
        note(actor, event.data.time)
        local target = actor.world:actor(event.data.target)
        target.params.jump = true
      end
    end,
    anim.layer "base" {
      state "move" {
        play = anim.blend1d { by = "speed", { 0, clip "idle" }, { 2, clip "walk" } },
        to "jump" { on = "jump", freeze = true },
      },
      state "jump" {
        play = clip "jump" { loop = false },
        on_enter = function(actor) actor:after(0.1, "heard", 3) end,
        to "move" { at_end = 0.5, curve = "inertial" },
      },
    },
    anim.layer "arms" { mask = { "chest" },
      state "free" { to "swing" { on = "attack", curve = "inertial" } },
      state "swing" {
        play = clip "attack" { loop = false, events = { { "hit", from = 0.05, to = 0.3 } } },
        to "free" { at_end = true, curve = "inertial" },
      },
    },
    anim.hitbox "body" { joint = "hips", to = "head", radius = 0.4 },
    anim.weapon "fist" { joint = "rightHand", radius = 0.5, during = "hit" },
    anim.chain "tail" { root = "ponytail1", stiffness = 1 },
    anim.cloth "cape" { root = "cape*_1", cosmetic = true },
    anim.sequence "errand" {
      anim.race { anim.wait "heard", anim.walk { to = { 0, 0, 0 }, timeout = 0.3 } },
      function(actor) actor:after(1, "heard", actor.position.x) end,
    },
    extra,
  }
end
figure("figure", {})
figure("gazer", anim.ik "gaze" { solver = "look_at", root = "chest", tip = "head",
                                 target = { actor = "a1", joint = "rightHand" } })

anim.character "spark" {
  model = "mannequin.glb",
  on_event = function(actor) actor.world:despawn(actor) end,
  anim.layer "life" { state "lit" { on_enter = function(actor) actor:after(0.1, "out") end } },
}
anim.world {
  tick_rate = 30, rollback = 0.3, vars = { score = 0 },
  on_start = function(world)
    for i = 0, ACTORS - 1 do
      local place = { 20 * (i // 2), 0, 0.9 * (i % 2) }
      world:spawn(i == 4 and "gazer" or "figure", { name = "a" .. i, position = place })
    end
  end,
}
""".replace("ACTORS", str(ACTORS))

# A world whose every tick reads every actor has the same hashes, and is always run whole.
WHOLE = SCRIPT.replace("tick_rate =", "on_tick = function(world) world:actors() end, tick_rate =")
LOCAL_DEEDS = ["shove", "look", "tell", "wake", "calm", "cue", "seize", "keep",
               "rank", "read", "seek"]
WIDE_DEEDS = ["score", "blow", "draw", "count", "scan", "spawn", "lead", "grab", "drop"]


def random_input(dice, wide):
    """They keep to eight actors, so that they often meet."""
    actor, other = (f"a{dice.randrange(8)}" for _ in range(2))
    place = [20 * dice.randrange(4), 0, dice.uniform(0, 2)]
    deed = dice.choice(wide if wide and dice.random() < 0.25 else LOCAL_DEEDS)
    method, params = dice.choice([
        ("actor.set", {"params": {"speed": dice.uniform(0, 2)}}),
        ("actor.set", {"params": {dice.choice(["jump", "attack", "attack"]): True}}),
        ("actor.set", {"position": place, "teleport": dice.random() < 0.5}),
        ("actor.set", {"vars": dice.choice([{"sum": dice.random()}, {"kept": {"new": True}}])}),
        ("actor.go", {"state": "swing", "layer": "arms", "restart": True}),
        (dice.choice(["actor.start", "actor.stop"]), {"sequence": "errand"}),
        ("actor.impulse", {"velocity": [0, 0, dice.random()]}),
        *[("actor.send", {"name": deed, "data": other})] * 5,
    ])
    return method, {"actor": actor, **params}


def outcomes(client, calls):
    """Whether each was taken."""
    client.send([{"jsonrpc": "2.0", "id": i, "method": method, "params": params}
                 for i, (method, params) in enumerate(calls)])
    return ["result" in reply for reply in client.reply()]


def past(client, tick):
    times = [(tick - ago) / 30 for ago in (0, 1.5, 4, 7) if ago <= tick]
    return client.batch(*(("world.overlap", {"position": [30, 1, 0], "radius": 40, "time": time})
                          for time in times))


def unordered(events):
    """Without the ids of retractions, which are counted in the order of sending."""
    return sorted(json.dumps({**event, "id": None} if event["name"] == "event.retracted" else event)
                  for event in events)


def compare(serve, examples, seed, wide, ticks):
    dice = random.Random(seed)
    part, whole = (serve(script, "--assets", examples).connect() for script in (SCRIPT, WHOLE))
    part.call("subscribe", format="packed", actors=["a0", "a3"], events=False)
    for tick in range(ticks):
        calls = [random_input(dice, wide) for _ in range(dice.choice([0, 1, 1, 2, 3]))]
        calls = [(method, {**params, "tick": max(tick - dice.randint(-1, WINDOW), 0)})
                 for method, params in calls]
        if calls:
            assert outcomes(part, calls) == outcomes(whole, calls)
        assert unordered(part.step(0, states=True)) == unordered(whole.step(0, states=True)), tick
        assert (hash_of(part), past(part, tick)) == (hash_of(whole), past(whole, tick)), tick
        events = part.step(states=True)
        assert events == whole.step(states=True), tick
        assert "script.error" not in {event["name"] for event in events}
    return [client.call("world.stats")["resimulated"] for client in (part, whole)]


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow)
                                       for seed in range(2, 20))])
def test_actors_that_keep_to_a_few_others_are_run_apart(serve, examples, seed):
    part, whole = compare(serve, examples, seed, [], 100)
    assert 0 < part < whole / 2


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40))
def test_any_mix_gives_the_same(serve, examples, seed):
    compare(serve, examples, seed, random.Random(seed).sample(WIDE_DEEDS, 3), 150)


@pytest.fixture
def start(serve, examples):
    return lambda script=SCRIPT, *flags: serve(script, "--assets", examples, *flags)


def resimulated(client):
    return client.call("world.stats")["resimulated"]


def deed(tick, actor, name, other="a0"):
    return tick, "actor.send", {"actor": actor, "name": name, "data": other}


def change(tick, actor, **changes):
    return tick, "actor.set", {"actor": actor, **changes}


WALK, SWING = {"params": {"speed": 2}}, {"params": {"attack": True}}
JUMP = {"params": {"jump": True}}

# Inputs that come on time, and last one that comes at tick 39. There is a checkpoint at tick 30.
MEETINGS = {
    "is read": [deed(35, "a8", "look", "a3"), change(31, "a3", **WALK)],
    "now reads": [change(20, "a8", **WALK), deed(33, "a3", "look", "a8")],
    "now writes": [deed(33, "a3", "shove", "a8")],
    "is listed": [deed(35, "a8", "count"), change(31, "a3", **WALK)],
    "is found by a query": [deed(35, "a8", "scan", "a2"), change(31, "a2", **JUMP)],
    "reads the world's vars": [change(1, "a8", vars={"sum": 1}), deed(35, "a8", "score"),
                               deed(32, "a3", "read")],
    "feels the weather": [(35, "world.set", {"wind": [9, 0, 0]}), change(31, "a3", **WALK)],
    "draws a shared number": [deed(35, "a8", "draw"), deed(32, "a3", "draw")],
    "seeks one that has gone": [deed(31, "a8", "spawn"), deed(32, "a3", "seek")],
    "now spawns": [deed(33, "a8", "seek"), deed(31, "a3", "spawn")],
    "is followed": [change(1, "a8", **WALK), deed(2, "a8", "lead", "a3"), change(31, "a3", **WALK)],
    "now follows": [change(1, "a8", **WALK), deed(32, "a8", "lead", "a3")],
    "carries": [deed(2, "a3", "grab", "a8"), change(31, "a3", **WALK)],
    "is carried and let go": [deed(2, "a3", "grab", "a8"), (30, "actor.detach", {"actor": "a8"}),
                              change(30, "a3", position=[0, 0, 9])],
    "is gazed at": [change(31, "a1", **JUMP)],
    "makes a table first": [deed(35, "a8", "keep"), deed(40, "a3", "rank", "a8"),
                            deed(32, "a3", "keep")],
    "is given a table first": [deed(35, "a8", "keep"), deed(40, "a3", "rank", "a8"),
                               change(32, "a3", vars={"kept": {}})],
    "steps into a swing": [change(33, "a8", **SWING), change(31, "a3", position=[80.3, 0, 0.6])],
    "steps out of a swing": [change(33, "a8", **SWING), change(31, "a9", position=[0, 0, 50])],
    "sets a timer among others": [change(37, "a2", **JUMP), change(37, "a20", **JUMP),
                                  change(37, "a10", **JUMP)],
    "queues an event among others": [deed(38, "a2", "tell", "a2"), deed(38, "a20", "tell", "a20"),
                                     deed(39, "a2", "look"), deed(38, "a10", "tell", "a10")],
}


@pytest.mark.parametrize("meeting", MEETINGS)
def test_each_way_of_meeting_gives_what_it_would_have_on_time(start, meeting):
    *early, last = [(method, {**params, "tick": tick})
                    for tick, method, params in MEETINGS[meeting]]
    client, results = start().connect(), []
    client.batch(*early, ("world.snapshot", {}))
    for arrival in (last[1]["tick"], 39):
        client.call("world.restore", snapshot=1)
        events = client.step(arrival)
        client.batch(last)
        events += client.step(39 - arrival)
        results.append((hash_of(client), standing(events), client.step(6), hash_of(client)))
    assert results[1] == results[0]


def test_a_lone_actor_costs_only_its_own_ticks(start):
    client = start().connect()
    client.step(5)
    client.call("actor.set", actor="a20", params={"jump": True}, tick=2)
    assert resimulated(client) == 5


def test_a_late_swing_takes_in_whom_it_now_hits(start):
    late, punctual = start().connect(), start().connect()
    attack = {"actor": "a20", "params": {"attack": True}, "tick": 0}
    punctual.call("actor.set", **attack)
    expected = standing(punctual.step(9))
    events = late.step(9)
    late.call("actor.set", **attack)
    assert "a21" in [event["data"]["target"] for event in expected.values()
                     if event["name"] == "weapon.hit"]
    assert standing(events + late.step(0)) == expected and hash_of(late) == hash_of(punctual)
    assert resimulated(late) < 3 * 9


def test_bulk_messages_move_only_the_subset_again(start):
    hashes = []
    for lag in (0, 4):
        with client_library.Client(start().address) as game:
            for tick in range(12):
                everyone, one = client_library.Bulk(), client_library.Bulk(tick=tick - lag)
                for id in range(1, ACTORS + 1):
                    everyone.set(id, position=(20 * id, 0, tick), params={"speed": id % 3})
                game.call_bulk(everyone)
                if tick - lag == 5:
                    one.set(30, position=(0, 0, 50), params={"jump": True})
                    game.call_bulk(one)
                game.call("world.step")
            hashes.append(game.call("world.get")["hash"])
            assert game.call("world.stats")["resimulated"] == (9 if lag else 0)
    assert hashes[0] == hashes[1]


def test_a_clients_snapshot_keeps_its_own_history(start):
    client = start().connect()
    client.step(6)
    before, snapshot = past(client, 6), client.call("world.snapshot")["snapshot"]
    client.call("actor.set", actor="a2", position=[25, 0, 3], tick=1)
    assert resimulated(client) == 6 and past(client, 6) != before
    client.call("world.restore", snapshot=snapshot)
    assert past(client, 6) == before


@pytest.mark.parametrize("setup, deed", [
    ("", "other.vars.kept = actor.vars.kept"),
    ("local kept = { sum = 0 }", "kept.sum = kept.sum + 1; actor.vars.kept.sum = kept.sum"),
    ("local seen", "seen = seen or other; actor.vars.kept.sum = seen.vars.sum"),
], ids=["shared table", "table in a local", "actor in a local"])
def test_state_that_actors_share_makes_the_whole_world_run(start, setup, deed):
    script = SCRIPT.replace("local deeds = {", f"""{setup}
      local deeds = {{ share = function(actor, other) {deed} end,
                       bump = function(actor) actor.vars.kept.sum = actor.vars.sum + 7 end,""")
    inputs = [(1, "a0", "share"), (3, "a8", "share"), (4, "a9", "bump"), (6, "a0", "share")]
    late, punctual = start(script).connect(), start(script).connect()
    late.step(8)
    for client in (late, punctual):
        for tick, actor, name in inputs[::-1]:
            client.call("actor.send", actor=actor, name=name, data="a9", tick=tick)
    punctual.step(8)
    assert hash_of(late) == hash_of(punctual)


@pytest.mark.spins
def test_a_callback_cannot_catch_its_leaving_the_subset(start):
    script = SCRIPT.replace("local deeds = {", """local deeds = { insist = function(actor)
      local world, n = actor.world, 0
      while not pcall(world.spawn, world, "spark", { name = "a" .. n }) do n = n + 1 end
    end,""")
    late, punctual = start(script).connect(), start(script).connect()
    late.step(4)
    for client in (late, punctual):
        client.call("actor.send", actor="a0", name="insist", data="a0", tick=2)
    punctual.step(4)
    assert hash_of(late) == hash_of(punctual)


def test_the_limit_on_events_counts_the_others_too(start):
    late, punctual = (start(SCRIPT, "--limit", "events=40").connect() for _ in range(2))
    for client in (late, punctual):
        client.batch(*[("actor.send", {"actor": "a9", "name": "noise", "tick": 1})] * 39)
    late.step(4)
    for client in (late, punctual):
        client.call("actor.send", actor="a0", name="wake", data="a0", tick=1)
    assert "script.error" in {event["name"] for event in punctual.step(4)}
    assert hash_of(late) == hash_of(punctual)
