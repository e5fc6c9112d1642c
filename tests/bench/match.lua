-- The match's cast: knights who move, aim, dodge, swing swords and flinch. Players also have feet
-- and a cape.
local anim = require "animd"
local clip, state, to, vec3 = anim.clip, anim.state, anim.to, anim.vec3

local STANDING_SPEED = 0.2

local function is_moving(actor)
  return actor.params.velocity:length() > STANDING_SPEED
end

local function is_standing(actor)
  return not is_moving(actor)
end

--- `clips` are for ahead, back, left and right.
local function by_direction(param, clips)
  return anim.blend2d {
    by = { param .. ".x", param .. ".z" },
    { 0, 1, clips[1] },
    { 0, -1, clips[2] },
    { 1, 0, clips[3] },
    { -1, 0, clips[4] },
  }
end

local function dodges()
  local clips = {}
  for i, side in ipairs { "Forward", "Backward", "Left", "Right" } do
    clips[i] = clip("Dodge_" .. side) { loop = false, events = { { "dodge", from = 0, to = 0.3 } } }
  end
  return by_direction("way", clips)
end

local function flinches()
  return by_direction("hit_from", {
    clip "Hit_A" { loop = false },
    clip "Hit_B" { loop = false },
    clip "Hit_B" { loop = false, mirror = true },
    clip "Hit_A" { loop = false, mirror = true },
  })
end

local function count_swing(actor)
  actor.vars.swings = actor.vars.swings + 1
end

local function slice(direction, from, till)
  return clip("1H_Melee_Attack_Slice_" .. direction) {
    loop = false,
    events = { { "swing", from = from, to = till } },
  }
end

local function base_layer()
  return anim.layer "base" {
    state "ground" {
      to "dodge" { on = "dodge", fade = 0.05 },
      to "first" { on = "attack", fade = 0.1 },
      state "idle" { play = clip "Idle", to "move" { when = is_moving, curve = "inertial" } },
      state "move" {
        play = anim.blend2d {
          by = { "velocity.x", "velocity.z" },
          { 0, 0, clip "Idle" { sync = false } },
          { 0, 1.2, clip "Walking_A" },
          { 0, 4, clip "Running_A" },
          { 0, -1.5, clip "Walking_Backwards" },
          { 4, 0, clip "Running_Strafe_Left" },
          { -4, 0, clip "Running_Strafe_Right" },
        },
        to "idle" { when = is_standing, curve = "inertial" },
      },
    },
    state "dodge" { play = dodges(), to "ground" { at_end = true } },
    state "first" {
      play = slice("Diagonal", 0.3, 0.5),
      on_enter = count_swing,
      to "second" { on = "attack", window = { 0.5, 1 }, fade = 0.1 },
      to "ground" { at_end = 0.2 },
    },
    state "second" {
      play = slice("Horizontal", 0.15, 0.4),
      on_enter = count_swing,
      to "ground" { at_end = 0.2 },
    },
  }
end

local function wound_target(attacker, event)
  local target = event.name == "weapon.hit" and attacker.world:actor(event.data.target)
  if not target then
    return
  end
  local toward_attacker = (attacker.position - target.position):normalized()
  target.params.hit_from = target.rotation:inverse() * toward_attacker
  target.params.hurt = true
  target.vars.health = target.vars.health - 1
end

local function knight(name, parts)
  anim.character(name) {
    model = "characters/Knight.glb",
    params = {
      velocity = vec3(),
      way = vec3(0, 0, 1),
      aim = vec3(0, 1, 5),
      aiming = anim.float { max = 1, smooth = 0.1 },
      hit_from = vec3(0, 0, 1),
      attack = anim.trigger { buffer = 0.3 },
      dodge = anim.trigger {},
      hurt = anim.trigger {},
    },
    vars = { health = 1000, swings = 0 },
    on_event = wound_target,
    base_layer(),
    anim.layer "aim" {
      mask = { "spine" }, space = "model", weight = "aiming",
      state "aim" { play = clip "1H_Ranged_Aiming" },
    },
    anim.layer "react" {
      mode = "additive",
      to "flinch" { on = "hurt", restart = true, fade = 0.05 },
      state "none" {},
      state "flinch" { play = flinches(), to "none" { at_end = 0.1 } },
    },
    anim.ik "aim" {
      solver = "look_at", root = "spine", tip = "chest",
      target = "aim", weight = "aiming", max_yaw = 70,
    },
    anim.hitbox "head" {
      joint = "head", offset = { 0, 0.45, 0 }, radius = 0.5, except_during = "dodge",
    },
    anim.hitbox "torso" { joint = "hips", to = "chest", radius = 0.35, except_during = "dodge" },
    anim.weapon "sword" {
      joint = "handslot.r", to_offset = { 0, 1.2, 0 }, radius = 0.08, during = "swing",
    },
    parts,
  }
end

local function ripples(_, at)
  return 0.05 * math.sin(at.x), vec3(0, 1, 0)
end

knight("npc", {})
knight("player", {
  anim.feet "feet" { lock = true, ground = ripples },
  anim.cloth "cape" {
    mesh = "Knight_Cape", cosmetic = true, colliders = { "torso" },
    stiffness = { root = 2, tip = 0.6 }, inertia = 0.4, lift = 0.25,
  },
})

anim.world { tick_rate = 30, rollback = 0.3 }
