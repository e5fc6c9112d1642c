-- A `stride` part: legs that turn and stretch to the actor's velocity.
local Inputs = require "animd.rigging.inputs"
local check = require "animd.common.check"
local joints = require "animd.rigging.joints"
local legs = require "animd.rigging.legs"
local stages = require "animd.rigging.stages"

local DEFAULT_SMOOTH, DEFAULT_MAX_STRETCH, DEFAULT_MAX_ANGLE = 0.1, 1.6, 75

local KEYS = {
  velocity = check.any,
  weight = check.any,
  pelvis = check.text,
  chest = check.where("a joint's name or false", function(value)
    return value == false or check.text(value)
  end),
  max_stretch = check.range(1, 4, "a factor from 1 to 4"),
  max_angle = check.range(0, 90, "from 0 to 90 degrees"),
  smooth = check.seconds,
}

--- The joints from above the pelvis to the chest, which take back its turn.
---@param scope Scope
---@param place Declaration
---@param pelvis integer
---@param written? string|false
---@param leg_count integer
---@return integer[]
local function find_trunk(scope, place, pelvis, written, leg_count)
  local bones = scope.rig:avatar().bones
  local usual = written == nil and leg_count == 2 and (bones.chest or bones.spine)
  local chest = written and scope.rig:joint(place, written) or usual
  local path = chest and joints.path(scope, pelvis, chest) or {}
  if written and #path < 2 then
    check.fail(place, "chest", "its chest must be a joint below its pelvis, or false")
  end
  local trunk = { table.unpack(path, 2) }
  for _, node in ipairs(trunk) do
    scope.rig:keep_node(node)
  end
  return trunk
end

---@param scope Scope
---@param character table
---@param place Declaration
---@return table description
return function(scope, character, place)
  local fields, entries = check.fields(place, KEYS, true)
  if character.has_stride then
    check.fail(place, nil, "a character can have one stride")
  end
  character.has_stride = true
  local inputs, chains, feet = Inputs.new(scope, place), {}, {}
  inputs:number({ key = "weight", default = 1, least = 0, most = 1 }, fields.weight)
  inputs:vector({ key = "velocity" }, fields.velocity)
  for i, written in ipairs(#entries > 0 and entries or { "left_leg", "right_leg" }) do
    chains[i] = legs.compile(scope, place, written, legs.KEYS)
    feet[i] = joints.name(scope, chains[i].nodes[#chains[i].nodes])
  end
  local pelvis = legs.pelvis(scope, place, chains, fields.pelvis, "")
  stages.add(character, {
    kind = "stride",
    name = place.name,
    legs = chains,
    pelvis = pelvis,
    trunk = find_trunk(scope, place, pelvis, fields.chest, #chains),
    has_velocity = fields.velocity ~= nil,
    max_stretch = fields.max_stretch or DEFAULT_MAX_STRETCH,
    max_angle = fields.max_angle or DEFAULT_MAX_ANGLE,
    smooth = fields.smooth or DEFAULT_SMOOTH,
  }, inputs.list)
  return { kind = "stride", name = place.name, joints = feet }
end
