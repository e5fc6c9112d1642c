-- The crowd's character: three of the Knight's clips, blended, in a state machine that tests a
-- transition every tick.
local anim = require "animd"
local clip, state, to = anim.clip, anim.state, anim.to

---@param on_stay? animd.StayCallback
---@param parts? animd.Part[]
---@param drifts? boolean Whether `walk` creeps upward, so that the weights change on every tick.
return function(on_stay, parts, drifts)
  local walk = anim.float { default = 0.5, smooth = drifts and 1000 or nil }
  anim.character "knight" {
    model = "characters/Knight.glb",
    params = { walk = walk, run = 0.3, sprint = 0.2, moving = true },
    parts or {},
    anim.layer "base" {
      state "move" {
        play = anim.blend {
          { "walk", clip "Walking_A" },
          { "run", clip "Running_A" },
          { "sprint", clip "Running_B" },
        },
        on_enter = drifts and function(actor) actor.params.walk = 1 end or nil,
        on_stay = on_stay,
        to "idle" { when = { moving = false } },
      },
      state "idle" { play = clip "Idle", to "move" { when = { moving = true } } },
    },
  }
end
