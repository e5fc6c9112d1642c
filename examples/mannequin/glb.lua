-- The GLB container: JSON, and accessors packed into one buffer.
local glb = { VERTICES = 34962, INDICES = 34963 }

local COMPONENT_TYPES = { B = 5121, H = 5123, f = 5126 }
local ELEMENT_TYPES = { "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4" }

---Keys are sorted, for the same bytes on every run. Strings must need no escapes.
---@param value any
---@return string
local function to_json(value)
  if type(value) == "string" then
    return '"' .. value .. '"'
  elseif math.type(value) == "float" then
    return ("%.9g"):format(value)
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  local items = {}
  if #value > 0 then
    for i, item in ipairs(value) do
      items[i] = to_json(item)
    end
    return "[" .. table.concat(items, ",") .. "]"
  end
  for key, item in pairs(value) do
    items[#items + 1] = to_json(key) .. ":" .. to_json(item)
  end
  table.sort(items)
  return "{" .. table.concat(items, ",") .. "}"
end

---@param bytes string
---@param filler string
---@return string
local function align(bytes, filler)
  return bytes .. filler:rep(-#bytes % 4)
end

---@param elements number[][]
---@param pick fun(a: number, b: number): number
---@return number[] extremes rounded to float32, since they must match the stored data
local function bound(elements, pick)
  local extremes = {}
  for i, extreme in ipairs(elements[1]) do
    for _, element in ipairs(elements) do
      extreme = pick(extreme, element[i])
    end
    extremes[i] = string.unpack("f", string.pack("f", extreme))
  end
  return extremes
end

---@class mannequin.Buffer
---@field pieces string[]
---@field size integer
---@field views table[]
---@field accessors table[]
local Buffer = {}
Buffer.__index = Buffer

---@return mannequin.Buffer
function glb.buffer()
  return setmetatable({ pieces = {}, size = 0, views = {}, accessors = {} }, Buffer)
end

---@param format "B"|"H"|"f" of a component, as string.pack spells it
---@param elements number[][]
---@param target integer? glb.VERTICES or glb.INDICES
---@return integer accessor
function Buffer:add(format, elements, target)
  local width, packed = #elements[1], {}
  local layout = "<" .. format:rep(width)
  for i, element in ipairs(elements) do
    packed[i] = layout:pack(table.unpack(element))
  end
  local bytes = table.concat(packed)
  table.insert(self.accessors, {
    bufferView = #self.views,
    componentType = COMPONENT_TYPES[format],
    count = #elements,
    type = ELEMENT_TYPES[width],
  })
  table.insert(self.views, {
    buffer = 0, byteOffset = self.size, byteLength = #bytes, target = target,
  })
  table.insert(self.pieces, align(bytes, "\0"))
  self.size = self.size + #self.pieces[#self.pieces]
  return #self.accessors - 1
end

---Adds floats with the bounds that glTF asks of positions and key times.
---@param elements number[][]
---@param target integer?
---@return integer accessor
function Buffer:add_bounded(elements, target)
  local index = self:add("f", elements, target)
  local accessor = self.accessors[index + 1]
  accessor.min, accessor.max = bound(elements, math.min), bound(elements, math.max)
  return index
end

---@param document table glTF, which gains its accessors, views and buffer here
---@param buffer mannequin.Buffer
---@return string
function glb.pack(document, buffer)
  document.accessors, document.bufferViews = buffer.accessors, buffer.views
  document.buffers = { { byteLength = buffer.size } }
  local json = align(to_json(document), " ")
  local chunks = string.pack("<I4c4", #json, "JSON") .. json
    .. string.pack("<I4c4", buffer.size, "BIN") .. table.concat(buffer.pieces)
  return string.pack("<c4I4I4", "glTF", 2, 12 + #chunks) .. chunks
end

return glb
