-- All that decays, disturbed along one axis at a time and then left alone. The mannequin is
-- symmetrical and holds still, so what decays goes toward exactly 0.
local anim = require "animd"
local clip, state = anim.clip, anim.state

local function strands()
  local all = {}
  for i = 1, 8 do
    all[i] = {}
    for point = 1, 5 do
      all[i][point] = anim.vec3(i % 2 * 0.05, 1.6 - 0.05 * point, -0.1 - 0.01 * i)
    end
  end
  return all
end

local function character(name, gravity)
  anim.character(name) {
    model = "mannequin.glb",
    params = {
      slope = anim.float { default = 0.3, smooth = 0.05 },
      goal = anim.vec3(0.3, 1.5, 1),
    },
    anim.layer "base" {
      state "walk" {
        play = clip "walk",
        anim.to "still" { at_end = 0.3, fade = 0.2, curve = "inertial" },
      },
      state "still" {
        on_enter = function(actor)
          actor.params.slope, actor.params.goal = 0, anim.vec3(0, 1.5, 1)
          actor:move(anim.vec3(0.05, 0, 0))
        end,
      },
    },
    anim.ik "gaze" { solver = "look_at", root = "chest", tip = "head", target = "goal" },
    anim.feet "feet" {
      lock = true,
      ground = function(actor, at) return actor.params.slope * at.z end,
    },
    anim.collider "back" { joint = "upperChest", to = "hips", radius = 0.125 },
    anim.chain "ponytail" {
      root = "ponytail1", damping = 20, gravity = gravity, sleep = false, colliders = { "back" },
    },
    anim.cloth "cape" { root = "cape*_1", damping = 20, gravity = gravity, sleep = false },
    anim.hair "hair" {
      strands = strands, joint = "head", damping = 20, stiffness = 3, gravity = gravity,
      sleep = false,
    },
  }
end

character("heavy", 1)
character("weightless", 0)

anim.world {
  on_start = function(world)
    world:spawn("heavy")
    world:spawn("weightless")
  end,
}
