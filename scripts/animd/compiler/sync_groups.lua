-- Puts the clips that share a clock on one time line: the phase of the first that has markers.
-- Every other clip with markers is stretched, piece by piece, so that its markers fall on those.
local check = require "animd.common.check"

local sync_groups = {}

local NEARLY = 1e-6

---@param a Moment
---@param b Moment
---@return boolean
local function earlier(a, b)
  return a.at < b.at
end

--- A clip that plays backwards among others runs forwards through a mirrored time line.
---@param leaf CompiledLeaf
local function reverse(leaf)
  leaf.reversed, leaf.speed = true, { cell = -1, constant = -leaf.speed.constant }
  for _, marker in ipairs(leaf.markers) do
    marker.at = 1 - marker.at
  end
  for _, event in ipairs(leaf.events) do
    event.at, event.to = 1 - (event.to or event.at), event.to and 1 - event.at
  end
end

---@param leaf CompiledLeaf
local function order_markers(leaf)
  for _, marker in ipairs(leaf.markers) do
    marker.at = leaf.loop and marker.at > 1 - NEARLY and 0 or marker.at
  end
  table.sort(leaf.markers, earlier)
  for i = 2, #leaf.markers do
    if leaf.markers[i].at - leaf.markers[i - 1].at < NEARLY then
      check.fail(leaf.place, "markers", "marker '%s' is on top of another", leaf.markers[i].name)
    end
  end
end

--- For each name, the fewest times that any of the leaves has it.
---@param marked CompiledLeaf[]
---@return table<string, integer>
local function common_counts(marked)
  local fewest
  for _, leaf in ipairs(marked) do
    local counts = {}
    for _, marker in ipairs(leaf.markers) do
      local most = fewest and (fewest[marker.name] or 0) or math.maxinteger
      counts[marker.name] = math.min((counts[marker.name] or 0) + 1, most)
    end
    fewest = counts
  end
  return fewest
end

---@param leaf CompiledLeaf
---@param counts table<string, integer>
---@return Moment[]
local function common_markers(leaf, counts)
  local seen, kept = {}, {}
  for _, marker in ipairs(leaf.markers) do
    seen[marker.name] = (seen[marker.name] or 0) + 1
    if seen[marker.name] <= (counts[marker.name] or 0) then
      table.insert(kept, marker)
    end
  end
  return kept
end

--- The phases of a leaf's markers in the order of `lead`'s, ascending past 1 if they must.
---@param leaf CompiledLeaf
---@param own Moment[]
---@param lead Moment[]
---@return number[]
local function match_markers(leaf, own, lead)
  for turn = 0, leaf.loop and #own - 1 or 0 do
    local phases = {}
    for i, wanted in ipairs(lead) do
      local marker = own[(turn + i - 1) % #own + 1]
      if marker.name == wanted.name then
        table.insert(phases, marker.at + (turn + i - 1) // #own)
      end
    end
    if #phases == #lead then
      return phases
    end
  end
  local problem = "its markers come in another order than those of the clips it is blended with"
  error(check.message(leaf.place, "markers", problem), 0)
end

--- Adds a point on either side, so that the phases cover a whole cycle.
---@param phases number[]
---@param loop boolean
---@return number[]
local function extended(phases, loop)
  local longer = { loop and phases[#phases] - 1 or 0, table.unpack(phases) }
  table.insert(longer, loop and phases[1] + 1 or 1)
  return longer
end

--- The piecewise linear map from `from` to `to`, at `x`.
---@param from number[]
---@param to number[]
---@param x number
---@return number
local function interpolate(from, to, x)
  local i = 1
  while i + 1 < #from and from[i + 1] <= x do
    i = i + 1
  end
  local span = from[i + 1] - from[i]
  local part = span > 0 and math.max(0, math.min((x - from[i]) / span, 1)) or 0
  return to[i] + (to[i + 1] - to[i]) * part
end

---@param group table
---@param marked CompiledLeaf[]
local function warp(group, marked)
  local counts = common_counts(marked)
  local lead = common_markers(marked[1], counts)
  if #marked < 2 or #lead == 0 then
    return
  end
  local shared = extended(match_markers(marked[1], lead, lead), group.loop)
  group.knots = { 0 }
  for _, marker in ipairs(lead) do
    if marker.at > NEARLY and marker.at < 1 - NEARLY then
      table.insert(group.knots, marker.at)
    end
  end
  table.insert(group.knots, 1)
  for i = 2, #marked do
    local leaf = marked[i]
    local own = extended(match_markers(leaf, common_markers(leaf, counts), lead), group.loop)
    leaf.knots = {}
    for k, knot in ipairs(group.knots) do
      leaf.knots[k] = interpolate(shared, own, knot)
    end
  end
end

--- Where a leaf's own phase falls in its group's. `ends` puts the seam at 1 and not at 0.
---@param group table
---@param leaf CompiledLeaf
---@param phase number
---@param ends? boolean
---@return number
local function group_phase(group, leaf, phase, ends)
  if not leaf.knots then
    return phase
  elseif group.loop then
    local start = leaf.knots[1] + (ends and NEARLY or -NEARLY)
    phase = phase - math.floor(phase - start)
  end
  return interpolate(leaf.knots, group.knots, phase)
end

local EDGE_ORDER = { high = 1, instant = 2, low = 3 }

--- The n-th event of a name gets the same slot in every leaf of the group.
---@param tree table
---@param group table
---@param leaf CompiledLeaf
local function place_events(tree, group, leaf)
  for _, event in ipairs(leaf.events) do
    event.at = group_phase(group, leaf, event.at)
    event.to = event.to and group_phase(group, leaf, event.to, true)
  end
  table.sort(leaf.events, earlier)
  local edges, seen = {}, {}
  for _, event in ipairs(leaf.events) do
    local kind = (event.to and "range " or "instant ") .. event.name
    seen[kind] = (seen[kind] or 0) + 1
    local key = seen[kind] .. kind
    if not group.slots[key] then
      group.slots[key] = #tree.slots
      local end_name = event.to and event.name .. ".end"
      local slot = { name = event.name, end_name = end_name, occurrence = seen[kind] }
      slot.group = leaf.group
      table.insert(tree.slots, slot)
    end
    local slot, first = group.slots[key], event.to and "low" or "instant"
    local at, to, data = event.at, event.to, event.data
    table.insert(edges, { kind = first, slot = slot, at = at, other_end = to, data = data })
    if to then
      table.insert(edges, { kind = "high", slot = slot, at = to, other_end = at, data = data })
    end
  end
  table.sort(edges, function(a, b)
    return a.at < b.at or a.at == b.at and EDGE_ORDER[a.kind] < EDGE_ORDER[b.kind]
  end)
  leaf.edges = edges
end

--- Adds one clock, and the leaves that share it, to `tree`.
---@param tree table
---@param leaves CompiledLeaf[]
---@param loop boolean
---@param additive boolean
function sync_groups.add(tree, leaves, loop, additive)
  local group = { first_leaf = #tree.leaves, leaf_count = #leaves, loop = loop, slots = {} }
  group.additive = additive
  group.driven_time, group.time_span = leaves[1].driven_time, leaves[1].time_span
  group.rewinds = not loop and not group.driven_time
  local marked = {}
  for _, leaf in ipairs(leaves) do
    group.rewinds = group.rewinds and leaf.picked
    leaf.group = #tree.sync_groups
    tree.nodes[leaf.node + 1].leaf = #tree.leaves
    table.insert(tree.leaves, leaf)
    if #leaves > 1 and (leaf.speed.constant or 0) < 0 then
      reverse(leaf)
    end
    if #leaf.markers > 0 and leaf.duration > 0 then
      order_markers(leaf)
      table.insert(marked, leaf)
    end
  end
  if #marked > 0 then
    group.markers = marked[1].markers
    warp(group, marked)
  end
  for _, leaf in ipairs(leaves) do
    place_events(tree, group, leaf)
    for _, window in ipairs(leaf.warps or {}) do
      window.from = group_phase(group, leaf, window.from)
      window.to = group_phase(group, leaf, window.to, true)
      window.to = window.to + (group.loop and window.to <= window.from and 1 or 0)
    end
  end
  table.insert(tree.sync_groups, group)
end

return sync_groups
