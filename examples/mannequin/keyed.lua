-- Makes a clip from keys. Times are in frames; rig.lua explains the controls.
local curve = require("mannequin.curve")
local rig = require("mannequin.rig")

---@param keys mannequin.Keys
---@param frames integer
---@param rest number
---@return mannequin.Keys
local function pad(keys, frames, rest)
  local padded = table.move(keys, 1, #keys, 2, { { 0, rest } })
  if keys[#keys][1] < frames then
    table.insert(padded, { frames, rest })
  end
  return padded
end

---A track starts in the stance, and ends there unless it has a key on the last frame, so clips
---with one stance join each other without a jump.
---@param name string
---@param frames integer
---@param tracks table<string, mannequin.Keys> by control; "both_" stands for left and right
---@param stance? mannequin.Controls at ease if left out
---@return mannequin.Clip
local function keyed(name, frames, tracks, stance)
  stance = stance or {}
  local curves = {}
  for control, value in pairs(stance) do
    curves[control] = { { 0, value } }
  end
  for track, keys in pairs(tracks) do
    for _, side in ipairs({ "left", "right" }) do
      local control = track:gsub("^both", side)
      curves[control] = pad(keys, frames, stance[control] or rig.at_ease(control))
    end
  end
  ---@param frame integer
  ---@return mannequin.Controls
  local function controls(frame)
    local values = {}
    for control, keys in pairs(curves) do
      values[control] = curve.sample(keys, frame)
    end
    return values
  end
  return { name = name, frames = frames, controls = controls, moves_face = true }
end

return keyed
