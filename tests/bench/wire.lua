-- The wire workload: the Knight's walk and run. Whoever spawns actors scatters their phases.
local anim = require "animd"

anim.character "knight" {
  model = "characters/Knight.glb",
  anim.layer "base" {
    anim.state "walk" { play = anim.clip "Walking_A" },
    anim.state "run" { play = anim.clip "Running_A" },
  },
}
