-- The head. Its shape is a formula, so that the face and the hair can be laid exactly on it.
local curve = require("mannequin.curve")
local shapes = require("mannequin.shapes")
local skin = require("mannequin.skin")
local vec = require("mannequin.vec")

local head = { skin = skin.rigid("head") }

local CENTRE = vec.new(0, 1.612, 0.006)
local HALF_WIDTH, HALF_HEIGHT, HALF_DEPTH = 0.108, 0.128, 0.114

---An egg whose lower half narrows and slides forward into a chin.
---@param height number -1 at the chin to 1 at the crown
---@return number half_width
---@return number half_depth
---@return number forward
local function section(height)
  local ring = math.max(0, 1 - math.abs(height) ^ 2.3) ^ (1 / 2.15)
  local jaw = math.min(0, height) ^ 2
  return HALF_WIDTH * ring * (1 - 0.2 * jaw), HALF_DEPTH * ring * (1 - 0.22 * jaw), 0.036 * jaw
end

---@param azimuth number degrees from the front towards the left
---@param elevation number degrees above the eyes
---@param lift number metres off the skin
---@return mannequin.Vec
function head.point(azimuth, elevation, lift)
  local height, around = math.sin(math.rad(elevation)), math.rad(azimuth)
  local half_width, half_depth, forward = section(height)
  local offset = vec.new(
    half_width * math.sin(around), HALF_HEIGHT * height, forward + half_depth * math.cos(around)
  )
  return CENTRE + offset + offset:unit() * lift
end

---Projects a point of the front view onto the face.
---@param x number
---@param y number
---@param lift number metres in front of the skin
---@return mannequin.Vec
function head.face_point(x, y, lift)
  local half_width, half_depth, forward = section((y - CENTRE[2]) / HALF_HEIGHT)
  local depth = half_depth * math.sqrt(1 - (x / half_width) ^ 2)
  return vec.new(x, y, CENTRE[3] + forward + depth + lift)
end

---@param point mannequin.Vec on the face
---@return mannequin.Vec
function head.face_normal(point)
  local x, y, step = point[1], point[2], 1e-4
  local here = head.face_point(x, y, 0)
  local across, up = head.face_point(x + step, y, 0) - here, head.face_point(x, y + step, 0) - here
  return across:cross(up):unit()
end

---@param figure mannequin.Mesh
function head.add_to(figure)
  figure:add("skin", shapes.sheet(36, 26, function(u, v)
    return head.point(360 * u, curve.mix(-90, 90, v), 0)
  end), head.skin)
  local nose = shapes.ellipsoid(head.face_point(0, 1.574, -0.002), vec.new(0.0105, 0.0095, 0.013))
  figure:add("skin", nose, head.skin)
  local ear = shapes.ellipsoid(head.point(92, -11, 0.002), vec.new(0.012, 0.025, 0.017))
  figure:add_pair("skin", ear, head.skin)
end

return head
