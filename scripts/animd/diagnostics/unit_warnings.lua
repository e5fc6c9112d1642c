-- Warnings of models and strands that seem to be in other units, or to have another axis up.
local check = require "animd.common.check"
local native = require "animd.common.native"

local unit_warnings = {}

--- Metres. A model in centimetres, or one that was scaled for them twice, is well outside.
local LARGEST, SMALLEST_BODY = 20, 0.05

--- The sides of the box around a model's skin joints, or else around all its nodes.
---@param rig Rig
---@return animd.Vec3, boolean is_skinned
local function extent_of(rig)
  local is_skinned, low, high = false, {}, {}
  for _, node in ipairs(rig.model.nodes) do
    is_skinned = is_skinned or node.is_skin_joint == true
  end
  for _, node in ipairs(rig.model.depth_first) do
    if rig.model.nodes[node].is_skin_joint or not is_skinned then
      local at = rig:rest(node, 1).position
      for i, value in ipairs { at.x, at.y, at.z } do
        low[i], high[i] = math.min(low[i] or value, value), math.max(high[i] or value, value)
      end
    end
  end
  return low[1] and native.vec3(high) - low or native.vec3(), is_skinned
end

--- From a humanoid's knee to its head, at rest.
---@param rig Rig
---@return animd.Vec3?
local function upright_of(rig)
  local bones = rig:avatar().bones
  if bones.head and bones.left_upper_arm and bones.left_lower_leg then
    return rig:rest(bones.head, 1).position - rig:rest(bones.left_lower_leg, 1).position
  end
end

---@param place Declaration
---@param word string
---@param format string
---@param ... any
local function warn(place, word, format, ...)
  native.warn(check.message(place, word, format, ...))
end

---@param rig Rig
---@param place Declaration The character.
---@param scale? number As written. Any says that the units are known, and 1 that all is as meant.
function unit_warnings.check_model(rig, place, scale)
  local extent, is_skinned = extent_of(rig)
  local size = math.max(extent.x, extent.y, extent.z)
  local advice = "its skeleton is %.3g m across; if %s, give the character scale = %g, or else 1"
  -- The nodes of a scene, with its lights and cameras, can well be far apart.
  if not scale and size > LARGEST and (is_skinned or upright_of(rig)) then
    warn(place, "model", advice, size, "the file is in centimetres", 0.01)
  elseif not scale and size > 0 and size < SMALLEST_BODY and upright_of(rig) then
    warn(place, "model", advice, size, "it was exported a hundred times too small", 100)
  end
  local upright = scale ~= 1 and extent.z > 2 * extent.y and upright_of(rig)
  if upright and math.abs(upright.z) > 4 * math.abs(upright.y) then
    advice = "it lies along Z at rest, and Y is up here; export it with +Y up, or give a clip "
      .. 'from such a file up = "z". If it is meant to lie so, give the character scale = 1'
    warn(place, "model", advice)
  end
end

---@param scope Scope
---@param place Declaration The hair.
---@param length number Of a strand, as its file or the script gives it.
function unit_warnings.check_strand(scope, place, length)
  local metres = length * scope.scale
  if metres > 3 and length > 2 * extent_of(scope.rig):length() then
    local advice = "its first strand is %.3g m long; if it is in centimetres, give it scale = 0.01"
    warn(place, "strands", advice .. ", or else scale = 1", metres)
  end
end

return unit_warnings
