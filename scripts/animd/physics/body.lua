-- A chain or a cloth, from its declaration.
local bones = require "animd.physics.bones"
local check = require "animd.common.check"
local choose = require "animd.physics.choose"
local layout = require "animd.physics.layout"
local live = require "animd.common.live_values"
local native = require "animd.common.native"
local points = require "animd.physics.points"
local settings = require "animd.physics.settings"

local CONSTRAINTS = native.body_constraints

local LINK_KEYS = { length = check.any, stiffness = check.any, slack = check.boolean }
local LINK_LENGTH = { key = "length", default = 0, least = 0 }
local LINK_STIFFNESS = { key = "stiffness", default = 1, least = 0, most = 1 }

---@param kind string
---@return table<string, Checker>
local function keys_for(kind)
  local keys = {
    root = check.any,
    tip = function(value)
      local tip = check.range(1e-6, 1e6)(value) or check.vector(value)
      return tip, not tip and "a length in metres, or a vector" or nil
    end,
    colliders = check.names,
    links = check.table,
    order = check.names,
    iterations = check.count(1, 100),
    hinge = check.vector,
    center = check.text,
    settle = check.range(0, 60),
    sleep = check.boolean,
    cosmetic = check.boolean,
  }
  for key, checker in pairs(settings.keys(kind)) do
    keys[key] = checker
  end
  if kind == "cloth" then
    keys.ring, keys.grid, keys.mesh = check.boolean, check.table, check.text
    keys.joint, keys.pinned = check.text, check.any
  end
  return keys
end

local KEYS = { chain = keys_for "chain", cloth = keys_for "cloth" }

--- What each way of making a body does not use.
local FOREIGN = {
  root = { "grid", "mesh", "joint", "pinned" },
  grid = { "mesh", "tip" },
  mesh = { "tip", "ring" },
}

---@param scope Scope
---@param place Declaration
---@param fields table
---@return ParticleGraph
local function build_particles(scope, place, fields)
  local source = fields.root and "root" or fields.grid and "grid" or fields.mesh and "mesh"
  if not source then
    local sources = place.kind == "chain" and "`root`" or "`root`, `grid` or `mesh`"
    check.fail(place, nil, "needs %s", sources)
  end
  for _, key in ipairs(FOREIGN[source]) do
    if fields[key] ~= nil then
      check.fail(place, key, "`%s` does not go with `%s`", key, source)
    end
  end
  if source ~= "root" then
    return points.build(scope, place, fields)
  end
  local graph, columns = bones.build(scope, place, fields)
  if place.kind == "cloth" then
    graph:link_columns(columns, fields.ring)
  end
  graph:add_bending_links()
  return graph
end

---@param scope Scope
---@param place Declaration
---@param graph ParticleGraph
---@param written? table
local function add_own_links(scope, place, graph, written)
  local by_name, names = {}, {}
  for i, particle in ipairs(graph.particles) do
    by_name[particle.name], names[i] = graph.simulated(particle), tostring(particle.name)
  end
  for _, entry in ipairs(check.entries(place, written or {})) do
    local fields, ends = check.fields(place, LINK_KEYS, true, entry)
    if #ends ~= 2 or ends[1] == ends[2] then
      check.fail(place, "links", 'a link joins two particles, as in { "left3", "right3" }')
    end
    local link = { slack = fields.slack }
    for i, name in ipairs(ends) do
      link[i] = by_name[name] or check.unknown(place, "particle in this part called", name, names)
    end
    link.length = live.number(scope, place, LINK_LENGTH, fields.length)
    link.stiffness = live.number(scope, place, LINK_STIFFNESS, fields.stiffness)
    table.insert(graph.links, link)
  end
end

---@param scope Scope
---@param place Declaration
---@param collider_names string[]
---@return table body, table description
return function(scope, place, collider_names)
  local fields = check.fields(place, KEYS[place.kind])
  local body = {
    name = place.name,
    is_cloth = place.kind == "cloth",
    cosmetic = fields.cosmetic,
    sleeps = fields.sleep ~= false,
    settle = fields.settle,
    hinge = fields.hinge,
    frame = live.frame(scope, place, fields.center),
    iterations = fields.iterations or place.kind == "cloth" and 4 or 2,
    order = choose.indexes(place, "constraint", fields.order or CONSTRAINTS, CONSTRAINTS),
    colliders = choose.colliders(scope, place, fields.colliders, collider_names),
  }
  settings.add(scope, place, fields, body)
  settings.add_pin(scope, place, fields, body)
  local graph = build_particles(scope, place, fields)
  add_own_links(scope, place, graph, fields.links)
  graph:pin_loose()
  graph:settle()
  layout.add_particle_graph(graph, body)
  return body, layout.describe(scope, place, graph, body)
end
