-- Turns named controls into joint rotations. Clips are written in these controls.
--
-- hips_x, _y, _z                       offset from rest, metres
-- hips_, torso_, head_pitch/yaw/roll   degrees, as in quat.euler, each on top of the one before
-- For SIDE left or right, with the same meaning on both sides:
-- SIDE_shrug                           raises the collarbone
-- SIDE_swing, _raise, _sweep           upper arm from hanging: forward, sideways, round to in front
-- SIDE_twist                           turns the upper arm outwards
-- SIDE_elbow, _palm                    bends the elbow; turns the palm from inwards to forwards
-- SIDE_wrist, _wag                     bends the hand towards the palm; towards the thumb
-- SIDE_foot_x, _y, _z                  the spot on the floor under the flat foot's ankle (x is +X)
-- SIDE_heel, _toe_out                  lifts the heel (the toes, if negative); turns the foot out
-- body_pitch, _yaw, _y                 turns the posed body about its hips, and lifts it, feet too
-- travel, rise                         move the root ahead and up, for root motion
-- blink, smile, aa, frown              morph weights
local curve = require("mannequin.curve")
local quat = require("mannequin.quat")
local skeleton = require("mannequin.skeleton")
local vec = require("mannequin.vec")

local rig = { KEYS_PER_SECOND = 30 }

---@alias mannequin.Controls table<string, number>

---@class mannequin.Clip
---@field name string
---@field frames integer its length; there is one key more
---@field controls fun(frame: integer): mannequin.Controls
---@field moves_face boolean?

---@class mannequin.Pose
---@field hips mannequin.Vec
---@field rotations table<string, mannequin.Quat> relative to the parent
---@field controls mannequin.Controls

-- Standing at ease; controls not named here rest at 0.
local AT_EASE = { hips_y = -0.003, left_foot_x = 0.105, right_foot_x = -0.105 }
for name, value in pairs({ shrug = -5, swing = -2, raise = 15, elbow = 17, twist = -12, palm = -8,
                           wrist = 8, toe_out = 7, foot_z = -0.01 }) do
  AT_EASE["left_" .. name], AT_EASE["right_" .. name] = value, value
end

local THIGH, SHIN = skeleton.offset("leftLowerLeg"), skeleton.offset("leftFoot")
local ANKLE = vec.new(0, skeleton.named.leftFoot.position[2], 0)
local BALL = ANKLE + skeleton.offset("leftToes")
local HEEL = vec.new(0, 0, -0.074)

---@param name string
---@return number
function rig.at_ease(name)
  return AT_EASE[name] or 0
end

---@param pose mannequin.Pose
---@param part string
---@return fun(name: string): number
local function controls_of(pose, part)
  return function(name)
    return pose.controls[part .. "_" .. name] or rig.at_ease(part .. "_" .. name)
  end
end

---Shares one bend equally among some joints.
---@param pose mannequin.Pose
---@param part string
---@param joints string[]
local function bend(pose, part, joints)
  local get, count = controls_of(pose, part), #joints
  local share = quat.euler(get("pitch") / count, get("yaw") / count, get("roll") / count)
  for _, joint in ipairs(joints) do
    pose.rotations[joint] = share
  end
end

---@param pose mannequin.Pose
---@param side string
local function pose_arm(pose, side)
  local get = controls_of(pose, side)
  -- Forearm and hand share the turn of the palm, so that neither joint pinches.
  local half_turn = quat.about(vec.X, -get("palm") / 2)
  local left_rotations = {
    Shoulder = quat.about(vec.Z, get("shrug")),
    UpperArm = quat.about(vec.Z, -get("shrug"))
      * quat.euler(-get("swing"), -get("sweep"), get("raise") - 90)
      * quat.about(vec.X, -get("twist")),
    LowerArm = quat.about(vec.Y, -get("elbow")) * half_turn,
    Hand = half_turn * quat.euler(0, -get("wag"), -get("wrist")),
  }
  for bone, rotation in pairs(left_rotations) do
    pose.rotations[side .. bone] = side == "left" and rotation or rotation:mirrored()
  end
end

---The law of cosines for thigh and shin.
---@param reach number from hip to ankle
---@return number hip degrees by which the thigh leaves the straight line
---@return number knee degrees of bend
local function leg_angles(reach)
  local thigh, shin = THIGH:length(), SHIN:length()
  -- Clamping would hide a sliding foot, so a target out of reach is an error in the clip.
  if reach > thigh + shin then
    error(("a foot is %.4f m out of reach"):format(reach - thigh - shin), 0)
  end
  return math.deg(math.acos((thigh ^ 2 + reach ^ 2 - shin ^ 2) / (2 * thigh * reach))),
    180 - math.deg(math.acos((thigh ^ 2 + shin ^ 2 - reach ^ 2) / (2 * thigh * shin)))
end

---Two-bone IK, with the knee pointing the same way as the foot.
---@param hip_to_ankle mannequin.Vec
---@param heading mannequin.Quat
---@return mannequin.Quat thigh in model space
---@return mannequin.Quat knee relative to the thigh
local function solve_leg(hip_to_ankle, heading)
  local rest = THIGH + SHIN
  local rest_hip, rest_knee = leg_angles(rest:length())
  local hip, knee = leg_angles(hip_to_ankle:length())
  local aim = heading * quat.between(rest:unit(), heading:inverse():rotate(hip_to_ankle:unit()))
  return aim * quat.about(vec.X, rest_hip - hip), quat.about(vec.X, knee - rest_knee)
end

---The foot rolls about its ball or its heel, so whichever touches the floor does not slide.
---@param pose mannequin.Pose
---@param side string
local function pose_leg(pose, side)
  local get, rotations = controls_of(pose, side), pose.rotations
  local heading = quat.about(vec.Y, side == "left" and get("toe_out") or -get("toe_out"))
  local foot = heading * quat.about(vec.X, get("heel"))
  local pivot = get("heel") > 0 and BALL or HEEL
  local spot = vec.new(get("foot_x"), get("foot_y"), get("foot_z"))
  local ankle = spot + heading:rotate(pivot) + foot:rotate(ANKLE - pivot)
  local hip = pose.hips + rotations.hips:rotate(skeleton.offset(side .. "UpperLeg"))
  local thigh, knee = solve_leg(ankle - hip, heading)
  local toes_bent = math.max(0, get("heel")) * curve.ease(0.09, 0, get("foot_y"))
  rotations[side .. "UpperLeg"] = rotations.hips:inverse() * thigh
  rotations[side .. "LowerLeg"] = knee
  rotations[side .. "Foot"] = (thigh * knee):inverse() * foot
  rotations[side .. "Toes"] = quat.about(vec.X, -toes_bent)
end

---Comes after the legs are solved, so that they keep their bend in a roll or a fall.
---@param pose mannequin.Pose
local function carry(pose)
  if pose.controls.body_pitch or pose.controls.body_yaw or pose.controls.body_y then
    local get = controls_of(pose, "body")
    pose.rotations.hips = quat.euler(get("pitch"), get("yaw"), 0) * pose.rotations.hips
    pose.hips = pose.hips + vec.Y * get("y")
  end
end

---@param controls mannequin.Controls
---@return mannequin.Pose
local function solve(controls)
  local pose = { controls = controls, rotations = {}, hips = skeleton.named.hips.position }
  local get = controls_of(pose, "hips")
  pose.hips = pose.hips + vec.new(get("x"), get("y"), get("z"))
  bend(pose, "hips", { "hips" })
  bend(pose, "torso", { "spine", "chest", "upperChest" })
  bend(pose, "head", { "neck", "head" })
  for _, side in ipairs({ "left", "right" }) do
    pose_arm(pose, side)
    pose_leg(pose, side)
  end
  carry(pose)
  return pose
end

---@param clip mannequin.Clip
---@return mannequin.Pose[] poses one for each key
function rig.bake(clip)
  local poses = {}
  for frame = 0, clip.frames do
    local ok, result = pcall(solve, clip.controls(frame))
    poses[frame + 1] = ok and result or error(("%s, frame %d: %s"):format(clip.name, frame, result))
  end
  return poses
end

return rig
