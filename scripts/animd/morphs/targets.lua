-- A character's morph targets by name: the model's, then those derived from sculpted copies.
local check = require "animd.common.check"
local native = require "animd.common.native"

local targets = {}

---@param place Declaration
---@param model ModelInfo
---@param name string
---@return integer node
local function find_node(place, model, name)
  local names = {}
  for node, each in ipairs(model.nodes) do
    if each.name == name then
      return node
    end
    names[node] = each.name
  end
  error(check.message(place, name, "%s", native.report_name(names, "node", name)), 0)
end

--- Whether a morph has that name, perhaps with the suffix that tells one mesh's from another's.
---@param morph ModelMorph
---@param name string
---@return boolean
local function is_called(morph, name)
  return morph.name == name or morph.name == ("%s#%d"):format(name, morph.node - 1)
end

--- The morphs of that name, from 0: those of every mesh, or of one.
---@param model ModelInfo
---@param place Declaration
---@param name string
---@param mesh? string
---@return integer[]
function targets.find(model, place, name, mesh)
  local node, found, known = mesh and find_node(place, model, mesh), {}, {}
  for index, morph in ipairs(model.morphs) do
    if not node or morph.node == node then
      table.insert(known, morph.name)
      if is_called(morph, name) then
        table.insert(found, index - 1)
      end
    end
  end
  if #found == 0 then
    check.unknown(place, "morph", name, known)
  end
  return found
end

--- Adds a morph to the character's own view of its model.
---@param model ModelInfo
---@param place Declaration
---@param fields table<string, any>
---@return table sculpt
function targets.derive(model, place, fields)
  for _, morph in ipairs(model.morphs) do
    if morph.name == place.name then
      check.fail(place, "sculpt", "the model has a morph of that name; give this one another")
    end
  end
  local source, problem = model, nil ---@type ModelInfo?, string?
  if fields.from then
    source, problem = native.open_model(fields.from)
  end
  if not source then
    check.fail(place, "from", "%s", problem)
  end
  ---@cast source -nil
  local node = find_node(place, model, check.required(place, fields, "mesh"))
  local copy = find_node(place, source, fields.sculpt or fields.mesh)
  if source.handle == model.handle and copy == node then
    check.fail(place, "sculpt", "the sculpt is the mesh itself")
  end
  table.insert(model.morphs, { name = place.name, node = node })
  model.morph_count = #model.morphs
  return {
    name = place.name,
    where = check.message(place, "sculpt", ""),
    morph = #model.morphs - 1,
    model = model.handle,
    mesh = node - 1,
    from = source.handle,
    sculpt = copy - 1,
  }
end

return targets
