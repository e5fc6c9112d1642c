-- The fighter's clips, for a sword in the right hand. Times are in frames; rig.lua explains the
-- controls. Those with `travel` have root motion.
local keyed = require("mannequin.keyed")

local GUARD = {
  hips_y = -0.09, hips_yaw = -14, hips_pitch = 5, torso_yaw = 6, torso_pitch = 3,
  head_yaw = 8, head_pitch = -7, frown = 0.5,
  left_foot_x = 0.17, left_foot_z = 0.17, right_foot_x = -0.2, right_foot_z = -0.17,
  right_toe_out = 30, right_swing = 8, right_raise = 32, right_elbow = 62, right_twist = 12,
  left_swing = 14, left_raise = 24, left_elbow = 75,
}

local guard = keyed("guard", 40, {
  hips_y = { { 20, -0.115 } },
  torso_pitch = { { 22, 5 } },
  right_elbow = { { 24, 68 } },
  left_elbow = { { 24, 81 } },
}, GUARD)

local slash = keyed("slash", 18, {
  travel = { { 2, 0.1 }, { 8, 1.2 }, { 18, 1.3 } },
  hips_y = { { 3, -0.11 }, { 8, -0.22 }, { 12, -0.2 } },
  hips_yaw = { { 3, -30 }, { 8, 20 }, { 12, 22 } },
  torso_yaw = { { 3, -35 }, { 9, 35 }, { 12, 36 } },
  torso_pitch = { { 3, 0 }, { 8, 14 }, { 12, 12 } },
  head_yaw = { { 3, 50 }, { 9, -42 }, { 12, -44 } },
  right_foot_y = { { 2, 0 }, { 5, 0.12 }, { 8, 0 }, { 13, 0 }, { 15, 0.06 } },
  right_foot_z = { { 2, -0.2 }, { 8, 0.38 }, { 13, 0.34 } },
  left_foot_z = { { 2, 0.1 }, { 8, -0.4 }, { 13, -0.36 } },
  left_heel = { { 3, 0 }, { 8, 35 }, { 13, 30 } },
  right_swing = { { 3, 0 }, { 13, 0 } },
  right_raise = { { 3, 105 }, { 9, 74 }, { 13, 62 } },
  right_sweep = { { 3, 5 }, { 9, 112 }, { 12, 116 } },
  right_elbow = { { 3, 35 }, { 6, 6 }, { 12, 22 } },
  right_twist = { { 3, 10 }, { 9, -10 } },
  right_wag = { { 3, -45 }, { 7, -45 }, { 11, -20 } },
  left_swing = { { 3, 40 }, { 9, -40 }, { 12, -40 } },
  aa = { { 4, 0 }, { 7, 0.7 }, { 13, 0 } },
}, GUARD)

local backhand = keyed("backhand", 18, {
  travel = { { 2, 0.1 }, { 8, 1.1 }, { 18, 1.2 } },
  hips_y = { { 3, -0.16 }, { 8, -0.2 }, { 12, -0.18 } },
  hips_yaw = { { 3, 22 }, { 8, -28 }, { 12, -30 } },
  torso_yaw = { { 3, 38 }, { 9, -30 }, { 12, -32 } },
  torso_pitch = { { 3, 14 }, { 9, 2 } },
  head_yaw = { { 3, -45 }, { 9, 46 }, { 12, 48 } },
  left_foot_y = { { 2, 0 }, { 5, 0.12 }, { 8, 0 } },
  left_foot_z = { { 2, -0.1 }, { 8, 0.38 }, { 13, 0.34 } },
  right_foot_z = { { 2, 0.1 }, { 8, -0.38 }, { 13, -0.34 } },
  right_heel = { { 3, 0 }, { 8, 35 }, { 13, 30 } },
  right_swing = { { 2, 0 }, { 13, 0 } },
  right_raise = { { 2, 70 }, { 9, 92 }, { 12, 94 } },
  right_sweep = { { 3, 112 }, { 9, 10 }, { 12, 4 } },
  right_elbow = { { 3, 45 }, { 7, 6 }, { 12, 12 } },
  right_twist = { { 3, -10 }, { 12, 0 } },
  right_wag = { { 3, -10 }, { 7, -45 }, { 12, -45 } },
  left_swing = { { 3, -30 }, { 9, 35 }, { 12, 35 } },
  aa = { { 4, 0 }, { 7, 0.7 }, { 13, 0 } },
}, GUARD)

local whirl = keyed("whirl", 27, {
  travel = { { 4, 0.1 }, { 15, 1.7 }, { 27, 1.8 } },
  body_yaw = { { 4, -20 }, { 16, 360 }, { 27, 360 } },
  body_y = { { 5, 0 }, { 10, 0.25 }, { 15, 0 } },
  hips_y = { { 4, -0.22 }, { 9, -0.14 }, { 14, -0.12 }, { 18, -0.28 }, { 21, -0.25 } },
  torso_yaw = { { 4, -35 }, { 12, -10 }, { 18, 35 }, { 21, 32 } },
  torso_pitch = { { 4, 12 }, { 10, 0 }, { 18, 18 } },
  right_swing = { { 4, 0 }, { 21, 0 } },
  right_raise = { { 4, 80 }, { 10, 70 }, { 16, 78 }, { 21, 65 } },
  right_sweep = { { 4, 0 }, { 12, 30 }, { 18, 105 }, { 21, 105 } },
  right_elbow = { { 4, 10 }, { 21, 10 } },
  right_twist = { { 4, 0 }, { 21, 0 } },
  right_wag = { { 4, -45 }, { 20, -40 } },
  left_raise = { { 6, 70 }, { 18, 60 } },
  left_elbow = { { 6, 25 }, { 18, 30 } },
  aa = { { 4, 0 }, { 8, 1 }, { 18, 0.8 } },
}, GUARD)

local roll = keyed("roll", 18, {
  travel = { { 2, 0.5 }, { 13, 3.9 }, { 18, 4.5 } },
  body_pitch = { { 2, 25 }, { 13, 345 }, { 15, 360 }, { 18, 360 } },
  body_y = { { 3, 0.22 }, { 6, 0.26 }, { 11, -0.06 }, { 14, 0 } },
  hips_y = { { 4, -0.52 }, { 13, -0.55 } },
  hips_pitch = { { 4, 30 }, { 13, 30 } },
  hips_yaw = { { 3, 0 }, { 14, 0 } },
  torso_pitch = { { 4, 55 }, { 12, 55 } },
  head_pitch = { { 4, 35 }, { 11, 35 } },
  both_foot_z = { { 4, 0.05 }, { 13, 0.1 } },
  both_swing = { { 3, 75 }, { 13, 55 } },
  right_raise = { { 3, 55 }, { 13, 55 } },
  blink = { { 4, 1 }, { 11, 1 } },
}, GUARD)

local leap = keyed("leap", 10, {
  hips_y = { { 10, -0.02 } },
  torso_pitch = { { 10, 10 } },
  left_foot_y = { { 10, 0.38 } },
  left_foot_z = { { 10, 0.2 } },
  right_foot_y = { { 10, 0.18 } },
  right_foot_z = { { 10, -0.32 } },
  both_heel = { { 10, 45 } },
  both_raise = { { 10, 62 } },
  both_elbow = { { 10, 40 } },
}, GUARD)

local stagger = keyed("stagger", 12, {
  travel = { { 6, -0.8 }, { 12, -0.9 } },
  hips_y = { { 5, -0.16 } },
  hips_pitch = { { 2, -10 }, { 7, 8 } },
  torso_pitch = { { 2, -26 }, { 8, 10 } },
  head_pitch = { { 3, -25 }, { 8, 8 } },
  left_foot_y = { { 3, 0.14 }, { 7, 0 } },
  left_foot_z = { { 3, 0.34 } },
  both_swing = { { 3, 50 } },
  both_raise = { { 3, 50 } },
  blink = { { 1, 1 }, { 7, 1 } },
  aa = { { 2, 1 }, { 7, 0.6 } },
}, GUARD)

local fall = keyed("fall", 24, {
  travel = { { 12, -1.9 }, { 24, -2.2 } },
  body_pitch = { { 6, -60 }, { 12, -96 }, { 24, -88 } },
  body_y = { { 5, 0.12 }, { 12, -0.78 }, { 15, -0.7 }, { 19, -0.8 }, { 24, -0.8 } },
  hips_y = { { 8, -0.14 }, { 24, -0.05 } },
  hips_yaw = { { 24, 0 } },
  torso_pitch = { { 3, -25 }, { 12, 12 }, { 24, -6 } },
  head_pitch = { { 3, -25 }, { 12, 20 }, { 24, 0 } },
  head_yaw = { { 14, 0 }, { 24, 45 } },
  left_foot_z = { { 10, 0.4 }, { 24, -0.04 } },
  right_foot_z = { { 12, 0.3 }, { 24, -0.06 } },
  both_swing = { { 6, 70 }, { 18, -8 }, { 24, -8 } },
  both_raise = { { 6, 50 }, { 24, 80 } },
  both_elbow = { { 10, 30 }, { 24, 8 } },
  right_twist = { { 24, 80 } },
  blink = { { 2, 1 }, { 24, 1 } },
  aa = { { 2, 1 }, { 24, 0.4 } },
}, GUARD)

local cheer = keyed("cheer", 20, {
  hips_y = { { 3, -0.14 }, { 7, -0.02 }, { 14, -0.02 }, { 17, -0.12 } },
  body_y = { { 5, 0 }, { 10, 0.22 }, { 15, 0 } },
  both_elbow = { { 3, 65 }, { 9, 10 }, { 14, 15 } },
  aa = { { 10, 0.8 } },
}, {
  hips_y = -0.08, head_pitch = -14, smile = 1, right_wag = -40, left_foot_x = 0.18,
  right_foot_x = -0.18, left_raise = 140, right_raise = 155, left_twist = 70, right_twist = 70,
  left_elbow = 45, right_elbow = 45,
})

return { guard, slash, backhand, whirl, roll, leap, stagger, fall, cheer }
