-- Small characters, whose compiled forms are the seeds of fuzz_character.c.
local anim = require "animd"

local function character(name, parts)
  anim.character(name) {
    model = "mannequin.glb",
    params = { size = 0.1, pick = anim.int(1) },
    anim.layer "base" {
      mask = "spine", space = "model",
      anim.state "walk" { play = anim.clip "walk" { trim = { 0, 0.05 } } },
    },
    parts,
  }
end

character("stages", {
  anim.socket "palm" { joint = "leftHand" },
  anim.shape "legs" { joints = "leftLowerLeg", length = "size", grounded = true },
  anim.adjust "lean" { joints = "spine", axis = { 0, 0, 1 }, angle = "size" },
  anim.morph "frown" { joint = "rightLowerArm", angle = { 40, 120 } },
  anim.expression "happy" { morphs = { smile = 1 }, weight = "size" },
  anim.mesh "body" { visible = function() return true end },
  anim.visemes { by = "pick", "aa", "happy" },
})
character("reach", {
  anim.socket "palm" { joint = "leftHand" },
  anim.ik "hold" { solver = "two_bone", part = "left_arm", tip = "palm", target = { 0, 1, 1 } },
  anim.feet "feet" { ground = function() return 0 end },
})
character("gaze", {
  anim.ik "gaze" { solver = "look_at", root = "chest", tip = "head", target = { 0, 1, 1 } },
  anim.ik "tail" { solver = "ccd", root = "ponytail1", tip = "ponytail4", target = { 0, 1, 1 } },
})
character("physics", {
  anim.collider "back" { joint = "upperChest", to = "hips", radius = "size" },
  anim.collider "box" { joint = "ponytail2", size = { 1, 1, 1 } },
  anim.chain "sent" { root = "cape1_4" },
  anim.chain "tail" { root = "ponytail1", cone = 30, colliders = "back", cosmetic = true },
  anim.cloth "flag" { joint = "head", grid = { columns = 2, rows = 2 },
                      colliders = { "box", "slab" }, pin = { joint = "leftHand" },
                      cosmetic = true },
})
character("hair", {
  anim.collider "skull" { joint = "head", radius = 0.1 },
  anim.hair "tuft" { strands = { { { 0, 2, 0 }, { 0, 2, 1 }, { 1, 2, 1 } },
                                 { { 0, 2, 0 }, { 0, 3, 0 } } },
                     joint = "head", colliders = { "skull", "slab" },
                     cosmetic = true },
})

anim.world { anim.level "slab" { model = "lift.glb", position = { 0, 1.5, 0 } } }
