-- Flattens what a state plays into nodes, and groups its clips by the clock they share.
local check = require "animd.common.check"
local clips = require "animd.compiler.clips"
local sync_groups = require "animd.compiler.sync_groups"
local declare = require "animd.common.declare"

local MAX_DEPTH, MAX_NODES, MAX_2D_POINTS = 100, 4096, 64
local DEFAULT_FADE = 0.2

--- Where in the tree a node is being compiled.
---@class Branch: ClipContext
---@field scope Scope
---@field tree table
---@field groups SyncGroup[]
---@field group SyncGroup
---@field depth integer

---@class SyncGroup
---@field additive boolean
---@field [integer] CompiledLeaf

---@param branch ClipContext
---@param changes table
---@return Branch
local function fork(branch, changes)
  return setmetatable(changes, { __index = branch }) --[[@as Branch]]
end

--- The same place, on a clock of its own.
---@param branch Branch
---@param added? boolean It is what an additive node adds.
---@return Branch
local function with_own_clock(branch, added)
  local group = { additive = added or branch.group.additive }
  table.insert(branch.groups, group)
  return fork(branch, { group = group, additive = added })
end

---@type fun(branch: Branch, place: Declaration, written: any): table, table
local add_node

--- Splits `{ key..., node }` entries into their keys and nodes.
---@param place Declaration
---@param entries any[]
---@param shape string
---@param size integer
---@return any[][]
local function rows_of(place, entries, shape, size)
  if #entries == 0 then
    check.fail(place, nil, "needs at least one %s entry", shape)
  end
  for i, entry in ipairs(entries) do
    check.that(check.at(place, entry), "entry " .. i, entry, check.tuple(size, check.any, shape))
  end
  return entries
end

--- Adds the last item of each row as a child, whose key is `key_of(row)`.
---@param branch Branch
---@param place Declaration
---@param rows any[][]
---@param synced boolean
---@param key_of? fun(row: any[]): CompiledValue
---@return table[] descriptions
local function add_children(branch, place, rows, synced, key_of)
  local descriptions = {}
  for i, row in ipairs(rows) do
    local inside = synced and branch or with_own_clock(branch)
    local child, description = add_node(inside, place, row[#row])
    child.key, descriptions[i] = key_of and key_of(row), description
  end
  return descriptions
end

--- One for each kind of node. It fills in the inputs and settings that the kind reads, adds the
--- children, and returns their descriptions.
---@type table<string, fun(branch: Branch, place: Declaration, node: table): table[]?>
local compilers = {}

function compilers.clip(branch, place, node)
  local leaf = clips.compile(branch.scope, place, branch)
  node.kind, leaf.node = "clip", #branch.tree.nodes - 1
  table.insert((leaf.free and with_own_clock(branch) or branch).group, leaf)
end

compilers.pose = compilers.clip

function compilers.blend(branch, place)
  local picks = place.kind == "random"
  local fields, entries = check.fields(place, picks and {} or { sync = check.boolean }, true)
  for i, entry in ipairs(entries) do
    entries[i] = picks and declare.is(entry) and { 1, entry } or entry
  end
  local rows = rows_of(place, entries, "{ weight, node }", 2)
  return add_children(branch, place, rows, fields.sync ~= false and not picks, function(row)
    if type(row[1]) == "number" and row[1] < 0 then
      check.fail(place, nil, "a weight cannot be negative")
    end
    return branch.scope.params:value(place, "a weight", row[1])
  end)
end

compilers.random = compilers.blend

function compilers.blend1d(branch, place, node)
  local keys = { by = check.any, sync = check.boolean }
  keys.fade = place.kind == "select" and check.seconds or nil
  local fields, entries = check.fields(place, keys, true)
  node.by = branch.scope.params:value(place, "by", check.required(place, fields, "by"))
  node.fade = fields.fade or DEFAULT_FADE
  local rows = rows_of(place, entries, "{ number, node }", 2)
  for i, row in ipairs(rows) do
    check.that(check.at(place, row[1]), ("the number in entry %d"):format(i), row[1], check.number)
  end
  table.sort(rows, function(a, b)
    return a[1] < b[1]
  end)
  for i = 2, #rows do
    if rows[i][1] == rows[i - 1][1] then
      check.fail(place, nil, "two entries are at %g", rows[i][1])
    end
  end
  return add_children(branch, place, rows, fields.sync ~= false, function(row)
    return { cell = -1, constant = row[1] }
  end)
end

compilers.select = compilers.blend1d

local two_values = check.tuple(2, check.any, 'two values, as in { "x", "y" }')

function compilers.blend2d(branch, place, node)
  local fields, entries = check.fields(place, { by = two_values, sync = check.boolean }, true)
  local by = check.required(place, fields, "by")
  node.x = branch.scope.params:value(place, "by", by[1])
  node.y = branch.scope.params:value(place, "by", by[2])
  local rows = rows_of(place, entries, "{ x, y, node }", 3)
  if #rows > MAX_2D_POINTS then
    check.fail(place, nil, "can hold at most %d entries", MAX_2D_POINTS)
  end
  for i, row in ipairs(rows) do
    check.that(place, ("x in entry %d"):format(i), row[1], check.number)
    check.that(place, ("y in entry %d"):format(i), row[2], check.number)
  end
  -- Rotations are summed in the order of the children, which so must not be the order written.
  table.sort(rows, function(a, b)
    return a[1] < b[1] or a[1] == b[1] and a[2] < b[2]
  end)
  node.points_x, node.points_y = {}, {}
  for i, row in ipairs(rows) do
    if i > 1 and row[1] == rows[i - 1][1] and row[2] == rows[i - 1][2] then
      check.fail(place, nil, "two entries are at %g, %g", row[1], row[2])
    end
    node.points_x[i], node.points_y[i] = row[1], row[2]
  end
  return add_children(branch, place, rows, fields.sync ~= false)
end

function compilers.additive(branch, place, node)
  local fields = check.fields(place, { base = check.any, add = check.any, weight = check.any })
  node.amount = branch.scope.params:value(place, "weight", fields.weight, 1)
  local _, base = add_node(branch, place, check.required(place, fields, "base"))
  local adding = with_own_clock(branch, true)
  local _, added = add_node(adding, place, check.required(place, fields, "add"))
  return { base, added }
end

function add_node(branch, place, written)
  if not declare.is(written) or not compilers[written.kind] then
    local hint = type(written) == "string" and ('; write clip "%s"'):format(written) or ""
    local word = type(written) == "string" and written or "play"
    check.fail(place, word, "expected a clip or a blend, not %s%s", check.show(written), hint)
  elseif branch.depth > MAX_DEPTH or #branch.tree.nodes >= MAX_NODES then
    check.fail(written, nil, "a tree can be %d deep, with %d nodes", MAX_DEPTH, MAX_NODES)
  end
  local node = { kind = written.kind }
  table.insert(branch.tree.nodes, node)
  local picks = written.kind == "select" or written.kind == "random"
  local inside = fork(branch, { depth = branch.depth + 1, picked = picks or nil })
  local children = compilers[written.kind](inside, written, node)
  node.after = #branch.tree.nodes
  return node, { kind = written.kind, clip = written.name, children = children }
end

--- Whether the first clip that has any length loops.
---@param group SyncGroup
---@return boolean
local function leads_with_loop(group)
  for _, leaf in ipairs(group) do
    if leaf.duration > 0 then
      return leaf.loop
    end
  end
  return #group > 0 and group[1].loop
end

--- Loops and one-shots cannot share a clock. Clips of no length go with the first that has one.
---@param tree table
---@param group SyncGroup
local function add_sync_groups(tree, group)
  local usual, by_loop = leads_with_loop(group), { [true] = {}, [false] = {} }
  for _, leaf in ipairs(group) do
    if leaf.duration == 0 then
      leaf.loop = usual
    end
    table.insert(by_loop[leaf.loop], leaf)
  end
  for _, loop in ipairs { usual, not usual } do
    if #by_loop[loop] > 0 then
      sync_groups.add(tree, by_loop[loop], loop, group.additive)
    end
  end
end

---@param scope Scope
---@param place Declaration The state.
---@param written any Its `play`, or nil.
---@param context ClipContext
---@return table tree, table? description
return function(scope, place, written, context)
  local tree = { nodes = {}, leaves = {}, sync_groups = {}, slots = {} }
  if written == nil then
    return tree, nil
  end
  local group = { additive = false }
  local root = { scope = scope, tree = tree, groups = { group }, group = group, depth = 1 }
  local _, description = add_node(fork(context, root), place, written)
  for _, synced in ipairs(root.groups) do
    add_sync_groups(tree, synced)
  end
  return tree, description
end
