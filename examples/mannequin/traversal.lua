-- Clips whose root motion is made to be warped. Times are in frames; rig.lua explains the controls.
-- They start and end at ease.
local keyed = require("mannequin.keyed")

---The feet's z is keyed from where the clip starts, so a planted foot stays as the root travels.
---@param name string
---@param frames integer
---@param tracks table<string, mannequin.Keys>
---@return mannequin.Clip
local function travelling(name, frames, tracks)
  local clip = keyed(name, frames, tracks)
  local keyed_controls = clip.controls
  function clip.controls(frame)
    local controls = keyed_controls(frame)
    controls.left_foot_z = controls.left_foot_z - controls.travel
    controls.right_foot_z = controls.right_foot_z - controls.travel
    return controls
  end
  return clip
end

local lunge = travelling("lunge", 30, {
  travel = { { 3, 0 }, { 6, 0.3 }, { 12, 1.5 }, { 17, 1.56 }, { 27, 2 }, { 30, 2 } },
  hips_y = { { 3, -0.16 }, { 8, -0.16 }, { 13, -0.32 }, { 17, -0.3 }, { 25, -0.08 } },
  hips_yaw = { { 3, -18 }, { 12, 28 }, { 17, 28 } },
  hips_pitch = { { 4, 12 }, { 12, 14 }, { 18, 12 } },
  torso_yaw = { { 3, -25 }, { 12, 28 }, { 17, 26 } },
  torso_pitch = { { 4, 10 }, { 12, 8 }, { 18, 8 } },
  head_yaw = { { 3, 36 }, { 12, -50 }, { 17, -48 } },
  head_pitch = { { 4, -16 }, { 17, -14 } },
  right_foot_z = { { 3, -0.01 }, { 7, 0.8 }, { 12, 1.99 }, { 30, 1.99 } },
  right_foot_y = { { 3, 0 }, { 7, 0.24 }, { 12, 0 } },
  right_heel = { { 3, 0 }, { 10, -18 }, { 13, 0 } },
  left_foot_z = { { 6, -0.01 }, { 9, 0.42 }, { 13, 0.92 }, { 19, 0.92 }, { 27, 1.99 },
                  { 30, 1.99 } },
  left_foot_y = { { 6, 0 }, { 9, 0.14 }, { 13, 0 }, { 19, 0 }, { 23, 0.12 }, { 27, 0 } },
  left_heel = { { 3, 0 }, { 7, 45 }, { 19, 45 }, { 26, 0 } },
  right_swing = { { 4, -30 }, { 8, 20 }, { 12, 98 }, { 18, 94 } },
  right_sweep = { { 6, 0 }, { 12, -50 }, { 18, -48 } },
  right_elbow = { { 4, 110 }, { 8, 95 }, { 12, 4 }, { 18, 10 } },
  right_wag = { { 4, -20 }, { 12, -50 }, { 18, -50 } },
  left_swing = { { 4, 45 }, { 12, -45 }, { 18, -40 } },
  left_raise = { { 12, 35 }, { 18, 35 } },
  left_elbow = { { 4, 80 }, { 12, 25 }, { 18, 25 } },
  frown = { { 3, 1 }, { 20, 1 } },
  aa = { { 6, 0 }, { 11, 0.8 }, { 18, 0 } },
})

local vault = travelling("vault", 36, {
  travel = { { 4, 0.15 }, { 9, 0.5 }, { 15, 1.05 }, { 21, 1.6 }, { 27, 2 }, { 32, 2.1 },
             { 36, 2.1 } },
  rise = { { 4, 0 }, { 9, 0.8 }, { 12, 1 }, { 18, 1 }, { 21, 0.86 }, { 25, 0.3 }, { 27, 0 } },
  hips_y = { { 4, -0.18 }, { 9, -0.5 }, { 14, -0.64 }, { 18, -0.62 }, { 21, -0.5 }, { 26, -0.1 },
             { 30, -0.26 } },
  hips_pitch = { { 4, 18 }, { 10, 28 }, { 16, 5 }, { 23, -4 }, { 30, 18 } },
  hips_roll = { { 6, 0 }, { 13, -26 }, { 18, -26 }, { 25, 0 } },
  torso_pitch = { { 4, 14 }, { 11, 28 }, { 18, 16 }, { 24, 4 }, { 30, 14 } },
  torso_roll = { { 6, 0 }, { 13, -18 }, { 18, -18 }, { 25, 0 } },
  head_pitch = { { 4, -20 }, { 11, -32 }, { 20, -6 }, { 30, -18 } },
  head_roll = { { 6, 0 }, { 13, 26 }, { 18, 26 }, { 25, 0 } },
  both_foot_z = { { 4, -0.01 }, { 9, 0.3 }, { 15, 1.25 }, { 21, 1.95 }, { 27, 2.09 },
                  { 36, 2.09 } },
  both_foot_y = { { 4, 0 }, { 14, 0.08 }, { 20, 0.08 }, { 27, 0 } },
  left_foot_x = { { 6, 0.105 }, { 14, -0.32 }, { 18, -0.3 }, { 26, 0.105 } },
  right_foot_x = { { 6, -0.105 }, { 14, -0.56 }, { 18, -0.52 }, { 26, -0.105 } },
  both_heel = { { 2, 0 }, { 7, 40 }, { 18, 10 }, { 25, 25 }, { 28, 0 } },
  left_swing = { { 3, -25 }, { 9, 85 }, { 15, 32 }, { 20, -20 }, { 28, 25 } },
  left_raise = { { 9, 25 }, { 15, 45 }, { 20, 45 }, { 27, 40 } },
  left_elbow = { { 4, 40 }, { 10, 6 }, { 19, 6 }, { 28, 40 } },
  left_wrist = { { 6, 8 }, { 11, -60 }, { 18, -60 }, { 23, 8 } },
  right_swing = { { 3, -25 }, { 10, 55 }, { 20, 35 }, { 28, 25 } },
  right_raise = { { 8, 30 }, { 16, 65 }, { 27, 45 } },
  right_elbow = { { 6, 55 }, { 28, 40 } },
  aa = { { 4, 0 }, { 9, 0.6 }, { 20, 0 } },
})

return { lunge, vault }
