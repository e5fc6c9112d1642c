-- How a character's shapes change the length of its legs, and so of its steps.
local joints = require "animd.rigging.joints"

--- Which of a joint's three scales acts most along a direction of model space.
---@param scope Scope
---@param node integer
---@param direction animd.Vec3
---@return integer
local function main_axis(scope, node, direction)
  local along, axis = scope.rig:rest(node, scope.scale).rotation:inverse() * direction, 1
  for i = 2, 3 do
    axis = math.abs(along[i]) > math.abs(along[axis]) and i or axis
  end
  return axis
end

--- The live numbers that multiply the length of the bone which ends at `leg[index]`.
---@param scope Scope
---@param leg integer[]
---@param index integer
---@param bone animd.Vec3
---@return CompiledValue[]
local function factors_of(scope, leg, index, bone)
  local factors, start = {}, leg[index - 1]
  for _, shape in ipairs(scope.shapes) do
    for _, node in ipairs(shape.nodes) do
      factors[#factors + 1] = node == start and shape.inputs[1] or nil
      if shape.inherit and joints.path(scope, node, start) then
        -- A scale from above the leg does not turn with it, so only its forward part counts.
        local direction = joints.index(leg, node) and bone or scope.rig:avatar().forward
        table.insert(factors, shape.inputs[1 + main_axis(scope, node, direction)])
      end
    end
  end
  return factors
end

--- The avatar's legs, or else the lines down to the joints that a shape is `grounded` on.
---@param scope Scope
---@return integer[][]
local function find_legs(scope)
  local bones, legs = scope.rig:avatar().bones, {}
  for _, side in ipairs { "left", "right" } do
    local hip, ankle = bones[side .. "_upper_leg"], bones[side .. "_foot"]
    legs[#legs + 1] = hip and ankle and joints.path(scope, hip, ankle) or nil
  end
  for _, shape in ipairs(scope.shapes) do
    for _, sole in ipairs(#legs == 0 and shape.soles or {}) do
      local path = joints.path(scope, joints.common_ancestor(scope, shape.soles), sole) or {}
      table.insert(legs, { table.unpack(path, 2) })
    end
  end
  return legs
end

--- Each bone of the legs, with its share of their length. Nil if no shape changes any.
---@param scope Scope
---@param has_stride boolean
---@return table[]?
return function(scope, has_stride)
  if not (scope.root_motion or has_stride) or #scope.shapes == 0 then
    return nil
  end
  local bones, total, changes = {}, 0, false
  for _, leg in ipairs(find_legs(scope)) do
    for index = 2, #leg do
      local bone = joints.at_rest(scope, leg[index]) - joints.at_rest(scope, leg[index - 1])
      local factors = factors_of(scope, leg, index, bone)
      table.insert(bones, { share = bone:length(), factors = factors })
      total, changes = total + bone:length(), changes or #factors > 0
    end
  end
  for _, bone in ipairs(bones) do
    bone.share = bone.share / total
  end
  return changes and total > 0 and bones or nil
end
