-- A glTF document of plain-coloured meshes with flat faces.
local glb = require("mannequin.glb")

---@class props.Document
---@field json table
---@field buffer mannequin.Buffer
local Document = {}
Document.__index = Document

---Of eight corners, whose numbers have a bit each for x, y and z.
Document.BOX_FACES = {
  { 0, 4, 6, 2 }, { 1, 3, 7, 5 }, { 0, 1, 5, 4 }, { 2, 6, 7, 3 }, { 0, 2, 3, 1 }, { 4, 5, 7, 6 },
}

---@return props.Document
function Document.new()
  local json = { asset = { version = "2.0" }, scene = 0, scenes = { { nodes = { 0 } } } }
  json.nodes, json.meshes, json.materials = {}, {}, {}
  return setmetatable({ json = json, buffer = glb.buffer() }, Document)
end

---The first node is the root.
---@param node table
---@param parent? integer
---@return integer index from 0
function Document:node(node, parent)
  table.insert(self.json.nodes, node)
  if parent then
    local above = self.json.nodes[parent + 1]
    above.children = above.children or {}
    table.insert(above.children, #self.json.nodes - 1)
  end
  return #self.json.nodes - 1
end

---@param points number[][]
---@param quads integer[][] corners from 0, counter-clockwise
---@param color number[]
---@return integer index from 0
function Document:mesh(points, quads, color)
  local corners = {}
  for _, quad in ipairs(quads) do
    for _, corner in ipairs({ 1, 2, 3, 1, 3, 4 }) do
      table.insert(corners, { quad[corner] })
    end
  end
  local paint = { baseColorFactor = { color[1], color[2], color[3], 1 }, metallicFactor = 0 }
  table.insert(self.json.materials, { pbrMetallicRoughness = paint })
  table.insert(self.json.meshes, { primitives = { {
    attributes = { POSITION = self.buffer:add_bounded(points, glb.VERTICES) },
    indices = self.buffer:add("H", corners, glb.INDICES),
    material = #self.json.materials - 1,
  } } })
  return #self.json.meshes - 1
end

---@param centre number[]
---@param size number[]
---@param color number[]
---@return integer mesh
function Document:box(centre, size, color)
  local points = {}
  for corner = 0, 7 do
    points[corner + 1] = {}
    for axis = 1, 3 do
      points[corner + 1][axis] = centre[axis] + size[axis] * ((corner >> axis - 1 & 1) - 0.5)
    end
  end
  return self:mesh(points, Document.BOX_FACES, color)
end

---@return string
function Document:pack()
  return glb.pack(self.json, self.buffer)
end

return Document
