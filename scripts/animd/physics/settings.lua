-- The settings of a chain or a cloth that may change while it runs.
local check = require "animd.common.check"
local live = require "animd.common.live_values"
local native = require "animd.common.native"

local settings = {}

--- `cloth` is the default there, and `only` is where the key is known.
---@type (Setting|{ cloth?: number, only?: string })[]
local SETTINGS = live.in_order(native.body_settings, {
  { key = "stiffness", default = 2, cloth = 0, least = 0 },
  { key = "damping", default = 4, cloth = 2, least = 0 },
  { key = "gravity", default = 1 },
  { key = "wind", default = 1 },
  { key = "lift", default = 0, cloth = 1, least = 0, only = "cloth" },
  { key = "radius", default = 0, cloth = 0.01, least = 0 },
  { key = "mass", default = 1, least = 1e-3, most = 1e3 },
  { key = "stretch", default = 0, least = 0, most = 100 },
  { key = "bending", default = 0, cloth = 0.1, least = 0, most = 1 },
  { key = "structure", default = 0, cloth = 1, least = 0, most = 1, only = "cloth" },
  { key = "shear", default = 0, cloth = 0.3, least = 0, most = 1, only = "cloth" },
  { key = "tether", default = 0, least = 0 },
  { key = "cone", default = 180, least = 0, most = 180 },
  { key = "weight", default = 1, least = 0, most = 1 },
  { key = "inertia", default = 1, least = 0, most = 1, single = true },
  { key = "pin_weight", default = 1, least = 0, most = 1, single = true },
})

---@param kind string
---@return table<string, Checker>
function settings.keys(kind)
  local keys = { pin = check.any, two_way = check.boolean }
  for _, setting in ipairs(SETTINGS) do
    if not setting.only or setting.only == kind then
      keys[setting.key] = check.any
    end
  end
  return keys
end

---@param scope Scope
---@param place Declaration
---@param fields table
---@param body table
function settings.add(scope, place, fields, body)
  for _, setting in ipairs(place.kind == "cloth" and SETTINGS or {}) do
    if fields[setting.key] == nil then
      fields[setting.key] = setting.cloth
    end
  end
  body.at_root, body.at_tip = live.along(scope, place, SETTINGS, fields)
  body.setting_index = {}
  for i, setting in ipairs(SETTINGS) do
    if body.at_root[i].constant ~= 0 or body.at_tip[i].constant ~= 0 then
      body.setting_index[setting.key] = i - 1
    end
  end
end

---@param scope Scope
---@param place Declaration
---@param fields table
---@param body table
function settings.add_pin(scope, place, fields, body)
  local pin = fields.pin
  body.has_pin, body.pins_in_place = pin and true, pin == true
  body.two_way = fields.two_way ~= false
  body.pin = { frame = live.WORLD, offset = live.vector(scope, place, { key = "pin" }, nil) }
  if not pin and fields.pin_weight ~= nil then
    check.fail(place, "pin_weight", "pin_weight needs a `pin`")
  elseif pin and not body.two_way then
    check.fail(place, "two_way", "a pinned tip pulls on its parents, so it needs two_way")
  elseif live.is_anchor(pin) then
    local anchor = check.fields(place, { joint = check.text, offset = check.any }, false, pin)
    body.pin.frame = live.frame(scope, place, anchor.joint)
    body.pin.offset = live.vector(scope, place, { key = "offset" }, anchor.offset)
  elseif pin and pin ~= true then
    body.pin.offset = live.vector(scope, place, { key = "pin" }, pin)
  end
end

return settings
