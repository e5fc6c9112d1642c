-- The five gaits; gait.lua explains the fields. Elbows and wrists peak after the shoulders, which
-- is what makes an arm look loose.

---@type mannequin.Gait
local walk = {
  name = "walk", frames = 30, velocity = { 0, 1.4 }, stance = 17 / 30,
  centre = { 0.075, -0.063 }, retract = { 0.6, 0.6 },
  heel = { { 0, -20, 60 }, { 0.12, 0 }, { 0.3, 0 }, { 0.5, 25 }, { 17 / 30, 46 }, { 0.66, 62 },
           { 0.82, 20 }, { 0.97, -20 }, { 1, -20, 60 } },
  lift = { { 17 / 30, 0, 0.4 }, { 0.69, 0.04 }, { 0.85, 0.026 }, { 0.94, 0.016 }, { 1, 0, -0.3 } },
  trunk = {
    hips_x = { 0, 0.018, 0.3 }, hips_y = { -0.025, 0.017, 0.26, 2 },
    hips_pitch = { 2 }, hips_yaw = { 0, -7, 0 }, hips_roll = { 0, 3, 0.17 },
    torso_pitch = { 1, 0.8, 0.1, 2 }, torso_yaw = { 0, 14, 0.02 }, torso_roll = { 0, -4.2, 0.19 },
  },
  limbs = {
    swing = { -2, 19, 0.53 }, raise = { 16, 1.5, 0.05 }, elbow = { 25, 13, 0.6 },
    wrist = { 8, 4, 0.2 }, wag = { 0, 7, 0.68 }, twist = { -4 }, toe_out = { 5 },
  },
}

---@type mannequin.Gait
local run = {
  name = "run", frames = 22, velocity = { 0, 4 }, stance = 6 / 22,
  centre = { 0.06, -0.115 }, retract = { 0.8, 0.6 },
  heel = { { 0, -8, 100 }, { 0.045, 0 }, { 0.13, 0 }, { 6 / 22, 54 }, { 0.45, 100 }, { 0.62, 75 },
           { 0.8, 12 }, { 0.94, -12 }, { 1, -8, 100 } },
  lift = { { 6 / 22, 0, 1.3 }, { 0.38, 0.19 }, { 0.52, 0.32 }, { 0.7, 0.22 }, { 0.88, 0.1 },
           { 1, 0, -0.8 } },
  trunk = {
    hips_x = { 0, 0.01, 0.16 }, hips_y = { -0.052, 0.03, 0.385, 2 },
    hips_pitch = { 8 }, hips_yaw = { 0, -9, 0.88 }, hips_roll = { 0, 3, 0.12 },
    torso_pitch = { 5, 1.5, 0.18, 2 }, torso_yaw = { 0, 24, 0.89 }, torso_roll = { 0, -4, 0.13 },
  },
  limbs = {
    swing = { -4, 38, 0.39 }, raise = { 17, 3, 0.9 }, elbow = { 88, 16, 0.46 },
    twist = { 3, 8, 0.9 }, shrug = { -2, 2, 0.42, 2 }, wrist = { 14 }, wag = { 0, 7, 0.55 },
    toe_out = { 3 },
  },
}

-- Backwards, the toes land first and the heel leaves last.
---@type mannequin.Gait
local walk_back = {
  name = "walk_back", frames = 30, velocity = { 0, -1 }, stance = 0.6,
  centre = { 0.09, -0.06 }, retract = { 0.9, 0.8 },
  heel = { { 0, 32 }, { 0.2, 0 }, { 0.45, 0 }, { 0.62, -14 }, { 0.8, 16 }, { 1, 32 } },
  lift = { { 0.6, 0 }, { 0.8, 0.05 }, { 1, 0, -0.2 } },
  trunk = {
    hips_x = { 0, 0.02, 0.3 }, hips_y = { -0.027, 0.014, 0.31, 2 },
    hips_pitch = { 3 }, hips_yaw = { 0, 5, 0.02 }, hips_roll = { 0, 2, 0.22 },
    torso_pitch = { 0, 0.6, 0.1, 2 }, torso_yaw = { 0, -9, 0.04 }, torso_roll = { 0, -3, 0.24 },
  },
  limbs = {
    swing = { -1, 13, 0.05 }, raise = { 16 }, elbow = { 27, 9, 0.12 }, wag = { 0, 5, 0.2 },
    twist = { -4 }, toe_out = { 5 },
  },
}

---A side-step whose legs never cross, so that it blends with both walks.
---@param name string
---@param direction number 1 for left, -1 for right
---@return mannequin.Gait
local function strafe(name, direction)
  local widest = direction > 0 and 0.02 or 0.52 -- just after the leading foot lands
  return {
    name = name, frames = 20, velocity = { direction, 0 }, stance = 0.55,
    centre = { 0.235, -0.02 }, retract = { 0.5, 0.5 },
    heel = { { 0, 14 }, { 0.15, 0 }, { 0.35, 0 }, { 0.6, 22 }, { 1, 14 } },
    lift = { { 0.55, 0 }, { 0.76, 0.055 }, { 1, 0, -0.2 } },
    trunk = {
      hips_x = { 0, 0.012, 0.27 }, hips_y = { -0.048, -0.026, widest }, hips_z = { -0.015 },
      hips_pitch = { 5 }, hips_yaw = { 8 * direction, 3, 0.75 }, hips_roll = { 0, 2.5, 0.75 },
      torso_pitch = { 1, 1, widest + 0.1 }, torso_yaw = { -5 * direction, -4, 0.78 },
      torso_roll = { -3 * direction, -3, 0.78 },
      left_raise = { 21, 4, widest + 0.08 }, right_raise = { 21, 4, widest + 0.08 },
    },
    limbs = { swing = { 2, 5, 0.55 }, elbow = { 42, 6, 0.65 }, toe_out = { 8 } },
  }
end

return { walk, run, walk_back, strafe("strafe_left", 1), strafe("strafe_right", -1) }
