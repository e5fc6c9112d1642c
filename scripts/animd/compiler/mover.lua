-- A `mover` part: the capsule that takes an actor through the level.
local check = require "animd.common.check"
local live = require "animd.common.live_values"
local stages = require "animd.rigging.stages"

--- Defaults, of which the lengths are for a character of scale 1.
local RADIUS, HEIGHT, STEP, MAX_SLOPE, SMOOTH, FRICTION = 0.3, 1.7, 0.3, 45, 0.06, 20
local AT_ONCE = 1e15

local size = check.range(0.001, 1000, "from 0.001 to 1000 metres")

local KEYS = {
  radius = size,
  height = size,
  step = check.range(0, 1000, "a number of metres"),
  max_slope = check.range(0, 85, "from 0 to 85 degrees"),
  smooth = check.seconds,
  velocity = check.any,
  acceleration = check.any,
  air_acceleration = check.any,
  turn_speed = check.any,
  gravity = check.any,
  friction = check.any,
  enabled = check.any,
  solid = check.any,
  grounded = check.text,
  landed = check.text,
  speed = check.text,
  actual_velocity = check.text,
}

--- In the order of MoverOutput, with the kinds of param that each can set.
local OUTPUTS = {
  { key = "grounded", kinds = { bool = true }, wanted = "a boolean" },
  {
    key = "landed",
    kinds = { trigger = true, bool = true, float = true },
    wanted = "a trigger, a boolean or a float",
  },
  { key = "speed", kinds = { float = true }, wanted = "a float" },
  { key = "actual_velocity", kinds = { vec3 = true }, wanted = "a vector" },
}

--- In the order of MoverInput.
---@param scope Scope
---@param place Declaration
---@param fields table
---@return CompiledValue[]
local function compile_inputs(scope, place, fields)
  local function number(key, default, least)
    return live.number(scope, place, { key = key, default = default, least = least }, fields[key])
  end
  local velocity = live.vector(scope, place, { key = "velocity" }, fields.velocity)
  local acceleration = number("acceleration", AT_ONCE, 0)
  return {
    velocity[1],
    velocity[3],
    acceleration,
    fields.air_acceleration and number("air_acceleration", AT_ONCE, 0) or acceleration,
    number("turn_speed", 0, 0),
    number("gravity", 1),
    number("friction", FRICTION, 0),
    live.flag(scope, place, { key = "enabled", default = 1 }, fields.enabled),
    live.flag(scope, place, { key = "solid", default = 0 }, fields.solid),
  }
end

---@param scope Scope
---@param place Declaration
---@param fields table
---@return integer[]
local function compile_outputs(scope, place, fields)
  local outputs = {}
  for i, output in ipairs(OUTPUTS) do
    local name = fields[output.key]
    local param = name and scope.params:find(place, name)
    if param and not output.kinds[param.kind] then
      local advice = "%s names a param for the mover to set, which must be %s; '%s' is not"
      check.fail(place, output.key, advice, output.key, output.wanted, name)
    elseif param and name == fields.velocity then
      check.fail(place, output.key, "%s needs another param than `velocity`", output.key)
    end
    outputs[i] = param and param.index or -1
  end
  return outputs
end

---@param scope Scope
---@param place Declaration
---@param fields table
---@return table
local function compile_shape(scope, place, fields)
  local height = fields.height or math.max(HEIGHT * scope.scale, 2 * (fields.radius or 0))
  local radius = fields.radius or height * RADIUS / HEIGHT
  local step = fields.step or height * STEP / HEIGHT
  if height < 2 * radius then
    check.fail(place, "height", "its height, %g, must be at least twice its radius", height)
  elseif step > height - radius then
    check.fail(place, "step", "its step, %g, must be at most its height less its radius", step)
  end
  local max_slope = fields.max_slope or MAX_SLOPE
  return { radius = radius, height = height, step = step, max_slope = max_slope }
end

--- Shifts the whole body by a cell that the mover writes. It is the first stage, so IK sees it.
---@param scope Scope
---@param character table
---@param place Declaration
---@return integer cell
local function add_lag_stage(scope, character, place)
  local root = assert(scope.rig.model.root_joint)
  table.insert(scope.params.cells, 0)
  scope.rig:keep_node(root)
  local cell = #scope.params.cells - 1
  stages.add(character, { kind = "body_lag", name = place.name, root = root }, { { cell = cell } })
  return cell
end

--- Must come before any stage is added.
---@param scope Scope
---@param character table
---@param parts table<string, Declaration[]>
---@return table? description
return function(scope, character, parts)
  local place = parts.mover[1]
  if parts.mover[2] then
    check.fail(parts.mover[2], nil, "a character can have one mover, and has '%s'", place.name)
  elseif not place then
    return nil
  end
  local fields = check.fields(place, KEYS)
  local mover = compile_shape(scope, place, fields)
  local description = { kind = "mover", name = place.name }
  for key, value in pairs(mover) do
    description[key] = value
  end
  mover.inputs = compile_inputs(scope, place, fields)
  mover.outputs = compile_outputs(scope, place, fields)
  mover.velocity_param = type(fields.velocity) == "string" and fields.velocity or nil
  mover.forward = fields.turn_speed and scope.rig:avatar().forward
  mover.smooth = fields.smooth or SMOOTH
  -- Feet ease the pelvis over steps themselves.
  local eases = mover.smooth > 0 and mover.step > 0 and not parts.feet[1]
    and scope.rig.model.root_joint
  mover.lag_cell = eases and add_lag_stage(scope, character, place) or -1
  character.mover = mover
  return description
end
