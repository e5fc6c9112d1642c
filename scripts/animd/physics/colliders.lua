-- Colliders: spheres, capsules, boxes and planes, on a joint, on the actor or in the world.
local check = require "animd.common.check"
local live = require "animd.common.live_values"
local native = require "animd.common.native"

local DEFAULT_FRICTION = 0.1
local AXES = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }

local KEYS = {
  joint = check.text,
  space = check.one_of("world"),
  offset = check.any,
  radius = check.any,
  to = check.text,
  to_offset = check.any,
  size = check.any,
  rotation = check.rotation,
  normal = check.vector,
  inside = check.boolean,
  friction = check.any,
}

--- The keys that make each shape, and which no other may have.
local SHAPE_OF_KEY = {
  to = "capsule",
  to_offset = "capsule",
  size = "box",
  rotation = "box",
  normal = "plane",
}

---@param place Declaration
---@param fields table
---@return string
local function shape_of(place, fields)
  local shape, because = "sphere", nil
  for key, implied in pairs(SHAPE_OF_KEY) do
    if fields[key] ~= nil and because and implied ~= shape then
      check.fail(place, key, "`%s` makes it a %s, and `%s` a %s", because, shape, key, implied)
    elseif fields[key] ~= nil then
      shape, because = implied, key
    end
  end
  local round = shape == "sphere" or shape == "capsule"
  if round ~= (fields.radius ~= nil) then
    local advice = "needs `radius` (with `to` for a capsule), or `size`, or `normal`"
    check.fail(place, "radius", round and advice or "a %s has no radius", shape)
  elseif shape == "plane" and fields.inside ~= nil then
    check.fail(place, "inside", "a plane has no inside; turn its normal round")
  end
  return shape
end

---@param place Declaration
---@param fields table
---@param shape string
---@return animd.Vec3[]
local function axes_of(place, fields, shape)
  if shape == "plane" then
    local normal = native.vec3(fields.normal):normalized()
    return { normal:length() > 0 and normal or check.fail(place, "normal", "the normal is zero") }
  end
  local axes = {}
  for i, axis in ipairs(AXES) do
    axes[i] = (fields.rotation or native.quat()) * native.vec3(axis)
  end
  return axes
end

--- What a viewer needs to draw it. A param shows as its name, and other live values not at all.
---@param collider table
---@param fields table
---@return table
local function describe(collider, fields)
  local description = { kind = "collider", name = collider.name, shape = collider.shape }
  for key, value in pairs(fields) do
    if type(value) == "table" or native.is_vec3(value) then
      description[key] = check.vector(value)
    elseif type(value) ~= "function" then
      description[key] = value or nil
    end
  end
  if fields.offset == nil then
    description.offset = { 0, 0, 0 }
  end
  return description
end

---@param scope Scope
---@param place Declaration
---@param in_world? boolean It was declared in anim.world.
---@return table collider, table description
return function(scope, place, in_world)
  local fields = check.fields(place, KEYS)
  fields.space = in_world and "world" or fields.space
  if fields.space and (fields.joint or fields.to) then
    check.fail(place, fields.joint or fields.to, "a collider in the world cannot be on a joint")
  end
  local shape = shape_of(place, fields)
  local frame = fields.space and live.WORLD or live.frame(scope, place, fields.joint)
  local far_frame = fields.to and live.frame(scope, place, fields.to) or frame
  local size = shape == "box" and check.required(place, fields, "size") or nil
  local offset = live.vector(scope, place, { key = "offset" }, fields.offset)
  local far_offset = live.vector(scope, place, { key = "to_offset" }, fields.to_offset)
  local collider = {
    name = place.name,
    shape = shape,
    inside = fields.inside,
    at = { frame = frame, offset = offset },
    to = { frame = far_frame, offset = far_offset },
    axes = axes_of(place, fields, shape),
    radius = live.number(scope, place, { key = "radius", default = 0, least = 0 }, fields.radius),
    size = live.vector(scope, place, { key = "size", least = 0 }, size),
  }
  local friction = { key = "friction", default = DEFAULT_FRICTION, least = 0 }
  collider.friction = live.number(scope, place, friction, fields.friction)
  return collider, describe(collider, fields)
end
