-- The crowd's character: three of the Knight's clips, blended, in a state machine that tests a
-- transition every tick.
local anim = require "animd"
local clip, state, to = anim.clip, anim.state, anim.to

---@param on_stay? animd.StayCallback
---@param parts? animd.Part[]
return function(on_stay, parts)
  anim.character "knight" {
    model = "characters/Knight.glb",
    params = { walk = 0.5, run = 0.3, sprint = 0.2, moving = true },
    parts or {},
    anim.layer "base" {
      state "move" {
        play = anim.blend {
          { "walk", clip "Walking_A" },
          { "run", clip "Running_A" },
          { "sprint", clip "Running_B" },
        },
        on_stay = on_stay,
        to "idle" { when = { moving = false } },
      },
      state "idle" { play = clip "Idle", to "move" { when = { moving = true } } },
    },
  }
end
