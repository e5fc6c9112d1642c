-- What IK aims at: a point, or a joint of this actor or of another.
local check = require "animd.common.check"
local functions = require "animd.common.functions"
local live = require "animd.common.live_values"
local native = require "animd.common.native"

local targets = {}

local KEYS = {
  socket = check.text,
  joint = check.text,
  offset = check.any,
  parent = check.boolean,
  actor = check.where("an actor's name or a function", function(value)
    return check.name(value) or check.callback(value)
  end),
}

--- A function that gives an actor, its name or nil, as one that gives an id or 0.
---@param place Declaration
---@param fn function
---@return function
local function giving_id(place, fn)
  table.insert(functions.kept, fn)
  return function(actor)
    local other = fn(actor)
    if type(other) == "string" then
      other = actor.world:actor(other)
    elseif other and getmetatable(other) ~= getmetatable(actor) then
      check.fail(place, "actor", "`actor` must give an actor or a name, not %s", check.show(other))
    end
    return other and native.actor_id(other) or 0
  end
end

---@param inputs Inputs
---@param key string
---@param written table
---@param or_origin? boolean
---@return table
local function on_joint(inputs, key, written, or_origin)
  local scope, place = inputs.scope, inputs.place
  local fields = check.fields(place, KEYS, false, written)
  local is_origin = or_origin and fields.actor and not fields.socket and not fields.joint
  if (fields.socket == nil) == (fields.joint == nil) and not is_origin then
    check.fail(place, key, "%s needs either `socket` or `joint`", key)
  elseif fields.parent and fields.actor then
    check.fail(place, key, "%s is on its `parent` or on an `actor`, not both", key)
  end
  local aim = { joint = fields.socket or fields.joint, actor = check.text(fields.actor) }
  aim.whose = fields.parent and "parent" or aim.actor and "named" or fields.actor and "id" or "own"
  if aim.whose == "own" then
    scope.rig:joint(place, aim.joint)
  elseif not is_origin then
    table.insert(scope.foreign_joints, { place = place, name = aim.joint })
  end
  inputs:vector({ key = "offset" }, fields.offset)
  inputs:number({ key = "actor" }, aim.whose == "id" and giving_id(place, fields.actor) or 0)
  return aim
end

--- Adds a target's inputs, and returns the rest of it.
---@param inputs Inputs
---@param key string
---@param written any
---@param space? string Of a point.
---@param or_origin? boolean An `actor` with no joint stands for its origin.
---@return table
function targets.add(inputs, key, written, space, or_origin)
  if live.is_anchor(written) then
    return on_joint(inputs, key, written, or_origin)
  end
  local scope = inputs.scope
  if not scope.params.by_name[written] and scope.rig:has_node(written) then
    local advice = "no param '%s'; to aim at the joint, write %s = { joint = \"%s\" }"
    check.fail(inputs.place, key, advice, written, key, written)
  end
  inputs:vector({ key = key }, written)
  inputs:number({ key = "actor" }, 0)
  return { whose = "own", in_model_space = space == "model" }
end

--- Keeps a joint that is wanted of other actors in every character that has it. One must.
---@param characters table[]
---@param wanted { place: Declaration, name: string }
local function keep_everywhere(characters, wanted)
  local known, found = {}, false
  for _, character in ipairs(characters) do
    for index, node in ipairs(character.scope.rig.model.nodes) do
      table.insert(known, node.name)
      if node.name == wanted.name then
        character.scope.rig:keep_node(index)
        found = true
      end
    end
  end
  if not found then
    check.unknown(wanted.place, "socket", wanted.name, known)
  end
end

--- Follows the compiling of all the characters.
---@param characters table[]
function targets.resolve(characters)
  for _, character in ipairs(characters) do
    for _, wanted in ipairs(character.scope.foreign_joints) do
      keep_everywhere(characters, wanted)
    end
  end
end

return targets
