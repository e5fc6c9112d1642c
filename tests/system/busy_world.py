"""A world with every kind of state, and random inputs for it."""
import random

SCRIPT = """
local anim = require "animd"
local clip, state, to = anim.clip, anim.state, anim.to
anim.character "figure" {
  model = "mannequin.glb",
  params = { speed = anim.float { smooth = 0.2 }, jump = anim.trigger { buffer = 0.1 },
             attack = anim.trigger {} },
  vars = { luck = 0, heard = {} },
  root_motion = "apply", root_joint = "hips", teleport_distance = 8,
  on_event = function(actor, event)
    local vars = actor.vars
    table.insert(vars.heard, event.name)
    if #vars.heard > 5 then table.remove(vars.heard, 1) end
    if event.name == "poke" then
      vars.luck = actor:random() + math.random()
      vars.tally = actor.world.vars.tally
      actor:after(vars.luck / 4, "echo")
    elseif event.name == "echo" then
      vars.tally.echoes = vars.tally.echoes + 1
      actor:emit("count", { echoes = vars.tally.echoes, hand = actor:joint("leftHand").position })
      local past = math.max(actor.world.time - 0.11, 0)
      local seen = actor.world:overlap { position = { 0, 1, 0 }, radius = 9, time = past }
      vars.seen = seen[1].position
    elseif event.name == "hit" then
      actor.world:spawn("spark")
    end
  end,
  anim.layer "base" {
    state "move" {
      play = anim.blend1d { by = "speed", { 0, clip "idle" },
                            { 2, clip "walk" { events = { { "step", at = 0.1 } } } } },
      to "jump" { on = "jump", freeze = true },
    },
    state "jump" { play = clip "jump" { loop = false },
                   to "move" { at_end = 0.5, curve = "inertial" } },
  },
  anim.layer "arms" { mask = { "chest" },
    state "free" { to "swing" { on = "attack", fade = 0.05 } },
    state "swing" {
      play = clip "attack" { loop = false, events = { { "hit", from = 0.1, to = 0.2 } } },
      to "free" { at_end = true, curve = "inertial" },
    },
  },
  anim.feet "feet" { ground = function(_, at) return 0.1 * at.x end, lock = true },
  anim.ik "gaze" { solver = "look_at", root = "chest", tip = "head", target = { 1, 2, 3 } },
  anim.hitbox "body" { joint = "hips", to = "head", radius = 0.5 },
  anim.weapon "fist" { joint = "rightHand", radius = 0.6, during = "hit" },
  anim.hair "locks" { strands = { { { 0, 1.7, 0 }, { 0.1, 1.7, 0 }, { 0.2, 1.7, 0 } } },
                      joint = "head", cosmetic = false },
  anim.chain "tail" { root = "ponytail1", stiffness = 1 },
  anim.cloth "cape" { root = "cape*_1", cosmetic = true },
}
anim.character "spark" {
  model = "mannequin.glb",
  on_event = function(actor, event)
    if event.name == "out" then actor.world:despawn(actor) end
  end,
  anim.layer "life" { state "lit" { on_enter = function(actor) actor:after(0.2, "out") end } },
}
anim.world {
  vars = { tally = { echoes = 0 } },
  on_start = function(world)
    for _, name in ipairs { "a", "b", "c" } do world:spawn("figure", { name = name }) end
  end,
}
"""

# A guest must come before anything else can happen to it.
LAGS = {"actor.spawn": (-9, 20), "actor.attach": (0, 9), "actor.despawn": (0, 40)}


def random_input(dice):
    actor = dice.choice("abc")
    place = [dice.uniform(-3, 3) for _ in range(3)]
    return dice.choice([
        ("actor.set", {"actor": actor, "params": {"speed": dice.uniform(0, 2)}}),
        ("actor.set", {"actor": actor, "params": {"jump": True}}),
        ("actor.set", {"actor": actor, "params": {"attack": True}}),
        ("actor.set", {"actor": actor, "position": place, "teleport": dice.random() < 0.5}),
        ("actor.set", {"actor": actor, "vars": {"note": [dice.random(), {"at": None}, []]}}),
        ("actor.send", {"actor": actor, "name": "poke", "data": place}),
        ("actor.go", {"actor": actor, "state": "jump", "curve": "inertial", "restart": True}),
        ("actor.impulse", {"actor": actor, "velocity": place}),
        ("world.set", {"wind": place, "gusts": 1}),
    ])


def random_inputs(seed, first, last):
    """Maps ticks to (method, params). A guest comes and goes among them."""
    dice = random.Random(seed)
    ticks = sorted(dice.sample(range(first, last), (last - first) // 3))
    inputs = {tick: random_input(dice) for tick in ticks}
    name = f"guest{seed}"
    inputs[ticks[1]] = "actor.spawn", {"character": "figure", "name": name}
    inputs[ticks[len(ticks) // 2]] = "actor.attach", {"actor": name, "to": "b", "socket": "head"}
    inputs[ticks[-2]] = "actor.despawn", {"actor": name}
    return inputs


def play(client, inputs, ticks, **world):
    """Sends each input on time, without a stamp, and returns the events."""
    start, calls = client.call("world.get", **world)["tick"], []
    for tick in range(start, start + ticks):
        if tick in inputs:
            calls.append((inputs[tick][0], {**inputs[tick][1], **world}))
        calls.append(("world.step", {"states": True, **world}))
    return [event for result in client.batch(*calls) for event in result.get("events", [])]


def deliver(client, inputs, seed, ticks):
    """Sends each input up to 40 ticks early or late, alone or in a batch. Returns the events."""
    dice, arrivals, events = random.Random(seed), {}, []
    for tick, (method, params) in inputs.items():
        lag = dice.randint(*LAGS.get(method, (-9, 40)))
        arrivals.setdefault(min(max((tick + lag) // 3 * 3, 0), ticks), []).append(
            (method, {**params, "tick": tick}))
    for now in range(ticks + 1):
        calls = arrivals.get(now, [])
        dice.shuffle(calls)
        for batch in [calls] if calls and dice.random() < 0.5 else [[call] for call in calls]:
            client.batch(*batch)
        events += client.step(int(now < ticks), states=True)
    return events


def hash_of(client, **world):
    return client.call("world.get", **world)["hash"]


def standing(events):
    """The events that are not retracted, by id. None may come while its twin stands."""
    kept = {}
    for event in events:
        if event["name"] == "event.retracted":
            del kept[event["data"]["id"]]
        else:
            assert event["id"] not in kept
            kept[event["id"]] = {key: event[key] for key in ("tick", "actor", "name", "data")}
    return kept


def serve_busy(serve, examples, *flags, **options):
    return serve(SCRIPT, "--assets", examples, *flags, **options)


def remembered(client):
    """Poses from history, on ticks and between them. Cosmetic joints are left out."""
    now = client.call("world.get")["time"]
    joints = ["leftFoot", "rightHand", "ponytail2"]
    return client.batch(*(("actor.pose", {"actor": name, "time": now - ago, "joints": joints})
                          for name in "abc" for ago in (0, 0.02, 0.1, 0.25, 0.31) if ago <= now))
