-- Skin weights, as functions of where a vertex lies.
local curve = require("mannequin.curve")
local skeleton = require("mannequin.skeleton")

local skin = {}

---@alias mannequin.Weights table<string, number> by joint name
---@alias mannequin.Skinner fun(point: mannequin.Vec): mannequin.Weights

---@param from mannequin.Weights
---@param to mannequin.Weights
---@param amount number
---@return mannequin.Weights
function skin.mix(from, to, amount)
  local mixed = {}
  for name, weight in pairs(from) do
    mixed[name] = weight * (1 - amount)
  end
  for name, weight in pairs(to) do
    mixed[name] = (mixed[name] or 0) + weight * amount
  end
  return mixed
end

---@param name string
---@return mannequin.Skinner
function skin.rigid(name)
  return function()
    return { [name] = 1 }
  end
end

---Hands the skin from joint to joint along one axis.
---@param axis integer 1, 2 or 3
---@param first string
---@param handovers table[] {joint, coordinate where it starts to pull, where it has it all}
---@return mannequin.Skinner
function skin.along(axis, first, handovers)
  return function(point)
    local weights = { [first] = 1 }
    for _, step in ipairs(handovers) do
      weights = skin.mix(weights, { [step[1]] = 1 }, curve.ease(step[2], step[3], point[axis]))
    end
    return weights
  end
end

---@param weights mannequin.Weights of a vertex on the left
---@return mannequin.Weights
function skin.mirrored(weights)
  local mirrored = {}
  for name, weight in pairs(weights) do
    mirrored[name:gsub("^left", "right")] = weight
  end
  return mirrored
end

---@param weights mannequin.Weights
---@return number[][] influences {joint index, weight}, in an order that no hash decides
local function strongest_first(weights)
  local ranked = {}
  for name, weight in pairs(weights) do
    if weight > 0.002 then
      ranked[#ranked + 1] = { skeleton.named[name].index, weight }
    end
  end
  table.sort(ranked, function(a, b)
    return a[2] > b[2] or (a[2] == b[2] and a[1] < b[1])
  end)
  return ranked
end

---The four strongest influences, as glTF stores them.
---@param weights mannequin.Weights
---@return integer[] joints
---@return number[] shares that sum to 1
function skin.top_four(weights)
  local ranked = strongest_first(weights)
  local joints, shares, total = {}, {}, 0
  for slot = 1, 4 do
    joints[slot], shares[slot] = table.unpack(ranked[slot] or { 0, 0 })
    total = total + shares[slot]
  end
  for slot = 1, 4 do
    shares[slot] = shares[slot] / total
  end
  return joints, shares
end

return skin
