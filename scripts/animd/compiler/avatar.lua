-- Which of a model's joints are which parts of a body.
local check = require "animd.common.check"
local declare = require "animd.common.declare"
local native = require "animd.common.native"

local avatars = {}

--- One line of an `avatar` table. With no joints it unmaps the bone or part.
---@class AvatarEntry
---@field name string
---@field joints string[]
---@field is_chain boolean

--- All joints are the model's nodes. Only what is mapped is there.
---@class Avatar
---@field bones table<string, integer>
---@field chains table<string, integer[]> Each from its root to its tip.
---@field gaps table<string, string> Why a bone or part was left out.
---@field facing animd.Quat From +X left, +Y up and +Z forward to model space.
---@field forward animd.Vec3

--- For a limb, the three joints are its upper bone, its lower bone, and its hand or foot.
---@class AvatarPart
---@field nodes integer[]
---@field root integer
---@field middle? integer
---@field tip integer

local LIMBS = {}
for _, side in ipairs { "left_", "right_" } do
  LIMBS[side .. "arm"] = { side .. "upper_arm", side .. "lower_arm", side .. "hand" }
  LIMBS[side .. "leg"] = { side .. "upper_leg", side .. "lower_leg", side .. "foot" }
end

local mapping = check.where("a joint's name, a list of joints or false", function(value)
  return value == false or check.text(value) or check.table(value) and #value > 0
end)

---@param place Declaration
---@param written? table
---@return AvatarEntry[]
function avatars.entries(place, written)
  local entries = {}
  for name, value in pairs(written or {}) do
    check.that(place, "a key of avatar", name, check.name)
    check.that(place, name, value, mapping)
    local entry = { name = name, is_chain = type(value) == "table" }
    entry.joints = entry.is_chain and check.entries(place, value)
      or { value or nil }
    for _, joint in ipairs(entry.joints) do
      check.that(place, name, joint, check.text)
    end
    table.insert(entries, entry)
  end
  return entries
end

---@param place Declaration
---@param model ModelInfo
---@param entries AvatarEntry[]
---@return Avatar
function avatars.read(place, model, entries)
  local avatar, problem = native.read_avatar { model = model.handle, entries = entries }
  if not avatar then
    check.fail(place, problem:match "'(.-)'" or "avatar", "avatar: %s", problem)
  end
  ---@cast avatar -nil
  avatar.forward = avatar.facing * native.vec3(0, 0, 1)
  return avatar
end

---@param rig Rig
---@param place Declaration
---@param name string|Declaration A name, or an `anim.part`.
---@return AvatarPart
function avatars.part(rig, place, name)
  if declare.is(name, "part") then
    ---@cast name Declaration
    check.fields(name, {})
    name = name.name
  end
  local avatar = rig:avatar()
  local nodes = avatar.chains[name]
  if not nodes and avatar.gaps[name] then
    local advice = "the model has no %s: %s; map it in the character's `avatar`"
    check.fail(place, name, advice, name, avatar.gaps[name])
  elseif not nodes then
    check.unknown(place, "part", name, check.keys_of(avatar.chains))
  end
  local part, limb = { nodes = nodes, root = nodes[1], tip = nodes[#nodes] }, LIMBS[name]
  if limb then
    part.root = avatar.bones[limb[1]]
    if avatar.bones[limb[3]] and not avatar.gaps[limb[3]] then
      part.middle, part.tip = avatar.bones[limb[2]], avatar.bones[limb[3]]
    end
  end
  rig:keep_node(nodes[#nodes])
  return part
end

local BODY_PARTS = { "torso", "head", "left_arm", "right_arm", "left_leg", "right_leg" }

--- The joints where a part of a mask begins, and those below it where other parts take over.
---@param rig Rig
---@param place Declaration
---@param name Declaration
---@return integer[] starts, integer[] stops
function avatars.mask_bounds(rig, place, name)
  local avatar, first = rig:avatar(), avatars.part(rig, place, name.name).nodes[1]
  local starts, stops = { first }, {}
  for _, bone in ipairs(LIMBS[name.name] or {}) do
    table.insert(starts, avatar.gaps[bone] and avatar.bones[bone] or first)
  end
  for _, other in ipairs(name.name == "torso" and BODY_PARTS or {}) do
    if other ~= "torso" and avatar.chains[other] then
      table.insert(stops, avatar.chains[other][1])
    end
  end
  return starts, stops
end

return avatars
