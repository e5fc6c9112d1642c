-- Eyes, brows and mouth: thin layers on the head. A morph is the face drawn again with another
-- expression, minus the neutral face.
local curve = require("mannequin.curve")
local head = require("mannequin.head")
local mesh = require("mannequin.mesh")
local shapes = require("mannequin.shapes")

local face = { MORPHS = { "blink", "smile", "aa", "frown" } }

---@alias mannequin.Expression table<string, number> a weight for each morph

local EYE_X, EYE_Y, EYE_HALF_WIDTH = 0.044, 1.601, 0.0225
local MOUTH_Y = 1.544
local LAYER_GAP = 0.0006 -- enough for a depth buffer, too little to see from the side

---A shape between a lower and an upper edge.
---@param layer integer
---@param edges fun(across: number): number, number, number x, bottom, top for -1 to 1
---@return mannequin.Grid
local function patch(layer, edges)
  return shapes.sheet(12, 3, function(u, v)
    local x, bottom, top = edges(-math.cos(math.pi * u))
    return head.face_point(x, curve.mix(bottom, top, v), (layer + 1) * LAYER_GAP)
  end)
end

---@param across number -1 to 1
---@return number height of a unit circle
local function round(across)
  return math.sqrt(math.max(0, 1 - across * across))
end

---Only blink moves the lids, so that it closes them fully on top of any other morph.
---@param x number
---@param blink number
---@return number lower
---@return number upper
local function lids(x, blink)
  local across = (x - EYE_X) / EYE_HALF_WIDTH
  local corner_y, arch = EYE_Y - 0.002 + 0.0015 * across, round(across)
  local closed = corner_y - 0.008 * (1 - across * across)
  return curve.mix(corner_y - 0.015 * arch, closed, blink),
    curve.mix(corner_y + 0.020 * arch, closed, blink)
end

---An ellipse of which only the part between the lids shows.
---@param layer integer
---@param ellipse number[] x and y from the middle of the eye, half width, half height
---@param blink number
---@return mannequin.Grid
local function eye_disc(layer, ellipse, blink)
  return patch(layer, function(across)
    local x, y = EYE_X + ellipse[1] + ellipse[3] * across, EYE_Y + ellipse[2]
    local half_height, lower, upper = ellipse[4] * round(across), lids(x, blink)
    return x, curve.clamp(y - half_height, lower, upper), curve.clamp(y + half_height, lower, upper)
  end)
end

---@param blink number
---@return mannequin.Grid
local function lashes(blink)
  return patch(5, function(across)
    local x = EYE_X + EYE_HALF_WIDTH * across
    local _, upper = lids(x, blink)
    local outer = curve.ease(-0.6, 1, across)
    return x + 0.0012 * outer, upper - 0.0008, upper + 0.0018 + 0.003 * outer
  end)
end

---@param expression mannequin.Expression
---@return mannequin.Grid
local function brow(expression)
  return patch(1, function(across)
    local raise = 0.004 * expression.smile + 0.003 * expression.aa - 0.002 * expression.blink
    local knit = expression.frown * (0.006 * across - 0.005)
    local y = EYE_Y + 0.037 - 0.004 * (across - 0.1) ^ 2 + raise + knit
    local half_height = (0.0028 - 0.001 * across) * round(across) ^ 0.6
    return EYE_X + 0.001 + 0.021 * across - 0.003 * expression.frown, y - half_height,
      y + half_height
  end)
end

---@param expression mannequin.Expression
---@param across number
---@return number x
---@return number lower_lip
---@return number upper_lip
local function lips(expression, across)
  local smile, aa, frown = expression.smile, expression.aa, expression.frown
  local half_width = 0.021 + 0.009 * smile - 0.004 * aa - 0.003 * frown
  local corners = 0.005 + 0.005 * smile - 0.004 * aa - 0.011 * frown
  local y, arch = MOUTH_Y + corners * (across * across - 0.4), round(across)
  return half_width * across, y - (0.0014 + 0.011 * smile + 0.018 * aa) * arch,
    y + (0.0012 + 0.002 * smile + 0.005 * aa) * arch
end

---@param expression mannequin.Expression
---@return mannequin.Grid
local function teeth(expression)
  return patch(2, function(across)
    local x, _, upper_lip = lips(expression, across * 0.82)
    local shown = (0.005 * expression.smile + 0.003 * expression.aa) * round(across) ^ 0.5
    -- Hidden teeth keep a sliver of height, or the neutral mesh would drop their triangles.
    return x, upper_lip - 0.00081 - shown, upper_lip - 0.0008
  end)
end

---@param expression mannequin.Expression
---@return mannequin.Grid
local function cheek(expression)
  return patch(0, function(across)
    local y, half_height = 1.569 + 0.003 * expression.smile, 0.007 * round(across)
    return 0.058 + 0.014 * across, y - half_height, y + half_height
  end)
end

---@param expression mannequin.Expression
---@return table[] features {material, grid}
local function features(expression)
  local blink = expression.blink
  local all = {
    { "white", eye_disc(1, { 0, 0, EYE_HALF_WIDTH, 0.05 }, blink) },
    { "iris", eye_disc(2, { -0.002, 0.001, 0.014, 0.0172 }, blink) },
    { "ink", eye_disc(3, { -0.002, 0.002, 0.008, 0.0102 }, blink) },
    { "white", eye_disc(4, { 0.0035, 0.008, 0.0038, 0.004 }, blink) },
    { "ink", lashes(blink) },
    { "hair", brow(expression) },
    { "blush", cheek(expression) },
  }
  for i = 1, #all do
    all[#all + 1] = { all[i][1], mesh.mirrored(all[i][2]) }
  end
  all[#all + 1] = { "mouth", patch(1, function(across) return lips(expression, across) end) }
  all[#all + 1] = { "white", teeth(expression) }
  return all
end

---@param weights table<string, number> those left out are 0
---@return mannequin.Mesh
local function draw(weights)
  local expression, drawn = {}, mesh.new("face")
  for _, morph in ipairs(face.MORPHS) do
    expression[morph] = weights[morph] or 0
  end
  for _, feature in ipairs(features(expression)) do
    drawn:add(feature[1], feature[2], head.skin, head.face_normal)
  end
  return drawn
end

---@return mannequin.Mesh
function face.build()
  local neutral = draw({})
  neutral.morphs = face.MORPHS
  for _, morph in ipairs(face.MORPHS) do
    local changed = draw({ [morph] = 1 })
    for _, primitive in ipairs(neutral.primitives) do
      local displacements = {}
      for i, position in ipairs(changed:primitive(primitive.material).positions) do
        displacements[i] = position - primitive.positions[i]
      end
      table.insert(primitive.targets, displacements)
    end
  end
  return neutral
end

return face
