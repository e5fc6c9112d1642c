-- A horse of boxes that faces +Z, with one clip: "trot", in place, made for 2.4 m/s.
local Document = require("props.document")

local COAT, DARK, LEATHER = { 0.3, 0.13, 0.05 }, { 0.04, 0.025, 0.02 }, { 0.35, 0.03, 0.03 }
local CYCLE, KEYS, BACK = 0.7, 20, 1.05

---Name, parent, place in the parent, then the centre, size and colour of its box.
---@type any[][]
local PARTS = {
  { "body", "root", { 0, BACK, 0 }, { 0, 0, 0 }, { 0.38, 0.48, 1.3 }, COAT },
  { "blanket", "body", { 0, 0, 0 }, { 0, 0.14, 0 }, { 0.4, 0.24, 0.5 }, LEATHER },
  { "neck", "body", { 0, 0.08, 0.55 }, { 0, 0.28, 0 }, { 0.18, 0.66, 0.26 }, COAT },
  { "mane", "neck", { 0, 0, 0 }, { 0, 0.38, -0.15 }, { 0.06, 0.54, 0.08 }, DARK },
  { "head", "neck", { 0, 0.56, 0 }, { 0, 0, 0.16 }, { 0.17, 0.2, 0.52 }, COAT },
  { "tail", "body", { 0, 0.2, -0.65 }, { 0, -0.28, 0 }, { 0.08, 0.6, 0.08 }, DARK },
}

---Degrees about X at each phase, in radians, by the part's name.
---@type table<string, fun(phase: number): number>
local PITCH = {
  body = function(phase) return 1.5 * math.sin(2 * phase) end,
  neck = function(phase) return 35 - 4 * math.sin(2 * phase) end,
  head = function() return 5 end,
  tail = function(phase) return 30 + 6 * math.cos(2 * phase) end,
}

-- In a trot, legs move in diagonal pairs.
for _, leg in ipairs({ { "leftFore", 1, 1 }, { "rightFore", -1, 1 },
                       { "leftHind", 1, -1 }, { "rightHind", -1, -1 } }) do
  local name, side, ahead = table.unpack(leg)
  local hip, shin = { 0.13 * side, -0.15, 0.52 * ahead }, name .. "Shin"
  table.insert(PARTS, { name, "body", hip, { 0, -0.2, 0 }, { 0.13, 0.5, 0.16 }, COAT })
  table.insert(PARTS, { shin, name, { 0, -0.45, 0 }, { 0, -0.22, 0 }, { 0.09, 0.46, 0.09 }, DARK })
  PITCH[name] = function(phase) return -22 * side * ahead * math.cos(phase) end
  PITCH[shin] = function(phase) return 60 * math.max(0, -side * ahead * math.sin(phase)) end
end

---@param document props.Document
---@param nodes table<string, integer>
local function add_trot(document, nodes)
  local trot = { name = "trot", channels = {}, samplers = {} }
  local function add(name, path, value_at)
    local times, values = {}, {}
    for key = 0, KEYS do
      times[key + 1], values[key + 1] = { CYCLE * key / KEYS }, value_at(2 * math.pi * key / KEYS)
    end
    local target, buffer = { node = nodes[name], path = path }, document.buffer
    table.insert(trot.channels, { sampler = #trot.samplers, target = target })
    table.insert(trot.samplers,
      { input = buffer:add_bounded(times), output = buffer:add("f", values) })
  end
  add("body", "translation", function(phase)
    return { 0, BACK - 0.025 - 0.025 * math.cos(2 * phase), 0 }
  end)
  for _, part in ipairs(PARTS) do
    local pitch = PITCH[part[1]]
    if pitch then
      add(part[1], "rotation", function(phase)
        local half = math.rad(pitch(phase)) / 2
        return { math.sin(half), 0, 0, math.cos(half) }
      end)
    end
  end
  document.json.animations = { trot }
end

return function()
  local document = Document.new()
  local nodes = { root = document:node({ name = "root" }) }
  for _, part in ipairs(PARTS) do
    local name, parent, place, centre, size, color = table.unpack(part)
    local node = { name = name, translation = place, mesh = document:box(centre, size, color) }
    nodes[name] = document:node(node, nodes[parent])
  end
  add_trot(document, nodes)
  return document:pack()
end
