-- How a clip is retargeted to the character's body: `retarget`, `avatar`, `ground`, `mirror` and
-- `corrections`.
local avatars = require "animd.compiler.avatar"
local check = require "animd.common.check"

local retarget_options = {}

---@class Correction
---@field name string
---@field times number[]
---@field turns number[] Four for each time.

--- A part of a ClipRequest.
---@class FitRequest
---@field retarget? "auto"|"always"|"never"
---@field source_map? AvatarEntry[]
---@field model_map? AvatarEntry[]
---@field root_node? integer
---@field floats? boolean
---@field mirror? boolean
---@field corrections? Correction[]

---@type table<string, Checker>
retarget_options.KEYS = {
  retarget = check.boolean,
  avatar = check.table,
  ground = check.boolean,
  mirror = check.boolean,
  corrections = check.table,
}

local timed_turn = check.tuple(2, check.any, "a { time, rotation } key")

---@param place Declaration
---@param name string
---@param keys any
---@return Correction
local function compile_correction(place, name, keys)
  local correction = { name = name, times = {}, turns = {} }
  local keyed = check.table(keys) and type(keys[1]) == "table"
  keys = keyed and check.entries(place, keys) or { { 0, keys } }
  for i, key in ipairs(keys) do
    check.that(place, name, key, timed_turn)
    correction.times[i] = check.that(place, name, key[1], check.seconds)
    if i > 1 and correction.times[i] <= correction.times[i - 1] then
      check.fail(place, name, "the keys of correction '%s' must be in order of time", name)
    end
    local turn = check.that(place, name, key[2], check.rotation)
    table.move({ turn.x, turn.y, turn.z, turn.w }, 1, 4, 4 * i - 3, correction.turns)
  end
  return correction
end

--- A name that is both a bone and a joint means the bone, so that it suits any body.
---@param rig Rig
---@param place Declaration
---@param name any
---@return integer node
local function find_corrected(rig, place, name)
  local nodes = {}
  for index, node in ipairs(rig.model.nodes) do
    nodes[node.name] = index
  end
  for bone, node in pairs(rig:avatar().bones) do
    nodes[bone] = node
  end
  if not nodes[name] then
    check.unknown(place, "bone or joint", name, check.keys_of(nodes))
  end
  return nodes[name]
end

---@param rig Rig
---@param place Declaration
---@param written? table
---@return table<integer, Correction> by_node
function retarget_options.corrections(rig, place, written)
  local by_node = {}
  for name, keys in pairs(written or {}) do
    local node = find_corrected(rig, place, name)
    if by_node[node] then
      check.fail(place, name, "'%s' and '%s' are the same joint", by_node[node].name, name)
    end
    by_node[node] = compile_correction(place, name, keys)
  end
  return by_node
end

--- The character's corrections go for every borrowed clip, but a clip's own replace them.
---@param scope Scope
---@param place Declaration
---@param fields table
---@return Correction[]
local function all_corrections(scope, place, fields)
  local by_node, list = retarget_options.corrections(scope.rig, place, fields.corrections), {}
  for node, correction in pairs(fields.from and scope.corrections or {}) do
    by_node[node] = by_node[node] or correction
  end
  for _, correction in pairs(by_node) do
    table.insert(list, correction)
  end
  return list
end

--- Fills in `request`, and says whether the clip is changed even if it is the model's own.
---@param scope Scope
---@param place Declaration
---@param fields table
---@param source ModelInfo
---@param request FitRequest
---@return boolean
function retarget_options.add(scope, place, fields, source, request)
  for _, key in ipairs { "retarget", "avatar", "ground" } do
    if fields[key] ~= nil and not fields.from then
      check.fail(place, key, "`%s` is for a clip that is `from` another file", key)
    end
  end
  request.source_map = avatars.entries(place, fields.avatar)
  if fields.avatar then
    avatars.read(place, source, request.source_map)
  end
  local by_name = fields.retarget == false or source.handle == scope.rig.model.handle
  request.retarget = by_name and "never" or fields.retarget and "always" or "auto"
  request.model_map, request.root_node = scope.rig.avatar_entries, scope.root_node
  request.floats, request.mirror = fields.ground == false, fields.mirror
  request.corrections = all_corrections(scope, place, fields)
  return fields.mirror or #request.corrections > 0
end

return retarget_options
