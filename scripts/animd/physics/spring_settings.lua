-- A chain's settings for a VRM spring.
--
-- VRM moves each bone's end once a frame: it keeps 1 - drag of the last move, adds stiffness and
-- gravity times the frame's length, and is put back at the bone's length. For small angles that is
-- a damped spring, whose terms are matched here at the frame rate that avatars are tuned at.

local FRAME_RATE = 60
local USUAL_PHYSICS_RATE = 120
local EARTH = 9.81
--- The solver may jitter above this many hertz.
local STIFFEST = 10
--- VRM's stiffness also damps, against the parent bone. A chain has only the air, which also makes
--- it trail, so no more is added than this damping ratio needs.
local MIN_RATIO = 0.25

--- A chain's tip deflects as far as that of a single bone of the length returned. Each of VRM's
--- bones bends by the same angle, whatever its length.
---@param length number
---@param bones integer
---@return number
local function equal_bone(length, bones)
  return length * (bones + 1) / 2 * (2 * bones + 1) / (3 * bones)
end

---@param joint VrmJoint
---@param length number Of one bone that is equal to the chain.
---@param scale number
---@return table<string, number>
local function settings_at(joint, length, scale)
  local pull = joint.stiffness / FRAME_RATE / length
  local mass = 1 - joint.drag / 2 + pull / 2
  local least = math.min(joint.drag + pull, 2 * MIN_RATIO * math.sqrt(pull * mass))
  -- Heavy drag takes much of the velocity within one substep, where decay is no longer linear.
  local loss = math.min(FRAME_RATE * math.max(joint.drag, least) / mass / USUAL_PHYSICS_RATE, 0.9)
  return {
    stiffness = math.min(FRAME_RATE * math.sqrt(pull / mass) / (2 * math.pi), STIFFEST),
    damping = USUAL_PHYSICS_RATE * math.log(1 / (1 - loss)),
    gravity = math.max(math.min(-joint.gravity.y * FRAME_RATE / mass / EARTH * scale, 1e3), -1e3),
    radius = math.min(joint.radius * scale, 1e6),
  }
end

---@param first VrmJoint
---@param last VrmJoint The one that rotates the last bone.
---@param length number Of the longest strand, in the file's metres.
---@param bones integer In that strand.
---@param scale number The character's.
---@return table
return function(first, last, length, bones, scale)
  local settings = settings_at(first, equal_bone(length, bones), scale)
  for key, at_tip in pairs(settings_at(last, equal_bone(length, bones), scale)) do
    if at_tip ~= settings[key] then
      ---@diagnostic disable-next-line: assign-type-mismatch
      settings[key] = { root = settings[key], tip = at_tip }
    end
  end
  return settings
end
