-- A clip's `warps`: windows in which its root motion is bent toward a target.
local Inputs = require "animd.rigging.inputs"
local check = require "animd.common.check"
local live = require "animd.common.live_values"
local targets = require "animd.rigging.targets"

local MAX_WARPS = 64
local NO_LIMIT = 1e15

local KEYS = {
  from = check.any,
  to = check.any,
  target = check.any,
  space = check.one_of("world", "model"),
  face = check.any,
  stop_short = check.any,
  weight = check.any,
  joint = check.text,
  max_distance = check.range(0, 1e9, "a number of metres"),
  max_angle = check.range(0, 180, "from 0 to 180 degrees"),
}

---@param scope Scope
---@param place Declaration
---@param fields table
---@return table
local function compile_warp(scope, place, fields)
  local inputs = Inputs.new(live.on_demand(scope), place)
  local written = check.required(place, fields, "target")
  local target = targets.add(inputs, "target", written, fields.space, true)
  if target.whose == "parent" or target.whose == "own" and target.joint then
    check.fail(place, "target", "a warp's target must be a point, or be on another `actor`")
  elseif fields.space and target.whose ~= "own" then
    check.fail(place, "space", "`space` is for a target that is a point")
  end
  inputs:number({ key = "weight", default = 1, least = 0, most = 1 }, fields.weight)
  inputs:number({ key = "stop_short", default = 0, least = 0 }, fields.stop_short)
  local has_direction = fields.face and fields.face ~= true
  inputs:vector({ key = "face" }, has_direction and fields.face or nil)
  scope.warp_count = scope.warp_count + 1
  return {
    id = scope.warp_count,
    target = target,
    inputs = inputs.list,
    node = fields.joint and scope.rig:joint(place, fields.joint),
    facing = has_direction and "direction" or fields.face and "target" or "animated",
    forward = scope.rig:avatar().forward,
    max_distance = fields.max_distance or NO_LIMIT,
    max_angle = fields.max_angle or NO_LIMIT,
  }
end

---@param scope Scope
---@param leaf CompiledLeaf
---@param written table
---@param phase_of fun(what: string, seconds: any): number
---@return table[]
return function(scope, leaf, written, phase_of)
  local place, warps = leaf.place, {}
  if not scope.root_motion then
    check.fail(place, "warps", 'warps bend root motion; give the character root_motion = "apply"')
  elseif not leaf.travels then
    check.fail(place, "warps", "a masked or additive clip has no root motion to warp")
  elseif (leaf.speed.constant or 1) <= 0 then
    check.fail(place, "warps", "a clip with warps must play forwards")
  elseif written.target or written.to then
    check.fail(place, "warps", "warps is a list; write { { from = A, to = B, target = T } }")
  elseif #written > MAX_WARPS then
    check.fail(place, "warps", "a clip can have %d warps", MAX_WARPS)
  end
  for i, entry in ipairs(check.entries(place, written)) do
    local fields = check.fields(place, KEYS, false, entry)
    local warp = compile_warp(scope, place, fields)
    warp.from = phase_of("a warp's `from`", fields.from or 0)
    warp.to = phase_of("a warp's `to`", fields.to or leaf.duration)
    if warp.to <= warp.from then
      check.fail(place, "warps", "warp %d must end after it starts", i)
    elseif i > 1 and warp.from < warps[i - 1].to then
      check.fail(place, "warps", "warp %d starts before warp %d has ended", i, i - 1)
    end
    warps[i] = warp
  end
  return warps
end
