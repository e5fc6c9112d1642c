-- Lists of names in a part's settings.
local bones = require "animd.physics.bones"
local check = require "animd.common.check"

local choose = {}

local MAX_COLLIDERS = 64

--- Where each of `written` is in `known`, from 0. A name with `*` stands for all that it fits.
---@param place Declaration
---@param what string
---@param written string[]
---@param known string[]
---@return integer[]
function choose.indexes(place, what, written, known)
  local index_of, found = {}, {}
  for index, name in ipairs(known) do
    index_of[name] = index - 1
  end
  for _, pattern in ipairs(written) do
    local names = bones.matching(pattern, known)
    if #names == 0 then
      check.unknown(place, what, pattern, known)
    end
    for _, name in ipairs(names) do
      table.insert(found, index_of[name])
    end
  end
  return found
end

---@param scope Scope
---@param place Declaration
---@param written? string[]
---@param known string[]
---@return integer[]
function choose.colliders(scope, place, written, known)
  for _, name in ipairs(written or {}) do
    if scope.rig:has_node(name) and #bones.matching(name, known) == 0 then
      local advice = 'to make one, add anim.collider "%s" { joint = "%s", radius = ... }'
      check.fail(place, name, "no collider '%s'; " .. advice, name, name, name)
    end
  end
  local found = choose.indexes(place, "collider", written or {}, known)
  if #found > MAX_COLLIDERS then
    check.fail(place, "colliders", "can have at most %d colliders", MAX_COLLIDERS)
  end
  return found
end

return choose
