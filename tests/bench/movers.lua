-- Movers that walk over level ground. They have no model, so nearly all of a tick is the mover's.
local anim = require "animd"

anim.character "walker" {
  params = { velocity = anim.vec3(1.2, 0, 0.9), grounded = false, speed = 0 },
  anim.mover "body" { velocity = "velocity", grounded = "grounded", speed = "speed" },
}

-- The course's floor, with its obstacles about, and large enough for the crowd.
anim.world { anim.level "ground" { model = "course.glb", scale = 50, position = { 80, 0, 100 } } }
