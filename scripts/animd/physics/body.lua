-- A chain or a cloth: its settings, and its net as the solver reads it.
local bones = require "animd.physics.bones"
local check = require "animd.compiler.check"
local live = require "animd.physics.live"
local points = require "animd.physics.points"

local MOST_COLLIDERS = 64

--- In the solver's order. `cloth` is the default there, and `only` is where the key is known.
---@type (Setting|{ cloth?: number, only?: string, single?: boolean })[]
local SETTINGS = {
  { key = "stiffness", default = 2, cloth = 0, least = 0 },
  { key = "damping", default = 4, cloth = 2, least = 0 },
  { key = "gravity", default = 1 },
  { key = "wind", default = 1 },
  { key = "lift", default = 0, cloth = 1, least = 0, only = "cloth" },
  { key = "radius", default = 0, cloth = 0.01, least = 0 },
  { key = "mass", default = 1, least = 1e-3, most = 1e3 },
  { key = "stretch", default = 0, least = 0, most = 100 },
  { key = "bending", default = 0, cloth = 0.1, least = 0, most = 1 },
  { key = "structure", default = 0, cloth = 1, least = 0, most = 1, only = "cloth" },
  { key = "shear", default = 0, cloth = 0.3, least = 0, most = 1, only = "cloth" },
  { key = "tether", default = 0, least = 0 },
  { key = "cone", default = 180, least = 0, most = 180 },
  { key = "weight", default = 1, least = 0, most = 1 },
  { key = "inertia", default = 1, least = 0, most = 1, single = true },
  { key = "pin_weight", default = 1, least = 0, most = 1, single = true },
}

local CONSTRAINTS = { "shape", "links", "tether", "limits", "collide", "length" }

---@param kind string
---@return table<string, Checker>
local function keys_for(kind)
  local keys = {
    root = check.any,
    tip = function(value)
      local tip = check.range(1e-6, 1e6)(value) or check.vector(value)
      return tip, not tip and "a length in metres, or a vector" or nil
    end,
    colliders = check.table,
    links = check.table,
    order = check.table,
    iterations = check.where("a whole number from 1 to 100", function(value)
      return check.whole(value) and value >= 1 and value <= 100
    end),
    two_way = check.boolean,
    pin = check.any,
    hinge = check.vector,
    settle = check.range(0, 60),
    sleep = check.boolean,
    cosmetic = check.boolean,
  }
  for _, setting in ipairs(SETTINGS) do
    keys[setting.key] = (setting.only or kind) == kind and check.any or nil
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
---@return Net
local function build_net(scope, place, fields)
  local source = fields.root and "root" or fields.grid and "grid" or fields.mesh and "mesh"
  if not source then
    check.fail(place, nil, place.kind == "chain" and "needs `root`" or "needs `root`, `grid` or `mesh`")
  end
  for _, key in ipairs(FOREIGN[source]) do
    if fields[key] ~= nil then
      check.fail(place, key, "`%s` does not go with `%s`", key, source)
    end
  end
  if source ~= "root" then
    return points.build(scope, place, fields)
  end
  local net, columns = bones.build(scope, place, fields)
  if place.kind == "cloth" then
    net:weave(columns, fields.ring)
  end
  net:stiffen()
  return net
end

---@param place Declaration
---@param list? table
---@return any[]
local function entries_of(place, list)
  return (select(2, check.fields(place, {}, true, list or {})))
end

---@param scope Scope
---@param place Declaration
---@param net Net
---@param written? table
local function add_own_links(scope, place, net, written)
  local by_name, names = {}, {}
  for i, particle in ipairs(net.particles) do
    by_name[particle.name], names[i] = particle, tostring(particle.name)
  end
  for _, entry in ipairs(entries_of(place, written)) do
    local keys = { length = check.any, stiffness = check.any, slack = check.boolean }
    local fields, ends = check.fields(place, keys, true, entry)
    if #ends ~= 2 or ends[1] == ends[2] then
      check.fail(place, "links", 'a link joins two particles, as in { "left3", "right3" }')
    end
    local link = { slack = fields.slack }
    for i, name in ipairs(ends) do
      link[i] = by_name[name] or check.unknown(place, "particle in this part called", name, names)
    end
    link.length = live.number(scope, place, { key = "length", default = 0, least = 0 }, fields.length)
    local stiffness = { key = "stiffness", default = 1, least = 0, most = 1 }
    link.stiffness = live.number(scope, place, stiffness, fields.stiffness)
    table.insert(net.links, link)
  end
end

---@param scope Scope
---@param place Declaration
---@param fields table
---@param body table
local function add_settings(scope, place, fields, body)
  for i, setting in ipairs(SETTINGS) do
    local written = fields[setting.key]
    if written == nil and place.kind == "cloth" then
      written = setting.cloth
    end
    if setting.single then
      body.at_root[i] = live.number(scope, place, setting, written)
      body.at_tip[i] = body.at_root[i]
    else
      body.at_root[i], body.at_tip[i] = live.gradient(scope, place, setting, written)
    end
    local unused = body.at_root[i].constant == 0 and body.at_tip[i].constant == 0
    body.setting_index[setting.key] = not unused and i - 1
  end
end

---@param scope Scope
---@param place Declaration
---@param fields table
---@param body table
local function add_pin(scope, place, fields, body)
  local pin = fields.pin
  body.has_pin, body.pins_in_place, body.two_way = pin and true, pin == true, fields.two_way ~= false
  body.pin = { frame = live.WORLD, offset = live.vector(scope, place, "pin", nil) }
  if not pin and fields.pin_weight ~= nil then
    check.fail(place, "pin_weight", "pin_weight needs a `pin`")
  elseif pin and not body.two_way then
    check.fail(place, "two_way", "a pinned tip pulls on its parents, so it needs two_way")
  elseif check.table(pin) and not check.vector(pin) then
    local anchor = check.fields(place, { joint = check.text, offset = check.any }, false, pin)
    body.pin.frame = live.frame(scope, place, anchor.joint)
    body.pin.offset = live.vector(scope, place, "offset", anchor.offset)
  elseif pin and pin ~= true then
    body.pin.offset = live.vector(scope, place, "pin", pin)
  end
end

--- Where each of `written` is in `known`, from 0. A name with `*` stands for all that it fits.
---@param place Declaration
---@param what string
---@param written table
---@param known string[]
---@return integer[]
local function indexes_of(place, what, written, known)
  local index_of, found = {}, {}
  for index, name in ipairs(known) do
    index_of[name] = index - 1
  end
  for _, pattern in ipairs(entries_of(place, written)) do
    local names = bones.matching(check.that(place, "a " .. what, pattern, check.text), known)
    for _, name in ipairs(#names > 0 and names or check.unknown(place, what, pattern, known)) do
      table.insert(found, index_of[name])
    end
  end
  return found
end

---@param particles Particle[]
---@return integer[]
local function indexes(particles)
  local list = check.list {}
  for i, particle in ipairs(particles) do
    list[i] = particle.index
  end
  return list
end

---@param net Net
---@param body table
local function add_net(net, body)
  local deepest = {}
  for _, particle in ipairs(net.particles) do
    deepest[particle.root] = particle.depth
  end
  for i, p in ipairs(net.particles) do
    local along = math.max(p.depth - 1, 0) / math.max(deepest[p.root] - 1, 1)
    body.particles[i] = {
      kind = p.kind,
      parent = p.above and p.above.index or -1,
      frame = p.frame,
      joint = p.joint,
      offset = p.offset,
      pinned = p.pinned,
      along = along,
      phase = 5 * along + 0.3 * (p.root.column or p.root.index),
      around = indexes(p.around or { p, p, p, p }),
    }
  end
  for _, link in ipairs(net.links) do
    local setting = not link.setting and -1 or body.setting_index[link.setting]
    local compiled = { a = link[1].index, b = link[2].index, setting = setting, slack = link.slack }
    compiled.length, compiled.stiffness = link.length, link.stiffness
    compiled.collides = not link.setting or link.setting == "structure"
    body.links[#body.links + 1] = setting and compiled or nil
  end
  for i, strand in ipairs(net.strands) do
    body.strands[i] = { particles = indexes(strand) }
  end
end

--- What a renderer needs to draw it: where each particle is, and which are joined.
---@param scope Scope
---@param place Declaration
---@param net Net
---@param body table
---@return table
local function describe(scope, place, net, body)
  local description = { kind = place.kind, name = place.name, cosmetic = body.cosmetic == true }
  description.particles, description.links = {}, check.list {}
  for i, p in ipairs(net.particles) do
    local joint = p.joint or scope.rig.model.nodes[p.frame + 1].name
    description.particles[i] = { joint = joint, offset = not p.joint and p.offset or nil, pinned = p.pinned or nil }
    description.links[#description.links + 1] = p.above and { p.above.index, p.index } or nil
  end
  for _, link in ipairs(body.links) do
    description.links[#description.links + 1] = link.collides and { link.a, link.b } or nil
  end
  if net.particles[1].kind == "point" then
    description.triangles = indexes(net.triangles)
    description.mesh = net.mesh and { node = net.mesh.node, vertices = indexes(net.mesh.vertices) }
  end
  return description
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
    iterations = fields.iterations or place.kind == "cloth" and 4 or 2,
    order = indexes_of(place, "constraint", fields.order or CONSTRAINTS, CONSTRAINTS),
    colliders = indexes_of(place, "collider", fields.colliders or {}, collider_names),
    at_root = {}, at_tip = {}, setting_index = {}, particles = {}, links = {}, strands = {},
  }
  if #body.colliders > MOST_COLLIDERS then
    check.fail(place, "colliders", "can have at most %d colliders", MOST_COLLIDERS)
  end
  add_settings(scope, place, fields, body)
  add_pin(scope, place, fields, body)
  local net = build_net(scope, place, fields)
  add_own_links(scope, place, net, fields.links)
  net:settle()
  add_net(net, body)
  return body, describe(scope, place, net, body)
end
