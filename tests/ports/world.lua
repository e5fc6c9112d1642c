-- A world that uses everything, which must give the same bits wherever it runs. steps.txt plays it.
---@diagnostic disable
local anim = require "animd"
local library_results = require "lua_library"
local clip, state, to = anim.clip, anim.state, anim.to

local SOURCE = "mannequin.glb"

local function think(actor)
  local params = actor.params
  params.speed, params.side = 4 * actor:random(), actor:random()
  params.lean = actor:random()
  params.jump, params.attack = actor:random() < 0.3, actor:random() < 0.6
  params.ball = anim.vec3(actor:random() - 0.5, 0.8 + actor:random(), actor:random() - 0.5)
  actor:after(0.1 + math.random() / 2, "think")
end

local function on_event(actor, event)
  local vars, world = actor.vars, actor.world
  vars.heard = ("%s at %.3f, %s"):format(event.name, world.time, vars.luck)
  if event.name == "think" and not world.vars.is_calm then
    think(actor)
  elseif event.name == "think" then
    actor.params.speed, actor.params.lean = 0, 0
  elseif event.name == "calm" then
    world.vars.is_calm = true
  elseif event.name == "weapon.hit" then
    world:spawn("spark"):attach(actor, { socket = "palm" })
  elseif event.name == "step" then
    local past = math.max(world.time - 0.11, 0)
    local seen = world:overlap { position = actor.position, radius = 3, time = past }
    vars.seen, vars.hand = seen[1] and seen[1].position, actor:joint("leftHand").position
  end
end

local function graph(from)
  local function own(name, options)
    options = options or {}
    options.from = from
    return clip(name)(options)
  end
  return {
    anim.layer "base" {
      state "still" {
        play = own "idle",
        on_enter = function(actor) actor:after(0.05, "think") end,
        to "move" { when = { speed = anim.above(0.1) } },
      },
      state "move" {
        play = anim.blend2d {
          by = { "side", "speed" },
          { 0, 0, own "idle" },
          { 0, 1.4, own("walk", { markers = { l = 0, r = 0.5 },
                                  events = { { "step", at = 0.1 } } }) },
          { 0, 4, own("run", { markers = { l = 0.1, r = 0.4 } }) },
          { 1, 0, own("strafe_left", { mirror = true }) },
        },
        to "jump" { on = "jump", curve = { 0.4, 0, 0.2, 1 }, freeze = true },
      },
      state "jump" { play = own("jump", { loop = false }),
                     to "move" { at_end = 0.3, curve = "inertial" } },
    },
    anim.layer "arms" {
      mask = { spine = 0.5, chest = 1 },
      space = "model",
      state "free" { to "swing" { on = "attack", fade = 0.05 } },
      state "swing" {
        play = anim.random {
          own("attack", { loop = false, events = { { "swing", from = 0.1, to = 0.4 } } }),
          own("wave", { loop = false }),
        },
        to "free" { at_end = true, curve = "inertial" },
      },
    },
    anim.layer "lean" { mode = "additive", weight = "lean", state "on" { play = own "attack" } },
  }
end

local function figure(name, model, parts)
  anim.character(name) {
    model = model,
    params = {
      speed = anim.float { smooth = 0.02 },
      lean = anim.float { smooth = 0.01 },
      side = 0,
      jump = anim.trigger { buffer = 0.1 },
      attack = anim.trigger {},
      ball = anim.vec3(0, 1, -0.3),
      fading = 1,
    },
    vars = { luck = 0, fading = 1 },
    root_motion = "apply",
    root_joint = "hips",
    on_event = on_event,
    on_tick = function(actor, dt)
      local vars = actor.vars
      vars.luck = math.sin(vars.luck + actor:random()) ^ 2 + math.exp(-dt) ^ 0.3
      -- These pass through the denormals of floats, and then through those of doubles.
      vars.fading, actor.params.fading = vars.fading * 0.2, actor.params.fading * 0.7
    end,
    graph(model ~= SOURCE and SOURCE or nil),
    anim.socket "palm" { joint = "leftHand", offset = { 0.07, -0.02, 0 } },
    anim.shape "arm" { joints = { "rightLowerArm" },
                       length = function(actor) return 1 + actor.params.lean / 9 end },
    anim.adjust "nod" { joints = { "neck" }, axis = { 1, 0, 0 }, angle = "fading" },
    anim.feet "feet" { ground = function(_, at) return 0.1 * math.sin(at.x) end, lock = true },
    anim.ik "gaze" { solver = "look_at", root = "chest", tip = "head", target = "ball",
                     weight = "fading" },
    anim.hitbox "body" { joint = "hips", to = "head", radius = 0.4, tags = { "soft" } },
    anim.hitbox "bag" { joint = "hips", size = { 0.5, 0.3, 0.5 } },
    anim.weapon "fist" { joint = "rightHand", radius = 0.6, during = "swing" },
    parts,
  }
end

local strands = {}
for i = 1, 11 do
  local x, z = 0.1 * math.cos(i), 0.1 * math.sin(i)
  strands[i] = { { x, 1.7, z }, { 2 * x, 1.7, 2 * z }, { 3 * x, 1.65, 3 * z },
                 { 3 * x, 1.5, 3 * z } }
end

figure("caped", SOURCE, {
  anim.ik "hold" { solver = "two_bone", part = "left_arm", tip = "palm", target = "ball" },
  anim.morph "frown" { joint = "rightLowerArm", angle = { 10, 120 } },
  anim.expression "happy" { morphs = { smile = 1, blink = 0.25 }, weight = "lean" },
  anim.collider "back" { joint = "chest", to = "hips", radius = 0.14 },
  anim.collider "ball" { offset = "ball", radius = 0.08 },
  anim.collider "crate" { joint = "hips", size = { 0.3, 0.3, 0.35 }, friction = 0.5 },
  anim.collider "bubble" { joint = "head", radius = 0.4, inside = true },
  anim.chain "tail" { root = "ponytail1", tip = 0.05, cone = 50, inertia = 0.7, stretch = 0.01,
                      colliders = { "bubble" }, settle = 0.2 },
  anim.cloth "cape" { root = "cape*_1", stiffness = 0.4, damping = 60, wind = "lean",
                      colliders = { "back", "ball", "crate" } },
  anim.cloth "rope" { joint = "leftHand", grid = { columns = 1, rows = 9, down = { 1, -2, 0 } },
                      pin = { joint = "rightHand" }, colliders = { "floor" }, tether = 1 },
  anim.hair "locks" { strands = strands, joint = "head", cosmetic = false },
})
figure("lanky", "mannequin_lanky.glb", {
  anim.ik "left" { solver = "ccd", part = "left_arm", target = "ball", limit = { cone = 80 } },
  anim.ik "right" { solver = "fabrik", part = "right_arm", target = "ball", weight = "lean" },
})

-- It stands still after a push, so that its speeds decay for as long as they can.
anim.character "statue" {
  model = SOURCE,
  anim.chain "tail" { root = "ponytail1", stiffness = 1, damping = 60, gravity = 0, wind = 0 },
  anim.hair "locks" { strands = strands, joint = "head", cosmetic = false, damping = 60,
                      gravity = 0, wind = 0 },
}

anim.character "spark" {
  on_event = function(actor, event)
    if event.name == "out" then
      actor.world:despawn(actor)
    end
  end,
  anim.layer "life" { state "lit" { on_enter = function(actor) actor:after(0.2, "out") end } },
}

-- Movers on a level, with warps, a stride, a scene, a paired move and their own speed of time.
local function other(actor)
  return actor.world:actor(actor.name == "runner" and "rival" or "runner")
end

anim.character "athlete" {
  model = "mannequin_fighter.glb",
  root_motion = "apply",
  params = { velocity = anim.vec3(), actual = anim.vec3(), speed = anim.float { smooth = 0.05 } },
  anim.layer "base" {
    state "move" { play = anim.blend1d { by = "speed", { 0, clip "idle" }, { 4, clip "run" } } },
    state "lunge" {
      play = clip "lunge" {
        loop = false,
        warps = { { from = 0.1, to = 0.4, target = { actor = "lift" }, max_distance = 2,
                    face = true } },
      },
      to "move" { at_end = 0.2 },
    },
    state "wave" { play = clip "wave" { loop = false }, to "move" { at_end = 0.2 } },
  },
  anim.mover "body" { velocity = "velocity", speed = "speed", actual_velocity = "actual",
                      solid = true },
  anim.stride "stride" { velocity = "actual" },
  anim.feet "feet" { lock = true },
  anim.sequence "course" {
    function(actor) actor.params.velocity = anim.vec3(-actor.position.x / 3, 0, 4) end,
    anim.wait(1.5),
    function(actor)
      actor:launch { 0, 3, 0 }
      actor:hit_stop(0.08)
    end,
    anim.wait "mover.land",
    anim.walk { to = { 0.5, 0, -2 }, speed = 2 },
    function(actor) actor.params.velocity = anim.vec3() end,
    anim.play "lunge",
    function(actor)
      actor:pair(other(actor), { state = "wave", partner_state = "wave", offset = { 0, 0, 1 } })
    end,
  },
}

anim.character "lift" {
  on_tick = function(actor)
    actor.position = anim.vec3(1, 0.3 + math.sin(actor.world.time) / 4, 1)
  end,
}

anim.world {
  physics_rate = 100,
  vars = { library = library_results, is_calm = false },
  anim.collider "floor" { normal = { 0, 1, 0 } },
  anim.level "course" { model = "course.glb" },
  anim.level "lift" { model = "lift.glb", actor = "lift" },
  on_start = function(world)
    -- Nine fill one batch and begin another.
    for i = 1, 9 do
      world:spawn("caped", { name = "caped" .. i, position = { i % 3, 0, i // 3 } })
    end
    world:spawn("lift", { name = "lift" })
    local rival = world:spawn("athlete", { name = "rival", position = { 1, 0, -10.5 } })
    rival.params.velocity = anim.vec3(0, 0, 1.5)
    world:spawn("athlete", { name = "runner", position = { 0.9, 0, -11.5 } }):start "course"
    world:spawn("lanky", { name = "lanky" })
    world:spawn("statue", { name = "statue", position = { -3, 0, 0 } })
  end,
}
