-- The particles and links of one body, while they are being put together.

---@class Particle
---@field kind "bone"|"tip"|"point"
---@field name string|integer How a script's own links call it.
---@field frame integer A node from 0, or the actor.
---@field joint? string The name of the joint that shows it.
---@field offset? animd.Vector
---@field above? Particle
---@field pinned? boolean
---@field carrier? Particle On the same spot, higher up. It is simulated in this one's place.
---@field column? integer
---@field around? Particle[]
---@field depth? integer
---@field root? Particle
---@field index? integer From 0, in the solver's order.

---@class Link
---@field [1] Particle
---@field [2] Particle
---@field setting? string That gives its stiffness. A script's own link has the rest instead.
---@field length? CompiledValue
---@field stiffness? CompiledValue
---@field slack? boolean

---@class ParticleGraph
---@field particles Particle[]
---@field links Link[]
---@field strands Particle[][]
---@field triangles Particle[] Three for each.
---@field mesh? table What a renderer needs to move the original vertices.
local ParticleGraph = {}
ParticleGraph.__index = ParticleGraph

---@return ParticleGraph
function ParticleGraph.new()
  return setmetatable({ particles = {}, links = {}, strands = {}, triangles = {} }, ParticleGraph)
end

---@param particle Particle
---@return Particle
function ParticleGraph:add(particle)
  table.insert(self.particles, particle)
  return particle
end

--- The particle that the solver moves for `particle`.
---@param particle? Particle
---@return Particle?
function ParticleGraph.simulated(particle)
  return particle and particle.carrier or particle
end

--- Does nothing if either is missing, as at the edge of a sheet.
---@param setting string
---@param a? Particle
---@param b? Particle
function ParticleGraph:link(setting, a, b)
  a, b = ParticleGraph.simulated(a), ParticleGraph.simulated(b)
  if a and b and a ~= b then
    table.insert(self.links, { a, b, setting = setting })
  end
end

---@param ... Particle?
function ParticleGraph:triangle(...)
  local a, b, c = ...
  if a and b and c then
    table.move({ a, b, c }, 1, 3, #self.triangles + 1, self.triangles)
  end
end

--- Joins columns of particles, which may differ in length, into a sheet or a ring.
---@param columns Particle[][]
---@param ring? boolean
function ParticleGraph:link_columns(columns, ring)
  local function at(column, row)
    return (columns[ring and (column - 1) % #columns + 1 or column] or {})[row]
  end
  for c, column in ipairs(columns) do
    for r, here in ipairs(column) do
      here.column = c
      here.around = {
        at(c - 1, r) or here,
        at(c + 1, r) or here,
        at(c, r - 1) or here,
        at(c, r + 1) or here,
      }
      self:link("structure", here, at(c + 1, r))
      self:link("structure", here, at(c, r + 1))
      self:link("shear", here, at(c + 1, r + 1))
      self:link("shear", here, at(c - 1, r + 1))
      self:link("bending", here, at(c + 2, r))
      self:link("bending", here, at(c, r + 2))
      self:triangle(here, at(c, r + 1), at(c + 1, r))
      self:triangle(at(c + 1, r), at(c, r + 1), at(c + 1, r + 1))
    end
  end
end

--- Links each particle to its grandparent.
function ParticleGraph:add_bending_links()
  for _, particle in ipairs(self.particles) do
    local parent = ParticleGraph.simulated(particle.above)
    if parent and not particle.carrier then
      self:link("bending", parent.above, particle)
    end
  end
end

--- Pins what no link ties to a pinned particle, such as a mesh's buttons. It would fall for ever.
function ParticleGraph:pin_loose()
  local neighbours, held, front = {}, {}, {}
  for _, particle in ipairs(self.particles) do
    neighbours[particle] = {}
    if particle.pinned or particle.above then
      held[particle] = true
      table.insert(front, particle)
    end
  end
  for _, link in ipairs(self.links) do
    table.insert(neighbours[link[1]], link[2])
    table.insert(neighbours[link[2]], link[1])
  end
  while #front > 0 do
    for _, other in ipairs(neighbours[table.remove(front)]) do
      if not held[other] then
        held[other] = true
        table.insert(front, other)
      end
    end
  end
  for _, particle in ipairs(self.particles) do
    particle.pinned = particle.pinned or not held[particle]
  end
end

---@param particle Particle
local function measure(particle)
  if not particle.depth then
    local above = particle.above
    if above then
      measure(above)
    end
    particle.depth, particle.root = above and above.depth + 1 or 0, above and above.root or particle
  end
end

--- Puts the particles in order of depth, and drops links that are there twice, that a bone already
--- makes, or that can move nothing.
function ParticleGraph:settle()
  for _, particle in ipairs(self.particles) do
    measure(particle)
  end
  table.sort(self.particles, function(a, b)
    return a.depth < b.depth
  end)
  for i, particle in ipairs(self.particles) do
    particle.index = i - 1
  end
  local kept, seen = {}, {}
  for _, link in ipairs(self.links) do
    local a, b = link[1], link[2]
    local key = math.min(a.index, b.index) * #self.particles + math.max(a.index, b.index)
    local is_bone = ParticleGraph.simulated(a.above) == b or ParticleGraph.simulated(b.above) == a
    local redundant = link.setting and (seen[key] or is_bone)
    if not redundant and a ~= b and not (a.pinned and b.pinned) then
      seen[key] = true
      table.insert(kept, link)
    end
  end
  self.links = kept
end

return ParticleGraph
