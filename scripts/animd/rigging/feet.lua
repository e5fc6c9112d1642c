-- A `feet` part: legs that stand on ground of any height.
local Inputs = require "animd.rigging.inputs"
local check = require "animd.common.check"
local functions = require "animd.common.functions"
local joints = require "animd.rigging.joints"
local legs = require "animd.rigging.legs"
local native = require "animd.common.native"
local stages = require "animd.rigging.stages"

local DEFAULT_SMOOTH, DEFAULT_MAX_TILT = 0.05, 45
--- Defaults as parts of a leg's length.
local MAX_STEP, LOCK_HEIGHT, LOCK_DISTANCE, PROBE = 0.6, 0.02, 0.3, 0.05

local metres = check.range(0, 1e6, "a number of metres")

local KEYS = {
  ground = check.callback,
  pelvis = check.where("a joint's name or false", function(value)
    return value == false or check.text(value)
  end),
  weight = check.any,
  align = check.any,
  lock = check.any,
  lock_height = metres,
  lock_distance = metres,
  max_step = metres,
  max_tilt = check.range(0, 80, "from 0 to 80 degrees"),
  smooth = check.seconds,
}

local LEG_KEYS = { ground = check.any, normal = check.any, planted = check.any }
for key, checker in pairs(legs.KEYS) do
  LEG_KEYS[key] = checker
end

--- The gentler of the slopes on either side, so that the edge of a step is not taken for a ramp.
---@param before? number
---@param here number
---@param after? number
---@return number
local function gentler(before, here, after)
  local up, on = here - (before or here), (after or here) - here
  return up * on <= 0 and 0 or math.abs(up) < math.abs(on) and up or on
end

--- The user's function, as one from a point to a height and a normal, all as numbers. No ground
--- is infinitely far down.
---@param place Declaration
---@param fn function
---@param probe? number How far to look to each side for a normal that it does not give.
---@return function
local function as_numbers(place, fn, probe)
  local function checked(height)
    if height and not check.number(height) then
      check.that(place, "the height that `ground` gives", height, check.number)
    end
    return height
  end
  local function ask(actor, x, y, z)
    return checked((fn(actor, native.vec3(x, y, z))))
  end
  local function finish(actor, x, y, z, height, normal)
    if not checked(height) then
      return -math.huge
    elseif not probe then
      return height
    elseif normal then
      normal = check.that(place, "the normal that `ground` gives", normal, check.vector)
      return height, normal[1], normal[2], normal[3]
    end
    local along_x = gentler(ask(actor, x - probe, y, z), height, ask(actor, x + probe, y, z))
    local along_z = gentler(ask(actor, x, y, z - probe), height, ask(actor, x, y, z + probe))
    return height, -along_x, probe, -along_z
  end
  table.insert(functions.kept, fn)
  return native.wrap_ground(fn, finish, probe ~= nil)
end

---@param inputs Inputs
---@param written any
---@param has_function boolean
---@return table
local function compile_leg(inputs, written, has_function)
  local scope, place = inputs.scope, inputs.place
  local leg, fields = legs.compile(scope, place, written, LEG_KEYS)
  leg.has_ground, leg.has_planted = fields.ground ~= nil, fields.planted ~= nil
  if fields.normal and not leg.has_ground then
    local advice = has_function and "; the function can give one after its height" or ""
    check.fail(place, "normal", "a leg's `normal` goes with its `ground`%s", advice)
  end
  inputs:number({ key = "ground", default = 0 }, fields.ground)
  inputs:vector({ key = "normal" }, fields.normal)
  inputs:flag("planted", fields.planted, false)
  return leg
end

---@param scope Scope
---@param character table
---@param place Declaration
---@return table description
return function(scope, character, place)
  local fields, entries = check.fields(place, KEYS, true)
  local inputs, chains, feet, length = Inputs.new(scope, place), {}, {}, math.huge
  inputs:number({ key = "weight", default = 1, least = 0, most = 1 }, fields.weight)
  inputs:flag("lock", fields.lock, false)
  inputs:flag("align", fields.align, true)
  for i, written in ipairs(#entries > 0 and entries or { "left_leg", "right_leg" }) do
    chains[i] = compile_leg(inputs, written, fields.ground ~= nil)
    local hip, ankle = chains[i].nodes[1], chains[i].nodes[#chains[i].nodes]
    feet[i] = joints.name(scope, ankle)
    length = math.min(length, (joints.at_rest(scope, ankle) - joints.at_rest(scope, hip)):length())
  end
  local rides = false
  for _, level in ipairs(scope.levels) do
    rides = rides or level.actor ~= nil
  end
  stages.add(character, {
    kind = "feet",
    name = place.name,
    legs = chains,
    pelvis = fields.pelvis ~= false
        and legs.pelvis(scope, place, chains, fields.pelvis, ", or false")
      or nil,
    ground = fields.ground and functions.keep(as_numbers(place, fields.ground, PROBE * length)),
    height = fields.ground and functions.keep(as_numbers(place, fields.ground)),
    on_levels = not fields.ground and #scope.levels > 0,
    on_riding_levels = not fields.ground and rides,
    smooth = fields.smooth or DEFAULT_SMOOTH,
    max_step = fields.max_step or MAX_STEP * length,
    max_tilt = fields.max_tilt or DEFAULT_MAX_TILT,
    lock_height = fields.lock_height or LOCK_HEIGHT * length,
    lock_distance = fields.lock_distance or LOCK_DISTANCE * length,
  }, inputs.list)
  return { kind = "feet", name = place.name, joints = feet }
end
