-- What a body can do, and when it can hurt or be hurt. Save this while you play, and it reloads.
local anim = require "animd"
local costume = require "costume"

local clip, state, to = anim.clip, anim.state, anim.to

local GRIP = anim.turn(-35) * anim.turn(90, { 1, 0, 0 })

--- A roll, at most once a second, can cut short the given part of a state.
---@param window? number[]
---@return animd.Entry
local function to_roll(window)
  return to "roll" {
    on = "roll",
    when = function(actor) return actor.world.time > actor.vars.rolled_at + 1 end,
    window = window,
    fade = 0.06,
  }
end

--- One swing of the combo. Its root motion is the lunge, and its curve has the page draw a trail.
---@param name string
---@param cut { [1]: string, from: number, to: number } The event during which a weapon is live.
---@param follow_up? string
---@return animd.Entry
local function swing(name, cut, follow_up)
  local trail = { { cut.from - 0.02, 0 }, { cut.from, 1 }, { cut.to, 1 }, { cut.to + 0.04, 0 } }
  return state(name) {
    play = clip(name) { loop = false, events = { cut }, curves = { trail = trail } },
    follow_up and to(follow_up) { on = "slash", window = { 0.6, 1 }, fade = 0.06 } or {},
    to_roll { 0.5, 1 },
    to "free" { at_end = 0.12, fade = 0.15 },
  }
end

--- A roll dodges everything, and so does a fighter who has just come back.
---@param name string
---@param shape table
---@return animd.Part
local function hitbox(name, shape)
  shape.except_during, shape.except_states, shape.enabled = "dodge", "fallen", "exposed"
  return anim.hitbox(name)(shape)
end

anim.character "fighter" {
  model = "mannequin_fighter.glb",
  root_motion = "apply",
  root_yaw = false,
  params = {
    ahead = anim.float { smooth = 0.06 }, -- m/s
    sideways = anim.float { smooth = 0.06 },
    grounded = true,
    alive = true,
    exposed = false,
    won = false,
    size = 1,
    aim = anim.vec3(),
    aiming = anim.float { smooth = 0.025 },
    -- A press that comes a little early still counts.
    slash = anim.trigger { buffer = 0.3 },
    roll = anim.trigger { buffer = 0.25 },
    stagger = anim.trigger {},
  },
  vars = { rolled_at = -1 },

  anim.layer "body" {
    to "fallen" { when = { alive = false }, fade = 0.05 },
    to "stagger" { on = "stagger", when = { alive = true }, restart = true, fade = 0.04 },

    state "free" {
      to "cheer" { when = { won = true, grounded = true } },
      to_roll(),
      to "swing" { on = "slash", fade = 0.06 },
      state "ground" {
        play = anim.blend2d {
          by = { "sideways", "ahead" },
          { 0, 0, clip "guard" { sync = false } },
          { 0, 5.6, clip "run" { speed = 1.4 } },
          { 0, -2.5, clip "walk_back" { speed = 2.5 } },
          { 2.5, 0, clip "strafe_left" { speed = 2 } },
          { -2.5, 0, clip "strafe_right" { speed = 2 } },
        },
        to "air" { when = { grounded = false }, fade = 0.08 },
      },
      state "air" {
        play = clip "leap" { loop = false, speed = 1.5 },
        to "ground" { when = { grounded = true }, curve = "inertial", fade = 0.15 },
      },
    },
    state "swing" {
      swing("slash", { "cut", from = 0.12, to = 0.3 }, "backhand"),
      swing("backhand", { "cut", from = 0.12, to = 0.3 }, "whirl"),
      swing("whirl", { "spin", from = 0.18, to = 0.6 }),
    },
    state "roll" {
      play = clip "roll" { loop = false, events = { { "dodge", from = 0, to = 0.4 } } },
      on_enter = function(actor) actor.vars.rolled_at = actor.world.time end,
      to "free" { at_end = 0.08, fade = 0.12 },
    },
    state "stagger" {
      play = clip "stagger" { loop = false },
      to_roll { 0.4, 1 },
      to "free" { at_end = 0.05, fade = 0.1 },
    },
    state "fallen" {
      play = clip "fall" { loop = false },
      to "free" { when = { alive = true }, fade = 0 },
    },
    state "cheer" { play = clip "cheer", to "free" { when = { won = false } } },
  },

  anim.shape "build" { joint = "root", scale = "size" },
  -- A shot leaves the sword's tip, so the arm and then the blade point at it.
  anim.ik "reach" { solver = "two_bone", part = "right_arm", target = "aim", weight = "aiming" },
  anim.ik "point" {
    solver = "look_at",
    root = "rightHand",
    tip = "rightHand",
    forward = GRIP * anim.vec3(0, 1, 0),
    target = "aim",
    weight = "aiming",
  },

  -- The page hangs the sword's mesh on the grip, with the blade along +Y.
  anim.socket "grip" { joint = "rightHand", offset = { -0.07, -0.02, 0 }, rotation = GRIP },
  anim.socket "tip" { joint = "grip", offset = { 0, 1.1, 0 } },
  anim.weapon "sword" { joint = "grip", to = "tip", radius = 0.2, during = "cut" },
  anim.weapon "whirl" { joint = "grip", to = "tip", radius = 0.3, during = "spin" },

  hitbox("head", { joint = "head", offset = { 0, 0.12, 0 }, radius = 0.17 }),
  hitbox("trunk", { joint = "hips", to = "chest", radius = 0.29 }),
  hitbox("left leg", { joint = "leftUpperLeg", to = "leftFoot", radius = 0.17 }),
  hitbox("right leg", { joint = "rightUpperLeg", to = "rightFoot", radius = 0.17 }),

  costume,

  on_event = function(actor, event)
    if event.name == "hurt" then
      actor:impulse(actor.rotation * anim.vec3(0, 1, -3))
    end
  end,
}

anim.world { tick_rate = 60, history = 1, rollback = 0, wind = { 1.5, 0, -1 }, gusts = 0.7 }
