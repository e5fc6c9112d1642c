-- Particles of cloth without bones, on a grid or on a mesh's vertices. Each is given a joint of its
-- own, without a parent, so that poses, frames and clients carry it like any other.
local ParticleGraph = require "animd.physics.particle_graph"
local check = require "animd.common.check"
local live = require "animd.common.live_values"
local native = require "animd.common.native"

local points = {}

local MAX_POINTS = 4000
local WELD_METRES = 1e-5

--- Makes the points of one cloth.
---@class ClothBuilder
---@field scope Scope
---@field place Declaration
---@field graph ParticleGraph
---@field frame integer
---@field rest animd.Transform The frame in model space.

---@param cloth ClothBuilder
---@param offset animd.Vec3
---@return Particle
local function add_point(cloth, offset)
  local number = #cloth.graph.particles + 1
  local joint = ("%s.%d"):format(cloth.place.name, number)
  if number > MAX_POINTS then
    check.fail(cloth.place, nil, "can have at most %d points", MAX_POINTS)
  end
  cloth.scope.rig:add_loose_joint(cloth.place, joint)
  return cloth.graph:add {
    kind = "point",
    name = number,
    joint = joint,
    frame = cloth.frame,
    offset = offset,
  }
end

local count = check.where("a whole number from 1", function(value)
  return check.whole(value) and value >= 1
end)

local GRID_KEYS = {
  columns = count,
  rows = count,
  origin = check.vector,
  across = check.vector,
  down = check.vector,
  shape = check.callback,
}

---@param place Declaration
---@param grid table
---@return fun(u: number, v: number): any
local function grid_shape(place, grid)
  if grid.shape and (grid.origin or grid.across or grid.down) then
    check.fail(place, "shape", "a grid takes `shape`, or `origin`, `across` and `down`, not both")
  end
  local across = native.vec3(grid.across or { 1, 0, 0 })
  local down = native.vec3(grid.down or { 0, -1, 0 })
  return grid.shape or function(u, v)
    return across * u + down * v + (grid.origin or { 0, 0, 0 })
  end
end

--- Returns the points on each side.
---@param cloth ClothBuilder
---@param written table
---@param ring? boolean
---@return table<string, Particle[]>
local function add_grid(cloth, written, ring)
  local place, columns = cloth.place, cloth.graph.strands
  local grid = check.fields(place, GRID_KEYS, false, written)
  local width, height = check.required(place, grid, "columns"), check.required(place, grid, "rows")
  local shape, sides = grid_shape(place, grid), { top = {}, bottom = {} }
  for c = 1, width do
    local column = {}
    for r = 1, height do
      local u = (c - 1) / math.max(ring and width or width - 1, 1)
      local v = (r - 1) / math.max(height - 1, 1)
      local offset = check.that(place, "shape", shape(u, v), check.vector)
      column[r] = add_point(cloth, native.vec3(offset))
    end
    table.insert(columns, column)
    table.insert(sides.top, column[1])
    table.insert(sides.bottom, column[#column])
  end
  sides.left, sides.right = columns[1], columns[#columns]
  sides.corners = { sides.top[1], sides.top[#sides.top] }
  cloth.graph:link_columns(columns, ring)
  return sides
end

--- The same in either direction.
---@param a Particle
---@param b Particle
---@return string
local function edge_name(a, b)
  return a.name < b.name and a.name .. " " .. b.name or b.name .. " " .. a.name
end

--- Links the edges of a triangle, and the far corners of two that share one.
---@param graph ParticleGraph
---@param corners Particle[]
---@param opposites table<string, Particle>
local function add_face(graph, corners, opposites)
  graph:triangle(table.unpack(corners))
  for i, a in ipairs(corners) do
    local b, c = corners[i % 3 + 1], corners[(i + 1) % 3 + 1]
    local edge = edge_name(a, b)
    a.around = a.around or { a, b, a, c }
    graph:link("structure", a, b)
    graph:link("bending", opposites[edge], c)
    opposites[edge] = c
  end
end

---@param cloth ClothBuilder
---@param point Particle
---@return animd.Vec3
local function model_position(cloth, point)
  return cloth.rest.position + cloth.rest.rotation * native.vec3(point.offset)
end

--- The points within a fiftieth of the cloth's height from its top.
---@param cloth ClothBuilder
---@return Particle[]
local function top_points(cloth)
  local low, high, top = math.huge, -math.huge, {}
  for _, point in ipairs(cloth.graph.particles) do
    local y = model_position(cloth, point).y
    low, high = math.min(low, y), math.max(high, y)
  end
  for _, point in ipairs(cloth.graph.particles) do
    if model_position(cloth, point).y >= high - (high - low) / 50 then
      table.insert(top, point)
    end
  end
  return top
end

--- Vertices on one spot, as along a seam, become one point.
---@param cloth ClothBuilder
---@param node integer
---@return table<string, Particle[]>
local function add_mesh(cloth, node)
  local own = cloth.scope.rig.model.nodes[node]
  if not own.has_mesh then
    local what = own.is_socket and "a socket" or "a node"
    local advice = "'%s' is %s without a mesh; cloth on bones takes `root`, and a sheet `grid`"
    check.fail(cloth.place, "mesh", advice, own.name, what)
  end
  local mesh, problem = native.read_mesh(cloth.scope.rig.model.handle, node - 1, cloth.frame)
  if not mesh then
    check.fail(cloth.place, "mesh", "%s", problem)
  end
  ---@cast mesh -nil
  local scale, welded, of_vertex = cloth.rest.scale, {}, {}
  for i, v in ipairs(mesh.vertices) do
    local offset = native.vec3(v.x * scale.x, v.y * scale.y, v.z * scale.z)
    local cell = offset / WELD_METRES + { 0.5, 0.5, 0.5 }
    local key = ("%.0f %.0f %.0f"):format(cell.x // 1, cell.y // 1, cell.z // 1)
    welded[key] = welded[key] or add_point(cloth, offset)
    of_vertex[i] = welded[key]
  end
  local opposites = {}
  for i = 1, #mesh.corners - 2, 3 do
    local a, b, c = table.unpack(mesh.corners, i, i + 2)
    add_face(cloth.graph, { of_vertex[a], of_vertex[b], of_vertex[c] }, opposites)
  end
  cloth.graph.strands[1] = { table.unpack(cloth.graph.particles) }
  cloth.graph.mesh = { node = node - 1, vertices = of_vertex }
  return { top = top_points(cloth) }
end

--- The points that one entry of `pinned` stands for.
---@param cloth ClothBuilder
---@param entry any
---@param sides table<string, Particle[]>
---@return Particle[]
local function points_named(cloth, entry, sides)
  local all, chosen = cloth.graph.particles, {}
  if type(entry) == "string" then
    return sides[entry] or check.unknown(cloth.place, "side", entry, check.keys_of(sides))
  elseif all[entry] then
    return { all[entry] }
  elseif type(entry) ~= "function" then
    check.fail(cloth.place, "pinned", "no point %s to pin; there are %d", check.show(entry), #all)
  end
  for _, point in ipairs(all) do
    if entry(model_position(cloth, point), point.name) then
      table.insert(chosen, point)
    end
  end
  return chosen
end

---@param cloth ClothBuilder
---@param written any
---@param sides table<string, Particle[]>
local function pin(cloth, written, sides)
  local any = false
  for _, entry in ipairs(check.table(written) or { written }) do
    for _, point in ipairs(points_named(cloth, entry, sides)) do
      point.pinned, any = true, true
    end
  end
  if not any then
    check.fail(cloth.place, "pinned", "no point is pinned, so nothing would hold it up")
  end
end

--- Hangs each point from its nearest neighbour that is one step closer to a pinned one. Those links
--- become its bones, which cannot stretch.
---@param graph ParticleGraph
local function hang(graph)
  local neighbours, front, reached = {}, {}, {}
  for _, point in ipairs(graph.particles) do
    neighbours[point], reached[point] = {}, point.pinned
    if point.pinned then
      table.insert(front, point)
    end
  end
  for _, link in ipairs(graph.links) do
    if link.setting == "structure" then
      table.insert(neighbours[link[1]], link[2])
      table.insert(neighbours[link[2]], link[1])
    end
  end
  while #front > 0 do
    local onward, shortest = {}, {}
    for _, point in ipairs(front) do
      for _, other in ipairs(neighbours[point]) do
        local length = (native.vec3(other.offset) - point.offset):length()
        if not reached[other] then
          table.insert(onward, other)
          reached[other], shortest[other] = true, math.huge
        end
        if shortest[other] and length < shortest[other] then
          other.above, shortest[other] = point, length
        end
      end
    end
    front = onward
  end
end

---@param scope Scope
---@param place Declaration
---@param fields table
---@return ParticleGraph
function points.build(scope, place, fields)
  local mesh = fields.mesh and scope.rig:joint(place, fields.mesh, "node")
  local frame = live.frame(scope, place, fields.joint or fields.mesh)
  local rest = scope.rig:rest(frame + 1, scope.scale)
  local graph = ParticleGraph.new()
  ---@type ClothBuilder
  local cloth = { scope = scope, place = place, frame = frame, rest = rest, graph = graph }
  local sides = mesh and add_mesh(cloth, mesh) or add_grid(cloth, fields.grid, fields.ring)
  pin(cloth, fields.pinned or "top", sides)
  hang(cloth.graph)
  return cloth.graph
end

return points
