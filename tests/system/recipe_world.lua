-- What the tests of the clients play as recipes: every feature of a pose, and cosmetic parts.
local anim = require "animd"
local clip, state, to = anim.clip, anim.state, anim.to

local SECRET = "the treasure is under the oak"

local function base()
  return anim.layer "base" {
    state "move" {
      play = anim.blend1d { by = "speed", { 0, clip "idle" { sync = false } }, { 1.4, clip "walk" },
                            { 4, clip "run" } },
      to "jump" { on = "jump", fade = 0.3, curve = "inertial" },
    },
    state "jump" { play = clip "jump" { loop = false }, to "move" { at_end = 0.9, fade = 0.2 } },
    state "attack" { play = clip "attack" { curves = { grip = { { 0, 0 }, { 1, 1 } } } } },
    state "bow" { play = clip "jump" { speed = 0 } },
  }
end

anim.character "hero" {
  model = "mannequin.glb", scale = 1.2, root_motion = "report", vars = { secret = SECRET },
  params = { speed = anim.float { default = 1.4, smooth = 0.2 }, jump = anim.trigger {},
             wave = 0.7, breath = 0.5, legs = 1.1, lean = 10, joy = 0.4, viseme = anim.int(1),
             handle = anim.vec3(0.3, 1.3, 0.4), gaze = anim.vec3(1, 1.6, 3), luck = 0.987654321,
             seen = true },
  base(),
  anim.layer "arms" { mask = { "rightShoulder" }, weight = "wave",
                      state "wave" { play = clip "wave" } },
  anim.layer "breath" { mode = "additive", weight = "breath", state "on" { play = clip "idle" } },
  anim.socket "palm" { joint = "leftHand", offset = { 0.07, -0.02, 0 } },
  anim.shape "legs" {
    joints = { "leftUpperLeg", "leftLowerLeg", "rightUpperLeg", "rightLowerLeg" },
    length = "legs", grounded = true,
  },
  anim.adjust "lean" { joints = { "spine", "chest" }, axis = { 0, 0, 1 }, angle = "lean" },
  anim.feet "feet" { ground = function(_, at) return 0.2 * at.x end, lock = true },
  anim.ik "gaze" { solver = "look_at", root = "chest", tip = "head", target = "gaze" },
  anim.ik "hold" { solver = "two_bone", part = "left_arm", tip = "palm", target = "handle" },
  anim.ik "sting" { solver = "fabrik", root = "cape3_1", tip = "cape3_6",
                    target = { joint = "leftHand", actor = "hidden assassin" } },
  anim.morph "frown" { joint = "rightLowerArm", angle = { 40, 120 } },
  anim.expression "happy" { morphs = { smile = 1, blink = 0.25 }, weight = "joy" },
  anim.mesh "body" { visible = "seen" },
  anim.visemes { by = "viseme", "aa", "happy" },
  anim.chain "ponytail" { root = "ponytail1", stiffness = 2, damping = 2 },
}

anim.character "plain" {
  model = "mannequin.glb", params = { speed = 0, jump = anim.trigger {} }, base(),
}

local function tassel()
  local strands = {}
  for i = 1, 20 do
    local out, root = anim.turn(137.5 * i) * anim.vec3(0, 0, 0.01 * i), anim.vec3(0, 1.74, 0)
    strands[i] = { root, root + anim.vec3(0, 0.1, 0) + out / 3, root + anim.vec3(0, 0.12, 0) + out }
  end
  return strands
end

anim.character "caped" {
  model = "mannequin.glb",
  params = { speed = 0, jump = anim.trigger {}, gravity = 1 },
  base(),
  anim.collider "back" { joint = "upperChest", to = "hips", radius = 0.125 },
  anim.chain "ponytail" { root = "ponytail1", stiffness = 2, damping = 4, cosmetic = true },
  anim.cloth "cape" { root = "cape*_1", stiffness = 0.5, damping = 4, gravity = "gravity",
                      colliders = { "back" }, cosmetic = true },
  anim.hair "tassel" { strands = tassel, points = 6, joint = "head", stiffness = 2,
                       cosmetic = true },
}

anim.world {}
