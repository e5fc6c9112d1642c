-- Interpolation, for shapes as well as for motion.
local curve = {}

---@alias mannequin.Keys number[][] rising {time, value, slope?}

---@param value number
---@param low number
---@param high number
---@return number
function curve.clamp(value, low, high)
  return math.max(low, math.min(high, value))
end

---@param from number
---@param to number
---@param amount number
---@return number
function curve.mix(from, to, amount)
  return from + (to - from) * amount
end

---Eases from 0 at `from` to 1 at `to`; either may be the greater.
---@param from number
---@param to number
---@param value number
---@return number
function curve.ease(from, to, value)
  local t = curve.clamp((value - from) / (to - from), 0, 1)
  return t * t * (3 - 2 * t)
end

---A cosine of period 1.
---@param phase number
---@param peak number the phase at which it is 1
---@return number
function curve.cycle(phase, peak)
  return math.cos(2 * math.pi * (phase - peak))
end

---A harmonic mean of the neighbouring slopes, so the curve never overshoots a key.
---@param keys mannequin.Keys
---@param index integer
---@return number
local function slope_at(keys, index)
  local before, key, after = keys[index - 1], keys[index], keys[index + 1]
  if key[3] or not (before and after) then
    return key[3] or 0
  end
  local incoming = (key[2] - before[2]) / (key[1] - before[1])
  local outgoing = (after[2] - key[2]) / (after[1] - key[1])
  return incoming * outgoing > 0 and 2 * incoming * outgoing / (incoming + outgoing) or 0
end

---@param from number
---@param to number
---@param from_slope number
---@param to_slope number
---@param t number 0 to 1
---@return number
local function hermite(from, to, from_slope, to_slope, t)
  return curve.mix(from, to, t * t * (3 - 2 * t))
    + t * (1 - t) * (from_slope * (1 - t) - to_slope * t)
end

---A smooth curve through the keys, which holds its end values.
---@param keys mannequin.Keys
---@param time number
---@return number
function curve.sample(keys, time)
  for index = 1, #keys - 1 do
    local from, to = keys[index], keys[index + 1]
    if time < to[1] then
      local span = to[1] - from[1]
      local t = math.max(0, (time - from[1]) / span)
      local from_slope, to_slope = slope_at(keys, index), slope_at(keys, index + 1)
      return hermite(from[2], to[2], from_slope * span, to_slope * span, t)
    end
  end
  return keys[#keys][2]
end

---A Catmull-Rom spline through rows of numbers, column by column.
---@param rows number[][]
---@param position number 1 to #rows
---@return number[]
function curve.spline(rows, position)
  local index = math.min(math.floor(position), #rows - 1)
  local from, to = rows[index], rows[index + 1]
  local before, after = rows[index - 1] or from, rows[index + 2] or to
  local row = {}
  for i = 1, #from do
    local from_slope, to_slope = (to[i] - before[i]) / 2, (after[i] - from[i]) / 2
    row[i] = hermite(from[i], to[i], from_slope, to_slope, position - index)
  end
  return row
end

return curve
