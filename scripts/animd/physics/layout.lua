-- Flattens a finished particle graph for the solver, and describes it for renderers.
local check = require "animd.common.check"

local layout = {}

---@param particles Particle[]
---@return integer[]
local function indexes(particles)
  local list = check.list {}
  for i, particle in ipairs(particles) do
    list[i] = particle.index
  end
  return list
end

---@param graph ParticleGraph
---@param body table
local function add_particles(graph, body)
  local deepest = {}
  for _, particle in ipairs(graph.particles) do
    deepest[particle.root] = particle.depth
  end
  for i, p in ipairs(graph.particles) do
    local along = math.max(p.depth - 1, 0) / math.max(deepest[p.root] - 1, 1)
    local around = {}
    for side = 1, 4 do
      around[side] = graph.simulated(p.around and p.around[side] or p)
    end
    body.particles[i] = {
      kind = p.kind,
      above = p.above and p.above.index or -1,
      carrier = p.carrier and p.carrier.index or -1,
      frame = p.frame,
      joint = p.joint,
      offset = p.offset,
      pinned = p.pinned,
      along = along,
      phase = 5 * along + 0.3 * (p.root.column or p.root.index),
      around = indexes(around),
    }
  end
end

--- Leaves out the links whose setting is always 0.
---@param graph ParticleGraph
---@param body table
local function add_links(graph, body)
  -- Bones are few, and a knee would fit through the cells between them but for the diagonals.
  local solid = { structure = true, shear = graph.particles[1].kind == "bone" }
  for _, link in ipairs(graph.links) do
    local is_own, setting = not link.setting, body.setting_index[link.setting]
    if is_own or setting then
      table.insert(body.links, {
        a = link[1].index,
        b = link[2].index,
        setting = setting or -1,
        length = link.length,
        stiffness = link.stiffness,
        slack = link.slack,
        collides = is_own or solid[link.setting],
      })
    end
  end
end

---@param graph ParticleGraph
---@param body table
function layout.add_particle_graph(graph, body)
  body.particles, body.links, body.strands = {}, {}, {}
  add_particles(graph, body)
  add_links(graph, body)
  for i, strand in ipairs(graph.strands) do
    body.strands[i] = { particles = indexes(strand) }
  end
end

--- What a renderer needs to draw it: where each particle is, and which are joined.
---@param scope Scope
---@param place Declaration
---@param graph ParticleGraph
---@param body table
---@return table
function layout.describe(scope, place, graph, body)
  local description = { kind = place.kind, name = place.name, cosmetic = body.cosmetic == true }
  description.particles, description.links = {}, check.list {}
  for i, p in ipairs(graph.particles) do
    local shown = { joint = p.joint, pinned = p.pinned or nil }
    if not p.joint then
      shown.joint, shown.offset = scope.rig.model.nodes[p.frame + 1].name, p.offset
    end
    description.particles[i] = shown
    if p.above then
      table.insert(description.links, { p.above.index, p.index })
    end
  end
  for _, link in ipairs(body.links) do
    if link.collides then
      table.insert(description.links, { link.a, link.b })
    end
  end
  if graph.particles[1].kind == "point" then
    description.triangles = indexes(graph.triangles)
    description.mesh = graph.mesh
      and { node = graph.mesh.node, vertices = indexes(graph.mesh.vertices) }
  end
  return description
end

return layout
