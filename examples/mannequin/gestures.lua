-- The keyed clips. Times are in frames; rig.lua explains the controls.
local keyed = require("mannequin.keyed")
local rig = require("mannequin.rig")

local gestures = {}

-- Two breaths, a shift of weight to each side and a glance.
gestures.idle = keyed("idle", 180, {
  hips_x = { { 45, 0.022 }, { 70, 0.02 }, { 125, -0.02 }, { 145, -0.018 } },
  hips_y = { { 45, -0.006 }, { 95, -0.003 }, { 135, -0.006 } },
  hips_roll = { { 45, 2 }, { 70, 1.8 }, { 125, -1.8 }, { 145, -1.6 } },
  hips_yaw = { { 55, 2 }, { 135, -2 } },
  torso_roll = { { 50, -3 }, { 74, -2.7 }, { 130, 2.7 }, { 149, 2.4 } },
  torso_pitch = { { 38, -2.4 }, { 90, 0 }, { 128, -2.4 } },
  both_shrug = { { 40, -2.8 }, { 90, -5 }, { 130, -2.8 } },
  both_elbow = { { 46, 21 }, { 94, 17 }, { 136, 21 } },
  both_swing = { { 44, -4.5 }, { 92, -2 }, { 134, -4.5 } },
  head_pitch = { { 42, 1.5 }, { 92, -1 }, { 132, 2 } },
  head_yaw = { { 32, 0 }, { 50, 10 }, { 85, 9 }, { 112, 7 }, { 130, -6 }, { 155, -5 } },
  head_roll = { { 55, 2 }, { 135, -2 } },
  blink = { { 33, 0 }, { 36, 1 }, { 37, 1 }, { 42, 0 }, { 114, 0 }, { 117, 1 }, { 118, 1 },
            { 123, 0 } },
})

local TAKE_OFF, LANDING, TIPTOE = 13, 29, 0.05
local APEX = (TAKE_OFF + LANDING) / 2
local GRAVITY = 9.81 / rig.KEYS_PER_SECOND ^ 2 -- metres per frame squared
-- With this slope at both ends, the curve through the air is the true parabola.
local LAUNCH = GRAVITY * (APEX - TAKE_OFF)
local RISE = LAUNCH * (APEX - TAKE_OFF) / 2

gestures.jump = keyed("jump", 45, {
  hips_y = { { 8, -0.23 }, { TAKE_OFF, TIPTOE, LAUNCH }, { LANDING, TIPTOE, -LAUNCH },
             { 34, -0.21 } },
  hips_z = { { 8, -0.08 }, { TAKE_OFF, 0.02 }, { LANDING, 0 }, { 34, -0.07 } },
  hips_pitch = { { 8, 25 }, { 14, 2 }, { 22, 7 }, { LANDING, 6 }, { 35, 22 } },
  torso_pitch = { { 8, 14 }, { 15, -8 }, { 24, 3 }, { LANDING, 3 }, { 36, 15 } },
  head_pitch = { { 8, -22 }, { 15, -5 }, { 26, 3 }, { 32, -8 }, { 37, -14 } },
  both_foot_y = { { TAKE_OFF - 1, 0, 0 }, { TAKE_OFF, 0, 0 }, { TAKE_OFF + 1, LAUNCH, LAUNCH },
                  { APEX, RISE + 0.17 }, { LANDING - 1, LAUNCH, -LAUNCH }, { LANDING, 0, 0 } },
  left_foot_z = { { TAKE_OFF, -0.01 }, { APEX, 0.04 }, { LANDING, -0.01 } },
  right_foot_z = { { TAKE_OFF, -0.01 }, { APEX, -0.15 }, { LANDING, -0.01 } },
  both_heel = { { 10, 0 }, { TAKE_OFF, 44 }, { 16, 52 }, { 23, 36 }, { LANDING, 38 }, { 31, 0 } },
  both_swing = { { 7, -48 }, { 15, 105 }, { 21, 85 }, { LANDING, 25 }, { 35, 38 } },
  both_raise = { { 8, 17 }, { 15, 22 }, { 25, 45 }, { 34, 24 } },
  both_elbow = { { 8, 14 }, { 16, 48 }, { 26, 30 }, { 36, 46 } },
  both_shrug = { { 8, -5 }, { 17, 9 }, { LANDING, 4 }, { 35, -7 } },
  aa = { { 10, 0 }, { 16, 0.5 }, { 26, 0.4 }, { 32, 0 } },
  blink = { { LANDING, 0 }, { 32, 1 }, { 37, 0 } },
})

-- The hips and legs stay at ease, so masking to the upper body loses nothing.
gestures.wave = keyed("wave", 66, {
  torso_roll = { { 14, -5 }, { 50, -4 } },
  torso_yaw = { { 14, -5 }, { 50, -4 } },
  head_roll = { { 18, 10 }, { 50, 8 } },
  head_yaw = { { 16, 4 }, { 50, 3 } },
  left_raise = { { 14, 13 }, { 50, 13 } },
  right_shrug = { { 14, 10 }, { 49, 10 } },
  right_raise = { { 14, 80 }, { 20, 74 }, { 26, 81 }, { 32, 74 }, { 38, 81 }, { 48, 74 } },
  right_sweep = { { 12, 25 }, { 52, 25 } },
  right_twist = { { 13, 82 }, { 49, 82 } },
  right_elbow = { { 9, 100 }, { 15, 112 }, { 21, 70 }, { 27, 112 }, { 33, 70 }, { 39, 112 },
                  { 45, 74 }, { 54, 88 } },
  right_palm = { { 13, -78 }, { 50, -78 } },
  right_wrist = { { 13, -14 }, { 50, -14 } },
  right_wag = { { 11, 0 }, { 17, 16 }, { 23, -18 }, { 29, 16 }, { 35, -18 }, { 41, 16 },
                { 47, -14 } },
  smile = { { 12, 1 }, { 52, 1 } },
})

-- A diagonal chop. The turn is mostly in the spine, so the blow lands in front with or without
-- the hips, and each joint peaks just after the one that drives it.
gestures.attack = keyed("attack", 30, {
  hips_y = { { 8, -0.025 }, { 13, -0.085 }, { 18, -0.08 } },
  hips_z = { { 8, -0.04 }, { 13, 0.06 }, { 18, 0.06 } },
  hips_x = { { 8, -0.03 }, { 13, 0.015 }, { 18, 0.015 } },
  hips_yaw = { { 7, -14 }, { 13, 12 }, { 18, 13 } },
  hips_pitch = { { 8, -1 }, { 14, 7 }, { 18, 7 } },
  left_foot_y = { { 5, 0 }, { 9, 0.06 }, { 12, 0 }, { 20, 0 }, { 24, 0.04 }, { 28, 0 } },
  left_foot_z = { { 5, -0.01 }, { 12, 0.26 }, { 20, 0.26 }, { 28, -0.01 } },
  right_heel = { { 9, 0 }, { 14, 16 }, { 18, 16 }, { 24, 0 } },
  torso_yaw = { { 8, -36 }, { 14, 27 }, { 18, 30 } },
  torso_pitch = { { 8, -8 }, { 14, 13 }, { 18, 14 } },
  head_yaw = { { 8, 40 }, { 14, -32 }, { 18, -35 } },
  head_pitch = { { 8, 6 }, { 14, -11 }, { 18, -12 } },
  right_shrug = { { 8, 13 }, { 10, 12 }, { 15, -4 } },
  right_swing = { { 7, 135 }, { 9, 145 }, { 12, 116 }, { 15, 80 }, { 19, 74 } },
  right_raise = { { 7, 48 }, { 9, 48 }, { 12, 20 }, { 15, 6 }, { 19, 6 } },
  right_elbow = { { 7, 100 }, { 10, 104 }, { 13, 10 }, { 16, 14 }, { 23, 55 } },
  right_twist = { { 9, 0 }, { 15, -10 }, { 23, 8 } },
  right_palm = { { 9, -10 }, { 13, 22 }, { 18, 22 } },
  right_wrist = { { 8, -12 }, { 18, -8 } },
  right_wag = { { 10, 18 }, { 14, -20 }, { 19, -8 } },
  left_swing = { { 8, 52 }, { 14, -28 }, { 19, -30 } },
  left_elbow = { { 8, 55 }, { 14, 98 }, { 19, 95 } },
  left_raise = { { 8, 20 }, { 14, 22 } },
  frown = { { 6, 1 }, { 21, 1 } },
  aa = { { 9, 0 }, { 12, 0.7 }, { 16, 0.6 }, { 22, 0 } },
})

return gestures
