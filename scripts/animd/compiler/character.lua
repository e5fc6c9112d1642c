-- A character, from its declaration to the flat tables that the daemon reads.
local Params = require "animd.compiler.params"
local Rig = require "animd.compiler.rig"
local add_mover = require "animd.compiler.mover"
local add_physics = require "animd.physics.parts"
local add_springs = require "animd.physics.springs"
local add_visibility = require "animd.morphs.visibility"
local add_rigging = require "animd.rigging.parts"
local check = require "animd.common.check"
local compile_layer = require "animd.compiler.layer"
local compile_sequence = require "animd.compiler.sequence"
local constraints = require "animd.rigging.constraints"
local declare = require "animd.common.declare"
local retarget_options = require "animd.compiler.retarget_options"
local functions = require "animd.common.functions"
local hits = require "animd.hits.parts"
local live = require "animd.common.live_values"
local morphs = require "animd.morphs.parts"
local native = require "animd.common.native"
local unit_warnings = require "animd.diagnostics.unit_warnings"

local MAX_LAYERS = 256
local DEFAULT_TELEPORT_DISTANCE = 3

--- What the parts of one character are compiled against.
---@class Scope
---@field rig Rig
---@field params Params
---@field root_motion boolean
---@field corrections? table<integer, Correction> For borrowed clips, by node.
---@field constraints? ModelConstraint[] The model's, unless they are switched off.
---@field root_node? integer From 0, or -1.
---@field root_yaw boolean
---@field root_motion_y boolean
---@field warp_count integer
---@field shapes table[] Each shape's `nodes`, `inputs`, `inherit` and `soles`.
---@field scale number
---@field live_values CompiledValue[] Functions that parts read, and not the graph.
---@field animated table<integer, boolean> The morphs and curves of the layer at hand, from 0.
---@field adapted table<string, AdaptedClip> Borrowed and edited clips, by their request.
---@field foreign_joints? table[] Those that its IK wants of other actors.
---@field levels table[] The world's.
---@field swung table<integer, string> The chain that each node is in.

local KEYS = {
  model = check.text,
  avatar = check.table,
  corrections = check.table,
  scale = check.range(1e-6, 1e6, "a positive number"),
  params = check.table,
  vars = check.table,
  root_motion = check.one_of("off", "report", "apply"),
  root_motion_y = check.boolean,
  root_joint = check.text,
  root_yaw = check.boolean,
  teleport_distance = check.range(0, math.huge, "a number of metres"),
  springs = check.where("true, false or a table", function(value)
    return type(value) == "boolean" or check.table(value)
  end),
  constraints = check.boolean,
  team = check.any,
  on_tick = check.callback,
  on_event = check.callback,
}

--- The params as written, and those that ready-made layers need.
---@param written? table
---@param layers Declaration[]
---@return table
local function all_params(written, layers)
  local params = {}
  for _, layer in ipairs(layers) do
    for name, param in pairs(layer.needs or {}) do
      params[name] = param
    end
  end
  for name, param in pairs(written or {}) do
    params[name] = param
  end
  return params
end

---@param scope Scope
---@param place Declaration
---@param name? string
---@return integer node From 0, or -1 for none.
local function root_node(scope, place, name)
  local node = name and scope.rig:joint(place, name) or scope.rig.model.root_joint
  if not node and scope.root_motion then
    check.fail(place, "root_motion", "the model has no joint to take root motion from")
  end
  return (node or 0) - 1
end

---@param scope Scope
---@param character table
---@param parts table<string, Declaration[]>
---@param world_colliders Declaration[]
local function add_parts(scope, character, parts, world_colliders)
  local layers = check.list {}
  morphs.derive(scope, character, parts)
  local mover = add_mover(scope, character, parts)
  local rigged = add_rigging(scope, character, parts)
  rigged[#rigged + 1] = mover
  check.unique_names(parts.layer)
  for i, place in ipairs(parts.layer) do
    if i > MAX_LAYERS then
      check.fail(place, nil, "a character can have %d layers", MAX_LAYERS)
    end
    character.layers[i], layers[i] = compile_layer(scope, place)
  end
  local shapes = hits.add(scope, character, parts)
  local others = add_physics(scope, character, parts, world_colliders)
  constraints.add_after_physics(scope, character)
  hits.check_joints(scope, character, parts)
  table.move(shapes, 1, #shapes, #others + 1, others)
  table.move(rigged, 1, #rigged, #others + 1, others)
  local description = { layers = layers, parts = others }
  morphs.add(scope, character, parts, description)
  description.switched_meshes = add_visibility(scope, character, parts.mesh)
  character.sequences, description.sequences = {}, parts.sequence[1] and {}
  for i, name in ipairs(check.unique_names(parts.sequence)) do
    character.sequences[i] = compile_sequence(scope, character, parts.sequence[i])
    description.sequences[i] = name
  end
  character.description = native.to_json(description):sub(2, -2)
end

---@param place Declaration
---@param world_colliders Declaration[]
---@param levels table[]
---@return table
return function(place, world_colliders, levels)
  local fields, entries = check.fields(place, KEYS, true)
  local parts = check.sort_entries(place, entries, declare.PARTS)
  local root_motion = fields.root_motion or "off"
  ---@type Scope
  local scope = {
    rig = Rig.open(place, fields.model, fields.avatar),
    params = Params.new(place, all_params(fields.params, parts.layer)),
    root_motion = root_motion ~= "off",
    root_yaw = fields.root_yaw ~= false,
    root_motion_y = fields.root_motion_y == true,
    warp_count = 0,
    shapes = {},
    scale = fields.scale or 1,
    live_values = {},
    animated = {},
    adapted = {},
    swung = {},
    levels = levels,
  }
  if scope.root_motion_y and not scope.root_motion then
    check.fail(place, "root_motion_y", 'root_motion_y needs root_motion = "apply" or "report"')
  end
  unit_warnings.check_model(scope.rig, place, fields.scale)
  scope.corrections = retarget_options.corrections(scope.rig, place, fields.corrections)
  scope.constraints = fields.constraints ~= false and scope.rig.model.constraints or {}
  scope.root_node = root_node(scope, place, fields.root_joint)
  add_springs(scope, place, fields.springs, parts, world_colliders)
  local character = {
    place = place,
    name = place.name,
    where = ("%s:%d"):format(place.file, place.line),
    model = scope.rig.model.handle,
    scale = scope.scale,
    teleport_distance = fields.teleport_distance or DEFAULT_TELEPORT_DISTANCE,
    root_motion = root_motion,
    root_node = scope.root_node,
    root_yaw = scope.root_yaw,
    on_tick = functions.keep(fields.on_tick),
    on_event = functions.keep(fields.on_event),
    vars = check.vars(place, fields.vars),
    params = scope.params.list,
    cells = scope.params.cells,
    named_nodes = scope.rig.named_nodes,
    avatar_entries = scope.rig.avatar_entries,
    loose_joints = scope.rig.loose_joints,
    curves = scope.rig.curves,
    variants = scope.rig.variants,
    live_values = scope.live_values,
    team = live.number(scope, place, { key = "team", default = 0 }, fields.team),
    layers = {},
  }
  add_parts(scope, character, parts, world_colliders)
  return character
end
