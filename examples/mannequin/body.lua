-- Everything below the head: tunic, arms, hands, legs and boots. Limbs are modelled on the left.
local curve = require("mannequin.curve")
local shapes = require("mannequin.shapes")
local skin = require("mannequin.skin")
local vec = require("mannequin.vec")

local body = {}

local spine_skin = skin.along(2, "hips", {
  { "spine", 1.02, 1.12 }, { "chest", 1.12, 1.24 }, { "upperChest", 1.22, 1.34 },
})
local neck_skin = skin.along(2, "upperChest", { { "neck", 1.41, 1.47 }, { "head", 1.48, 1.54 } })
local arm_skin = skin.along(1, "leftShoulder", {
  { "leftUpperArm", 0.10, 0.19 }, { "leftLowerArm", 0.395, 0.475 }, { "leftHand", 0.655, 0.70 },
})
local leg_skin = skin.along(2, "hips", {
  { "leftUpperLeg", 1.01, 0.85 }, { "leftLowerLeg", 0.57, 0.45 }, { "leftFoot", 0.16, 0.08 },
})
local toe_skin = skin.along(3, "leftFoot", { { "leftToes", 0.085, 0.13 } })

---The hem follows the thighs so they stay under it; the top corners follow the collarbones.
---@param point mannequin.Vec
---@return mannequin.Weights
local function tunic_skin(point)
  local x, y = point[1], point[2]
  if y < 1.01 then
    local left = leg_skin(point)
    return skin.mix(skin.mirrored(left), left, curve.ease(-0.06, 0.06, x))
  end
  local shoulder = { [x > 0 and "leftShoulder" or "rightShoulder"] = 1 }
  local pull = curve.ease(0.05, 0.16, math.abs(x)) * curve.ease(1.26, 1.37, y)
  return skin.mix(spine_skin(point), shoulder, pull)
end

---@param point mannequin.Vec
---@return mannequin.Weights
local function foot_skin(point)
  return skin.mix(toe_skin(point), leg_skin(point), curve.ease(0.08, 0.10, point[2]))
end

---@param sides integer
---@param stations number[][] {y, z, half width, half depth}, rising
---@param x number?
---@return mannequin.Grid
local function upright(sides, stations, x)
  local tube = { across = vec.X, axis = vec.Y, sides = sides }
  for i, station in ipairs(stations) do
    tube[i] = { x or 0, table.unpack(station) }
  end
  return shapes.tube(tube)
end

---@param stations number[][] {x, half depth, half height}, outwards along the left arm
---@return mannequin.Grid
local function sleeve(stations)
  local tube = { across = vec.Z, axis = vec.X, sides = 14 }
  for i, station in ipairs(stations) do
    tube[i] = { station[1], 1.375, -0.012, station[2], station[3] }
  end
  return shapes.tube(tube)
end

---@param figure mannequin.Mesh
local function add_tunic(figure)
  figure:add("tunic", upright(28, {
    { 0.865, -0.002, 0.186, 0.122 }, { 0.93, -0.004, 0.173, 0.117 }, { 1.00, 0, 0.147, 0.102 },
    { 1.06, 0.002, 0.124, 0.089 }, { 1.14, 0.005, 0.126, 0.092 }, { 1.22, 0.012, 0.141, 0.106 },
    { 1.29, 0.012, 0.151, 0.110 }, { 1.36, 0, 0.160, 0.094 }, { 1.405, -0.008, 0.140, 0.072 },
    { 1.44, -0.01, 0.085, 0.052 }, { 1.45, -0.01, 0, 0 },
  }), tunic_skin)
  figure:add("gold", upright(28, {
    { 0.856, -0.002, 0.165, 0.100 }, { 0.852, -0.002, 0.188, 0.124 },
    { 0.874, -0.002, 0.188, 0.125 }, { 0.880, -0.002, 0.181, 0.119 },
  }), tunic_skin)
  figure:add("leather", upright(28, {
    { 1.022, 0.001, 0.134, 0.094 }, { 1.028, 0.001, 0.143, 0.103 },
    { 1.070, 0.002, 0.130, 0.096 }, { 1.076, 0.002, 0.119, 0.085 },
  }), tunic_skin)
  local buckle = shapes.ellipsoid(vec.new(0, 1.049, 0.101), vec.new(0.03, 0.028, 0.011))
  figure:add("gold", buckle, tunic_skin)
  for _, button in ipairs({ { 1.15, 0.099 }, { 1.22, 0.118 }, { 1.29, 0.122 } }) do
    local centre = vec.new(0, button[1], button[2])
    figure:add("gold", shapes.ellipsoid(centre, vec.new(0.01, 0.01, 0.006)), tunic_skin)
  end
end

---@param figure mannequin.Mesh
local function add_arms(figure)
  figure:add_pair("tunic", sleeve({
    { 0.07, 0.050, 0.050 }, { 0.12, 0.060, 0.055 }, { 0.17, 0.059, 0.054 },
    { 0.22, 0.057, 0.054 }, { 0.30, 0.055, 0.053 },
  }), arm_skin)
  figure:add_pair("gold", sleeve({
    { 0.288, 0.053, 0.051 }, { 0.293, 0.058, 0.056 }, { 0.308, 0.057, 0.055 },
    { 0.311, 0.042, 0.040 },
  }), arm_skin)
  figure:add_pair("linen", sleeve({
    { 0.29, 0.047, 0.045 }, { 0.35, 0.046, 0.045 }, { 0.40, 0.042, 0.041 },
    { 0.435, 0.040, 0.040 }, { 0.47, 0.042, 0.041 }, { 0.54, 0.040, 0.038 },
  }), arm_skin)
  figure:add_pair("leather", sleeve({
    { 0.526, 0.036, 0.034 }, { 0.528, 0.046, 0.044 }, { 0.56, 0.043, 0.041 },
    { 0.62, 0.035, 0.032 }, { 0.655, 0.033, 0.029 }, { 0.660, 0.022, 0.018 },
  }), arm_skin)
end

---A finger with a slight curl: there are no finger joints, so one shape serves every clip.
---@param z number
---@param knuckle_x number
---@param length number
---@return mannequin.Grid
local function finger(z, knuckle_x, length)
  local tube = { across = vec.Z, sides = 8, steps = 1 }
  for i, station in ipairs({ { -0.25, 0.0105 }, { 0.1, 0.0115 }, { 0.4, 0.011 }, { 0.7, 0.0105 },
                             { 0.9, 0.0095 }, { 0.98, 0.0062 }, { 1.01, 0 } }) do
    local along, radius = station[1], station[2]
    local x, drop = knuckle_x + length * along * (1 - 0.1 * along), 0.42 * length * along * along
    tube[i] = { x, 1.375 - drop, z + (z + 0.01) * 0.14 * along, radius, radius }
  end
  return shapes.tube(tube)
end

---@param figure mannequin.Mesh
local function add_hands(figure)
  figure:add_pair("skin", sleeve({
    { 0.645, 0.026, 0.022 }, { 0.68, 0.027, 0.020 }, { 0.715, 0.040, 0.020 },
    { 0.755, 0.044, 0.016 }, { 0.775, 0.036, 0.011 }, { 0.782, 0, 0 },
  }), arm_skin)
  figure:add_pair("skin", finger(0.019, 0.765, 0.080), arm_skin)
  figure:add_pair("skin", finger(-0.002, 0.770, 0.086), arm_skin)
  figure:add_pair("skin", finger(-0.023, 0.767, 0.080), arm_skin)
  figure:add_pair("skin", finger(-0.043, 0.759, 0.066), arm_skin)
  figure:add_pair("skin", shapes.tube({
    across = vec.Y, sides = 8,
    { 0.685, 1.373, -0.004, 0.014, 0.014 }, { 0.712, 1.366, 0.025, 0.016, 0.017 },
    { 0.738, 1.357, 0.046, 0.012, 0.0125 }, { 0.760, 1.350, 0.055, 0.010, 0.0105 },
    { 0.768, 1.347, 0.058, 0, 0 },
  }), arm_skin)
end

---@param figure mannequin.Mesh
local function add_legs(figure)
  figure:add_pair("trousers", upright(16, {
    { 0.35, -0.002, 0.051, 0.055 }, { 0.44, 0.004, 0.052, 0.055 }, { 0.48, 0.009, 0.052, 0.055 },
    { 0.52, 0.012, 0.054, 0.057 }, { 0.58, 0.011, 0.060, 0.063 }, { 0.70, 0.008, 0.074, 0.079 },
    { 0.81, 0.002, 0.083, 0.089 }, { 0.88, -0.002, 0.080, 0.088 }, { 0.93, 0, 0.060, 0.070 },
    { 0.96, 0, 0, 0 },
  }, 0.085), leg_skin)
  local seat = shapes.ellipsoid(vec.new(0, 0.91, -0.004), vec.new(0.11, 0.075, 0.08))
  figure:add("trousers", seat, tunic_skin)
  figure:add_pair("leather", upright(16, {
    { 0.04, -0.012, 0.040, 0.050 }, { 0.09, -0.008, 0.043, 0.052 }, { 0.15, -0.008, 0.041, 0.046 },
    { 0.23, -0.007, 0.048, 0.052 }, { 0.34, -0.004, 0.058, 0.062 },
  }, 0.085), leg_skin)
  figure:add_pair("leather", upright(16, {
    { 0.327, -0.004, 0.054, 0.058 }, { 0.33, -0.004, 0.064, 0.068 }, { 0.36, -0.002, 0.066, 0.070 },
    { 0.392, 0, 0.068, 0.072 }, { 0.394, 0, 0.048, 0.052 },
  }, 0.085), leg_skin)
end

-- The boot from heel to toe: z, half width, height.
local FOOT_OUTLINE = {
  { -0.072, 0, 0.05 }, { -0.063, 0.028, 0.08 }, { -0.03, 0.043, 0.115 }, { 0.02, 0.046, 0.122 },
  { 0.07, 0.050, 0.088 }, { 0.115, 0.053, 0.069 }, { 0.155, 0.046, 0.062 },
  { 0.181, 0.026, 0.048 }, { 0.189, 0, 0.028 },
}

---@param u number around the section
---@param v number heel to toe
---@return mannequin.Vec
local function upper_point(u, v)
  local along = curve.mix(1, #FOOT_OUTLINE, v)
  local z, half_width, height = table.unpack(curve.spline(FOOT_OUTLINE, along))
  local rise = (height - 0.01) * math.sin(math.pi * u) ^ 0.8
  return vec.new(0.085 + half_width * math.cos(math.pi * u), 0.01 + rise, z)
end

-- The sole from the middle of the tread to the welt: share of the half width, height.
local SOLE_SECTION = { { 0, 0 }, { 0.95, 0 }, { 1.07, 0.003 }, { 1.07, 0.016 }, { 0.9, 0.018 } }

---@param u number around the outline, from the heel
---@param v number from the middle of the tread to the welt
---@return mannequin.Vec
local function sole_point(u, v)
  local along = curve.mix(#FOOT_OUTLINE, 1, math.abs(2 * u - 1))
  local z, half_width = table.unpack(curve.spline(FOOT_OUTLINE, along))
  local spread, y = table.unpack(SOLE_SECTION[math.floor(1.5 + v * 4)])
  local x = 0.085 + half_width * spread * (u < 0.5 and -1 or 1)
  return vec.new(x, y, 0.06 + (z - 0.06) * (0.97 + 0.05 * spread))
end

---@param figure mannequin.Mesh
function body.add_to(figure)
  figure:add("skin", upright(14, {
    { 1.42, -0.01, 0.048, 0.048 }, { 1.48, -0.008, 0.04, 0.041 }, { 1.55, -0.003, 0.044, 0.046 },
  }), neck_skin)
  add_tunic(figure)
  add_arms(figure)
  add_hands(figure)
  add_legs(figure)
  figure:add_pair("leather", shapes.sheet(10, 16, upper_point), foot_skin)
  figure:add_pair("sole", shapes.sheet(32, 4, sole_point), foot_skin)
end

return body
