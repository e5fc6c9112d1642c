-- Makes a looping, in-place clip from a gait. The left foot strikes at phase 0, the right at 0.5.
local curve = require("mannequin.curve")
local rig = require("mannequin.rig")

local gait = {}

---A sinusoid: mean, amplitude, phase of the peak, and cycles per stride (1 if left out).
---@alias mannequin.Wave number[]

---@class mannequin.Gait
---@field name string
---@field frames integer per stride; even, so that both strikes fall on keys
---@field velocity number[] x and z, m/s
---@field stance number the share of the stride for which a foot is planted
---@field centre number[] the left foot's x and z half way through its stance
---@field retract number[] the share of ground speed a foot has on leaving and on reaching the floor
---@field heel mannequin.Keys by the foot's own phase
---@field lift mannequin.Keys by the foot's own phase
---@field trunk table<string, mannequin.Wave> rig controls
---@field limbs table<string, mannequin.Wave> left rig controls; the right is half a stride later

---@param wave mannequin.Wave
---@param phase number
---@return number
local function oscillate(wave, phase)
  local cycles = wave[4] or 1
  return wave[1] + (wave[2] or 0) * curve.cycle(phase * cycles, (wave[3] or 0) * cycles)
end

---How far a foot is ahead of its centre, in strides: a straight line while it is planted.
---@param style mannequin.Gait
---@param phase number
---@return number
local function lead(style, phase)
  local half = style.stance / 2
  if phase <= style.stance then
    return half - phase
  end
  local swing = { { style.stance, -half, -style.retract[1] }, { 1, half, -style.retract[2] } }
  return curve.sample(swing, phase)
end

---@param controls mannequin.Controls
---@param style mannequin.Gait
---@param side string
---@param phase number since this side's foot struck
local function move_side(controls, style, side, phase)
  local seconds_ahead = lead(style, phase) * style.frames / rig.KEYS_PER_SECOND
  local centre_x = side == "left" and style.centre[1] or -style.centre[1]
  controls[side .. "_foot_x"] = centre_x + style.velocity[1] * seconds_ahead
  controls[side .. "_foot_z"] = style.centre[2] + style.velocity[2] * seconds_ahead
  controls[side .. "_foot_y"] = curve.sample(style.lift, phase)
  controls[side .. "_heel"] = curve.sample(style.heel, phase)
  for name, wave in pairs(style.limbs) do
    controls[side .. "_" .. name] = oscillate(wave, phase)
  end
end

---@param style mannequin.Gait
---@param frame integer
---@return mannequin.Controls
local function controls_at(style, frame)
  local controls, phase = {}, frame % style.frames / style.frames
  for name, wave in pairs(style.trunk) do
    controls[name] = oscillate(wave, phase)
  end
  -- The head undoes most of what the body does, as it does in someone who looks where they go.
  for _, angle in ipairs({ "pitch", "yaw", "roll" }) do
    controls["head_" .. angle] = -0.8 * (controls["hips_" .. angle] + controls["torso_" .. angle])
  end
  move_side(controls, style, "left", phase)
  move_side(controls, style, "right", (phase + 0.5) % 1)
  return controls
end

---@param style mannequin.Gait
---@return mannequin.Clip
function gait.clip(style)
  return {
    name = style.name,
    frames = style.frames,
    controls = function(frame) return controls_at(style, frame) end,
  }
end

return gait
