-- A hair's guide strands, from files or from the script, packed as hair/strand_point.h has them.
local check = require "animd.common.check"
local native = require "animd.common.native"

local strands = {}

local POINT = "<fffI4"
local POINT_SIZE = POINT:packsize()
local ROOT = 1
local MAX_POINTS = 1 << 22
local FARTHEST = 1e9

---@param place Declaration
---@param strand table
---@param number integer
---@return string
local function pack(place, strand, number)
  if #strand < 2 then
    check.fail(place, "strands", "strand %d needs two points at least, and has %d", number, #strand)
  end
  local points = {}
  for i = 1, #strand do
    local at = check.vector(strand[i])
    if not at or math.max(math.abs(at[1]), math.abs(at[2]), math.abs(at[3])) > FARTHEST then
      local problem = "point %d of strand %d must be a vector { x, y, z } within %g, not %s"
      check.fail(place, "strands", problem, i, number, FARTHEST, check.show(strand[i]))
    end
    points[i] = POINT:pack(at[1], at[2], at[3], i == 1 and ROOT or 0)
  end
  return table.concat(points)
end

--- `written` is a file, a list of files and strands, or a function that gives either. An entry
--- may be a function too, which gets its own time to run.
---@param place Declaration
---@param written any
---@param node? string
---@return string packed, integer strand_count
function strands.read(place, written, node)
  if type(written) == "function" then
    written = native.call_watched(written)
  end
  local entries = check.text(written) and { written } or check.table(written)
  if not entries or #entries == 0 then
    local wanted = "a file, a list of files or of strands, or a function that gives one"
    check.fail(place, "strands", "strands must be %s, not %s", wanted, check.show(written))
  end
  local packed, count, size, has_file = {}, 0, 0, false
  for i, entry in ipairs(check.entries(place, entries)) do
    local added ---@type any
    if type(entry) == "function" then
      entry = native.call_watched(entry)
    end
    if check.text(entry) then
      packed[i], added = native.read_strands(entry, node)
      if not packed[i] then
        check.fail(place, entry, "%s", added)
      end
      has_file = true
    else
      packed[i], added = pack(place, check.that(place, "a strand", entry, check.table), i), 1
    end
    count, size = count + added, size + #packed[i]
    if size > MAX_POINTS * POINT_SIZE then
      check.fail(place, "strands", "can have at most %d points", MAX_POINTS)
    end
  end
  if node and not has_file then
    check.fail(place, "node", "`node` picks from a file, and `strands` names none")
  end
  return table.concat(packed), count
end

---@param packed string
---@return number
function strands.first_length(packed)
  local length, last = 0, nil
  for at = 1, #packed, POINT_SIZE do
    local x, y, z, flags = POINT:unpack(packed, at)
    if last and flags & ROOT ~= 0 then
      break
    end
    length, last = length + (last and (last - { x, y, z }):length() or 0), native.vec3(x, y, z)
  end
  return length
end

return strands
