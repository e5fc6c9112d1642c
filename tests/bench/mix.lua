-- A crowd as a game has it: four skeletons whose actors change speed and state at random, with
-- fades, a masked layer, IK and a cape. `animd bench` adds the Knights.
local anim = require "animd"
local behaviours = require "animd.behaviours"
local swinging_parts = require "demo.swinging_parts"
local clip, state, to = anim.clip, anim.state, anim.to

local OTHERS = { caped = 20, gazer = 40, horse = 20 }

--- About every two seconds, an actor picks a new speed and may rest or act.
---@param actor animd.Actor
local function think(actor)
  local params = actor.params
  params.speed, params.resting = 4 * actor:random(), actor:random() < 0.25
  params.gaze = anim.vec3(4 * actor:random() - 2, 1.6, 3)
  params.act = actor:random() < 0.3
  actor:after(0.5 + 3 * actor:random(), "think")
end

---@param name string
---@param model string
---@param clips string[] Idle, slow and fast.
---@param parts animd.Part[]
local function character(name, model, clips, parts)
  anim.character(name) {
    model = model,
    params = {
      speed = anim.float { min = 0, max = 4, smooth = 0.25 },
      resting = false,
      gaze = anim.vec3(0, 1.6, 3),
      act = anim.trigger {},
    },
    on_event = function(actor, event)
      if event.name == "think" then
        think(actor)
      end
    end,
    anim.layer "base" {
      state "new" {
        play = clip(clips[1]),
        on_enter = function(actor) actor:after(actor:random(), "think") end,
        to "move" { fade = 0.2 },
      },
      state "move" {
        play = anim.blend1d { by = "speed", { 1, clip(clips[2]) }, { 4, clip(clips[3]) } },
        to "rest" { when = { resting = true }, fade = 0.3 },
      },
      state "rest" {
        play = clip(clips[1]),
        to "move" { when = { resting = false }, fade = 0.3, curve = "inertial" },
      },
    },
    parts,
  }
end

local arms = behaviours.slot "arms" { mask = "spine", actions = { act = "wave" } }
local human = { "idle", "walk", "run" }

character("knight", "characters/Knight.glb", { "Idle", "Walking_A", "Running_A" }, {})
character("horse", "horse.glb", { "trot", "trot", "trot" }, {})
character("caped", "mannequin.glb", human, { arms, swinging_parts })
character("gazer", "mannequin_cropped.glb", human, {
  arms,
  anim.ik "gaze" { solver = "look_at", root = "chest", tip = "head", target = "gaze" },
  anim.ik "hold" { solver = "two_bone", part = "left_arm", target = { 0.3, 1.1, 0.3 } },
})

anim.world {
  on_start = function(world)
    for name, count in pairs(OTHERS) do
      for _ = 1, count do
        world:spawn(name)
      end
    end
  end,
}
