-- One set of clips on three bodies. Serve it with `build/animd serve examples/retarget.lua`.
-- Only the mannequin's file has clips; the others borrow them, and they are retargeted at load.
local anim = require "animd"
local clip, state, to = anim.clip, anim.state, anim.to

local SOURCE = "mannequin.glb"
local FORWARD = { 0, 0, 1 }

---@param name string
---@param model string
---@param corrections? animd.Corrections
local function walker(name, model, corrections)
  anim.character(name) {
    model = model,
    corrections = corrections,
    params = { run = false, wave = anim.trigger {} },
    anim.layer "base" {
      state "walk" { play = clip "walk" { from = SOURCE }, to "run" { when = { run = true } } },
      state "run" { play = clip "run" { from = SOURCE }, to "walk" { when = { run = false } } },
    },
    anim.layer "greeting" {
      mask = { anim.part "left_arm", anim.part "head" { weight = 0.5 } },
      state "free" { to "wave" { on = "wave" } },
      state "wave" {
        -- The clip waves the right hand.
        play = clip "wave" { from = SOURCE, mirror = true, loop = false },
        to "free" { at_end = 0.2 },
      },
    },
  }
end

walker("usual", SOURCE)
walker("lanky", "mannequin_lanky.glb")
-- A broad body holds its arms further out.
walker("stout", "mannequin_stout.glb", {
  left_upper_arm = anim.turn(14, FORWARD),
  right_upper_arm = anim.turn(-14, FORWARD),
})

anim.world {
  on_start = function(world)
    for i, name in ipairs { "stout", "usual", "lanky" } do
      world:spawn(name, { name = name, position = { 1.3 * (i - 2), 0, 0 } })
    end
  end,
}
