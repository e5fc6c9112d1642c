-- `anim.morph`: a morph's weight from a live value, a curve or a joint's angle.
local check = require "animd.common.check"
local live = require "animd.common.live_values"
local native = require "animd.common.native"
local targets = require "animd.morphs.targets"

local drivers = {}

local KEYS = {
  weight = check.any,
  mode = check.one_of("override", "additive"),
  min = check.number,
  max = check.number,
  curve = check.name,
  joint = check.text,
  angle = check.tuple(2, check.range(-180, 180), "{ from, to }, in degrees from -180 to 180"),
  axis = check.vector,
  mesh = check.text,
  sculpt = check.text,
  from = check.text,
}

--- Derives the sculpted targets. Curves are numbered after morphs, so this comes before the layers.
---@param scope Scope
---@param declarations Declaration[]
---@return table[] sculpts
function drivers.derive(scope, declarations)
  local sculpts = {}
  for _, place in ipairs(declarations) do
    check.that(place, "its name", place.name, check.name)
    local fields = check.fields(place, KEYS)
    if fields.sculpt or fields.from then
      table.insert(sculpts, targets.derive(scope.rig.model, place, fields))
    end
  end
  return sculpts
end

---@param scope Scope
---@param place Declaration
---@param fields table<string, any>
---@param driver table
local function add_joint(scope, place, fields, driver)
  driver.node = scope.rig:joint(place, check.required(place, fields, "joint")) - 1
  driver.from, driver.to = table.unpack(check.required(place, fields, "angle"))
  if math.abs(driver.to - driver.from) < 1e-3 then
    check.fail(place, "angle", "the two ends of `angle` must differ")
  elseif fields.axis then
    local x, y, z = table.unpack(fields.axis)
    local length = math.sqrt(x * x + y * y + z * z)
    if length == 0 then
      check.fail(place, "axis", "axis must have a direction")
    end
    driver.axis = native.vec3(x / length, y / length, z / length)
  elseif math.min(driver.from, driver.to) < 0 then
    check.fail(place, "angle", "an angle is negative only about an `axis`")
  end
end

---@param scope Scope
---@param place Declaration
---@param name string
---@return integer curve From 0.
local function known_curve(scope, place, name)
  for index, known in ipairs(scope.rig.curves) do
    if known == name then
      return index - 1
    end
  end
  error(check.message(place, name, "%s", native.report_name(scope.rig.curves, "curve", name)), 0)
end

---@param scope Scope
---@param place Declaration
---@return table driver, CompiledValue weight
function drivers.compile(scope, place)
  local fields = check.fields(place, KEYS)
  local driver = {
    morphs = targets.find(scope.rig.model, place, place.name --[[@as string]], fields.mesh),
    writes = (fields.weight or fields.curve or fields.joint) ~= nil,
    additive = fields.mode == "additive",
    curve = fields.curve and known_curve(scope, place, fields.curve) or -1,
    node = -1,
    min = fields.min or -math.huge,
    max = fields.max or math.huge,
  }
  if driver.min > driver.max then
    check.fail(place, "min", "needs min <= max")
  elseif fields.joint or fields.angle or fields.axis then
    add_joint(scope, place, fields, driver)
  elseif not driver.writes and (fields.mode or not next(fields, nil)) then
    check.fail(place, nil, "needs `weight`, `curve` or `joint`")
  end
  local default = (fields.curve or fields.joint) and 1 or 0
  return driver, live.number(scope, place, { key = "weight", default = default }, fields.weight)
end

return drivers
