-- The hair: a cap, a parted fringe and the ponytail.
local curve = require("mannequin.curve")
local head = require("mannequin.head")
local shapes = require("mannequin.shapes")
local skeleton = require("mannequin.skeleton")
local skin = require("mannequin.skin")
local vec = require("mannequin.vec")

local hair = {}

-- Elevation of the hairline by azimuth: over the brow, round the ear, down to the nape.
local HAIRLINE = { { 0, 36 }, { 45, 30 }, { 75, 4 }, { 95, 0 }, { 120, -28 }, { 180, -42 } }

-- Each lock runs from the parting to its tip: azimuth, elevation, lift, half width.
local LOCKS = {
  { { -22, 68, 0.004, 0.012 }, { -8, 46, 0.013, 0.027 }, { 16, 29, 0.012, 0.021 },
    { 42, 17, 0.006, 0 } },
  { { -10, 76, 0.004, 0.012 }, { 24, 52, 0.015, 0.030 }, { 50, 29, 0.015, 0.024 },
    { 66, 2, 0.008, 0 } },
  { { -22, 60, 0.004, 0.008 }, { -19, 44, 0.012, 0.018 }, { -11, 29, 0.010, 0.014 },
    { 4, 16, 0.005, 0 } },
  { { -24, 66, 0.004, 0.010 }, { -39, 45, 0.014, 0.025 }, { -53, 25, 0.013, 0.020 },
    { -63, 3, 0.007, 0 } },
  { { 60, 58, 0.004, 0.012 }, { 72, 26, 0.014, 0.022 }, { 75, -6, 0.011, 0.015 },
    { 68, -38, 0.012, 0 } },
  { { -56, 60, 0.004, 0.012 }, { -70, 26, 0.014, 0.022 }, { -75, -6, 0.011, 0.015 },
    { -68, -38, 0.012, 0 } },
}

-- The ponytail's radius by link; link 1 is its first joint.
local TAIL_RADIUS = {
  { 1, 0.019, 0.03 }, { 2, 0.041 }, { 3, 0.049 }, { 4, 0.041 }, { 5, 0.026 }, { 6, 0, -0.035 },
}
local TAIL_STEPS, TAIL_SIDES = 4, 20

---@param u number
---@param v number from the hairline, which is tucked into the skin, to the crown
---@return mannequin.Vec
local function cap_point(u, v)
  local azimuth = 360 * u - 180
  local elevation = curve.mix(curve.sample(HAIRLINE, math.abs(azimuth)), 90, v ^ 1.5)
  return head.point(azimuth, elevation, curve.mix(-0.002, 0.013, curve.ease(-0.05, 0.2, v)))
end

---A tapering ridge that lies flat on the head.
---@param lock number[][]
---@return mannequin.Grid
local function lock_grid(lock)
  return shapes.sheet(8, 12, function(u, v)
    local position = 1 + v * (#lock - 1)
    local azimuth, elevation, lift, half_width = table.unpack(curve.spline(lock, position))
    local centre = head.point(azimuth, elevation, lift)
    local outward = (head.point(azimuth, elevation, lift + 1) - centre):unit()
    local behind = head.point(table.unpack(curve.spline(lock, math.max(1, position - 0.1))))
    local ahead = head.point(table.unpack(curve.spline(lock, math.min(#lock, position + 0.1))))
    local across, angle = outward:cross(ahead - behind):unit(), 2 * math.pi * u
    return centre + (across * math.cos(angle) + outward * (0.42 * math.sin(angle))) * half_width
  end)
end

---@return mannequin.Grid
local function tail_grid()
  local tube = { across = vec.X, sides = TAIL_SIDES, steps = 1 }
  for section = 0, (#skeleton.PONYTAIL - 1) * TAIL_STEPS do
    local link = 1 + section / TAIL_STEPS
    local x, y, z = table.unpack(curve.spline(skeleton.PONYTAIL, link))
    local radius = curve.sample(TAIL_RADIUS, link)
    tube[section + 1] = { x, y, z, radius * 1.1, radius * 0.92 }
  end
  -- Grooves along its length read as strands.
  local grid = shapes.tube(tube)
  for section, ring in ipairs(grid) do
    local centre = vec.new(table.unpack(tube[section]))
    for side = 1, #ring, 4 do
      ring[side] = centre + (ring[side] - centre) * 0.8
    end
  end
  return grid
end

---Each joint owns the middle of the link below it, and shares the skin around itself.
---@param _ mannequin.Vec
---@param section integer
---@return mannequin.Weights
local function tail_skin(_, section)
  local link = 0.5 + (section - 1) / TAIL_STEPS
  local upper = math.floor(link)
  local from = upper > 0 and "ponytail" .. upper or "head"
  return skin.mix({ [from] = 1 }, { ["ponytail" .. upper + 1] = 1 }, link - upper)
end

---@param figure mannequin.Mesh
local function add_cap(figure)
  figure:add("hair", shapes.sheet(40, 14, cap_point), head.skin)
end

-- The cap alone, for a head that wears strands.
hair.cropped = { add_to = add_cap }

---@param figure mannequin.Mesh
function hair.add_to(figure)
  add_cap(figure)
  for _, lock in ipairs(LOCKS) do
    figure:add("hair", lock_grid(lock), head.skin)
  end
  figure:add("hair", tail_grid(), tail_skin)
  figure:add("gold", shapes.tube({
    across = vec.X, axis = vec.new(0, 0.45, -0.9):unit(), sides = 14,
    { 0, 1.688, -0.092, 0.034, 0.034 }, { 0, 1.701, -0.115, 0.029, 0.029 },
    { 0, 1.712, -0.137, 0.029, 0.029 }, { 0, 1.714, -0.142, 0, 0 },
  }), head.skin)
end

return hair
