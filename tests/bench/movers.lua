-- Characters whose movers take them over level ground.
local anim = require "animd"

anim.character "walker" {
  model = "mannequin.glb",
  params = { velocity = anim.vec3(1.2, 0, 0.9), grounded = false, speed = 0 },
  anim.mover "body" { velocity = "velocity", grounded = "grounded", speed = "speed" },
  anim.layer "base" { anim.state "walk" { play = anim.clip "walk" } },
}

-- Enlarged, so that the crowd fits on the floor behind the last wall.
anim.world { anim.level "ground" { model = "course.glb", scale = 50, position = { 0, 0, -500 } } }
