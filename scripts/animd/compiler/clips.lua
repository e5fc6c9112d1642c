-- The leaves of a blend tree: clips and held poses, with their events, markers and curves.
local check = require "animd.common.check"
local compile_warps = require "animd.compiler.warps"
local declare = require "animd.common.declare"
local native = require "animd.common.native"
local sources = require "animd.compiler.clip_sources"
local with_expressions = require "animd.morphs.tracks"

local clips = {}

--- How the place in the graph wants its clips baked.
---@class ClipContext
---@field additive boolean
---@field model_space boolean
---@field travels boolean Whether its root motion counts.
---@field picked? boolean It is inside a select or a random pick.

---@class Moment
---@field name string
---@field at number A phase.
---@field to? number The end of a range.
---@field data? string Packed.

---@class CompiledLeaf
---@field place Declaration
---@field name string
---@field node? integer
---@field group? integer
---@field clip integer
---@field duration number
---@field loop boolean
---@field free boolean It has a clock of its own.
---@field speed CompiledValue
---@field reversed? boolean
---@field picked? boolean
---@field travels boolean
---@field travel_scale CompiledValue
---@field rises? boolean Its height is root motion.
---@field climbs? boolean It holds a mover off the ground, however little it rises.
---@field warps? table[]
---@field driven_time? CompiledValue
---@field time_span? number
---@field events Moment[]
---@field markers Moment[]
---@field knots? number[]
---@field edges? table[]

local MOMENT_KEYS = { at = check.any, from = check.any, to = check.any, data = check.any }
local MAX_DATA_BYTES = 4096
local MOMENT_SHAPE = 'write { "name", at = T } or { "name", from = A, to = B } for each of its %s'

---@param place Declaration
---@param what string
---@param seconds any
---@param duration number
---@return number
local function phase_of(place, what, seconds, duration)
  local wanted = ("a time within the clip's %.4g s"):format(duration)
  check.that(place, what, seconds, check.range(0, duration + sources.END_SLACK, wanted))
  return duration > 0 and math.min(seconds / duration, 1) or 0
end

---@param leaf CompiledLeaf
---@param list "events"|"markers"
---@param written any
---@return Moment
local function compile_moment(leaf, list, written)
  local place = leaf.place
  local fields, entries = check.fields(place, MOMENT_KEYS, true, check.table(written) or {})
  local ranged = fields.from ~= nil and fields.to ~= nil and fields.at == nil
  if #entries ~= 1 or not ranged and (fields.at == nil or fields.from or fields.to) then
    check.fail(place, entries[1] or list, MOMENT_SHAPE, list)
  end
  local name = check.that(place, "an event's name", entries[1], check.name)
  local event = { name = name, at = phase_of(place, name, fields.at or fields.from, leaf.duration) }
  if ranged then
    event.to = phase_of(place, name, fields.to, leaf.duration)
    if event.to == event.at or event.to < event.at and not leaf.loop then
      check.fail(place, name, "event '%s' must end after it starts", name)
    end
  end
  if fields.data ~= nil then
    local packed, result = pcall(native.pack, fields.data, true)
    if list == "markers" then
      check.fail(place, "data", "marker '%s' takes no `data`; an event does", name)
    elseif not packed or #result > MAX_DATA_BYTES then
      local problem = packed and ("it can be at most %d bytes"):format(MAX_DATA_BYTES) or result
      check.fail(place, "data", "the data of event '%s': %s", name, problem)
    end
    event.data = result
  end
  return event
end

---@param leaf CompiledLeaf
---@param written table
---@return Moment[]
local function compile_markers(leaf, written)
  local markers = {}
  for key, entry in pairs(written) do
    local moment = type(key) == "string" and { key, at = entry } or entry
    local marker = compile_moment(leaf, "markers", moment)
    if marker.to then
      check.fail(leaf.place, marker.name, "marker '%s' takes `at`, not a range", marker.name)
    end
    table.insert(markers, marker)
  end
  return markers
end

local curve_key = check.tuple(2, check.number, "a { time, value } key")

---@param scope Scope
---@param place Declaration
---@param written table
---@param duration number
---@return table[]
local function compile_curves(scope, place, written, duration)
  local curves = {}
  for name, keys in pairs(written) do
    check.that(place, "a curve's name", name, check.name)
    local curve = { curve = scope.rig:curve(name), times = {}, values = {} }
    keys = type(keys) == "number" and { { 0, keys } } or keys
    for i, key in ipairs(check.entries(place, keys)) do
      check.that(place, name, key, curve_key)
      curve.times[i], curve.values[i] = phase_of(place, name, key[1], duration) * duration, key[2]
      if i > 1 and curve.times[i] < curve.times[i - 1] then
        check.fail(place, name, "the keys of curve '%s' must be in order of time", name)
      end
    end
    if #curve.times == 0 then
      check.fail(place, name, "curve '%s' has no keys", name)
    end
    scope.animated[scope.rig.model.morph_count + curve.curve] = true
    table.insert(curves, curve)
  end
  return curves
end

--- The variant that an additive clip is measured from, or -1 for the rest pose.
---@param scope Scope
---@param place Declaration
---@param fields table
---@param own ClipVariant
---@return integer
local function compile_reference(scope, place, fields, own)
  local name = declare.is(fields.reference, "clip") and fields.reference.name or fields.reference
  if name == "rest" and type(fields.reference) == "string" then
    return -1
  elseif name ~= nil and type(name) ~= "string" and type(name) ~= "number" then
    check.fail(place, "reference", 'reference must be a clip or "rest", not %s', check.show(name))
  end
  local source = name == nil and fields or {}
  if declare.is(fields.reference, "clip") then
    source = check.fields(fields.reference, clips.KEYS)
  end
  local animation, clip = sources.find(scope, place, name or place.name, source)
  phase_of(place, "reference_time", fields.reference_time or 0, clip.duration)
  local curves = name == nil and own.curves or {}
  return scope.rig:variant {
    animation = animation - 1,
    curves = curves,
    in_place = own.in_place,
    rises = own.rises,
  }
end

---@param scope Scope
---@param place Declaration
---@param fields table
---@param context ClipContext
---@return integer variant, number duration
local function compile_variant(scope, place, fields, context)
  local animation, clip = sources.find(scope, place, place.name, fields)
  local curves = with_expressions(scope, place.name, fields, clip.duration)
  ---@type ClipVariant
  local variant = {
    animation = animation - 1,
    curves = compile_curves(scope, place, curves, clip.duration),
    in_place = scope.root_motion and fields.root_motion ~= false,
  }
  variant.rises = variant.in_place and sources.rises(scope, fields) or nil
  if context.additive then
    variant.reference = compile_reference(scope, place, fields, variant)
    variant.additive, variant.model_space = true, context.model_space
    variant.reference_time = fields.reference_time
  elseif fields.reference or fields.reference_time then
    check.fail(place, "reference", "a reference is for a clip in an additive layer or node")
  end
  for _, morph in ipairs(clip.morphs) do
    scope.animated[morph - 1] = true
  end
  return scope.rig:variant(variant), clip.duration
end

---@param own table<string, Checker>
---@return table<string, Checker>
local function with_shared_keys(own)
  own.curves, own.root_motion, own.root_motion_y = check.table, check.boolean, check.boolean
  own.reference, own.reference_time = check.any, check.seconds
  for key, checker in pairs(sources.KEYS) do
    own[key] = checker
  end
  return own
end

clips.KEYS = with_shared_keys {
  loop = check.boolean,
  speed = check.any,
  events = check.table,
  markers = check.table,
  sync = check.boolean,
  root_motion_scale = check.any,
  warps = check.table,
}
local POSE_KEYS = with_shared_keys { time = check.any, phase = check.any }

---@param scope Scope
---@param leaf CompiledLeaf
---@param fields table
local function hold(scope, leaf, fields)
  if fields.time ~= nil and fields.phase ~= nil then
    check.fail(leaf.place, "phase", "takes `time` or `phase`, not both")
  end
  local key = fields.phase ~= nil and "phase" or "time"
  leaf.driven_time = scope.params:value(leaf.place, key, fields[key], 0)
  leaf.time_span = key == "time" and leaf.duration > 0 and leaf.duration or 1
  leaf.loop, leaf.free, leaf.travels = false, true, false
end

---@param scope Scope
---@param leaf CompiledLeaf
---@param fields table
local function add_root_motion(scope, leaf, fields)
  for _, key in ipairs { "root_motion_scale", "root_motion_y" } do
    if fields[key] and not scope.root_motion then
      check.fail(leaf.place, key, '%s needs the character\'s root_motion = "apply"', key)
    end
  end
  if fields.warps then
    leaf.warps = compile_warps(scope, leaf, fields.warps, function(what, seconds)
      return phase_of(leaf.place, what, seconds, leaf.duration)
    end)
  end
  leaf.rises = leaf.travels and sources.rises(scope, fields)
  leaf.climbs = leaf.rises and fields.root_motion_y
end

---@param scope Scope
---@param place Declaration A clip or a pose.
---@param context ClipContext
---@return CompiledLeaf
function clips.compile(scope, place, context)
  local fields = check.fields(place, place.kind == "pose" and POSE_KEYS or clips.KEYS)
  local variant, duration = compile_variant(scope, place, fields, context)
  local speed = scope.params:value(place, "speed", fields.speed, 1)
  ---@type CompiledLeaf
  local leaf = {
    place = place,
    name = tostring(place.name),
    clip = variant,
    duration = duration,
    loop = fields.loop ~= false,
    free = fields.sync == false or speed.constant == 0,
    picked = context.picked,
    speed = speed,
    travels = context.travels and not context.additive,
    travel_scale = scope.params:value(place, "root_motion_scale", fields.root_motion_scale, 1),
    events = {},
    markers = {},
  }
  for _, event in pairs(fields.events or {}) do
    table.insert(leaf.events, compile_moment(leaf, "events", event))
  end
  leaf.markers = compile_markers(leaf, fields.markers or {})
  if place.kind == "pose" then
    hold(scope, leaf, fields)
  end
  add_root_motion(scope, leaf, fields)
  return leaf
end

return clips
