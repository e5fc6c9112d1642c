-- Strand hair, from its declaration.
local check = require "animd.common.check"
local choose = require "animd.physics.choose"
local live = require "animd.common.live_values"
local native = require "animd.common.native"
local unit_warnings = require "animd.diagnostics.unit_warnings"
local strands = require "animd.physics.strands"

local MAX_STRANDS = 100000

---@type Setting[]
local SETTINGS = live.in_order(native.hair_settings, {
  { key = "stiffness", default = 4, least = 0 },
  { key = "bending", default = 0.1, least = 0, most = 1 },
  { key = "damping", default = 4, least = 0 },
  { key = "gravity", default = 1 },
  { key = "wind", default = 1 },
  { key = "radius", default = 0, least = 0 },
  { key = "weight", default = 1, least = 0, most = 1 },
  { key = "falloff", default = 0.4, least = 0, most = 1, single = true },
  { key = "inertia", default = 1, least = 0, most = 1, single = true },
  { key = "detail", default = 1, least = 0, most = 1, single = true },
})

local KEYS = {
  strands = check.any,
  node = check.text,
  joint = check.text,
  space = check.one_of("model", "joint"),
  scale = check.range(1e-6, 1e6, "a positive number"),
  offset = check.vector,
  rotation = check.rotation,
  points = check.count(2, 64),
  flow = check.any,
  colliders = check.names,
  settle = check.range(0, 60),
  sleep = check.boolean,
  cosmetic = check.boolean,
  -- Only passed on to renderers.
  color = check.tuple(3, check.range(0, 1), "{ red, green, blue }, each from 0 to 1"),
  width = check.range(1e-6, 1, "a number of metres, up to 1"),
  followers = check.count(0, 255),
}
for _, setting in ipairs(SETTINGS) do
  KEYS[setting.key] = check.any
end

---@param scope Scope
---@param place Declaration
---@param fields table
---@param hair table
local function add_settings(scope, place, fields, hair)
  -- A stiffness that is given for the tip is meant as it stands.
  if fields.falloff == nil and check.table(fields.stiffness) then
    fields.falloff = 0
  end
  hair.at_root, hair.at_tip = live.along(scope, place, SETTINGS, fields)
  hair.flow = live.vector(scope, place, { key = "flow" }, fields.flow)
end

---@param scope Scope
---@param place Declaration
---@param collider_names string[]
---@return table hair, table description
return function(scope, place, collider_names)
  local fields = check.fields(place, KEYS)
  local rotation = fields.rotation or native.quat()
  local hair = {
    name = place.name,
    frame = live.frame(scope, place, fields.joint),
    cosmetic = fields.cosmetic,
    sleeps = fields.sleep ~= false,
    settle = fields.settle,
    colliders = choose.colliders(scope, place, fields.colliders, collider_names),
    on_joint = fields.space == "joint",
    scale = (fields.scale or 1) * scope.scale,
    offset = fields.offset,
    rotation = { rotation.x, rotation.y, rotation.z, rotation.w },
    resample = fields.points,
  }
  add_settings(scope, place, fields, hair)
  local packed, count = strands.read(place, check.required(place, fields, "strands"), fields.node)
  if count > MAX_STRANDS then
    check.fail(place, "strands", "has %d strands, and the limit is %d", count, MAX_STRANDS)
  end
  if not fields.scale then
    unit_warnings.check_strand(scope, place, strands.first_length(packed))
  end
  hair.packed = packed
  return hair,
    {
      kind = "hair",
      name = place.name,
      cosmetic = fields.cosmetic == true,
      joint = fields.joint,
      strands = count,
      color = fields.color,
      width = fields.width,
      followers = fields.followers,
    }
end
