-- Where a clip comes from, and how it is changed on the way: `from`, `trim`, `unit`, `up` and
-- `make_loop`.
local check = require "animd.common.check"
local retarget_options = require "animd.compiler.retarget_options"
local native = require "animd.common.native"

local sources = {}

--- What `native.adapt_clip` is asked for. Indexes count from 0.
---@class ClipRequest: FitRequest
---@field model integer The handle of the character's model.
---@field from integer The handle of the model that has the clip.
---@field animation integer
---@field trims? boolean
---@field start? number
---@field stop? number
---@field unit number
---@field z_up boolean
---@field closing? number The seconds over which it is made to loop.
---@field traveller? integer The node that keeps its travel then, or -1.
---@field keep_yaw? boolean
---@field keep_height? boolean

---@class AdaptedClip: ModelClip
---@field animation integer Among the model's.
---@field nodes integer[] Those that it animates.

--- A time typed from a tool's rounded display may be this far past the end.
sources.END_SLACK = 1e-3

---@type table<string, Checker>
sources.KEYS = {
  from = check.text,
  trim = check.where("{ start, end } or { start }, in seconds", function(value)
    return check.tuple(2, check.seconds, "")(value) or check.tuple(1, check.seconds, "")(value)
  end),
  unit = check.range(1e-6, 1e6, "a positive number"),
  up = check.one_of("y", "z"),
  make_loop = check.where("true, false or a positive number of seconds", function(value)
    return type(value) == "boolean" or check.seconds(value) and value > 0
  end),
}
for key, checker in pairs(retarget_options.KEYS) do
  sources.KEYS[key] = checker
end

--- A file's only clip also answers to the file's name, since BVH and Mixamo give it no useful one.
---@param place Declaration
---@param model ModelInfo
---@param name string|number
---@param path string
---@return integer
local function find_clip(place, model, name, path)
  local names = {}
  for index, clip in ipairs(model.clips) do
    if clip.name == name or index == name then
      return index
    end
    table.insert(names, clip.name)
  end
  if #model.clips == 1 then
    table.insert(names, path:match("([^/]*)%.[^./]*$"))
    if name == names[#names] then
      return 1
    end
  end
  if type(name) == "number" or #names == 0 and #model.clips > 0 then
    check.fail(place, nil, "no such clip; the model has %d, from clip(1) on", #model.clips)
  end
  error(check.message(place, name, "%s", native.report_name(names, "clip", tostring(name))), 0)
end

---@param place Declaration
---@param request ClipRequest
---@param trim number[]
---@param duration number
local function add_trim(place, request, trim, duration)
  local start, stop = trim[1], trim[2] or duration
  if math.max(start, stop) > duration + sources.END_SLACK then
    check.fail(place, "trim", "trim must be within the clip's %.4g s", duration)
  elseif trim[2] and stop < start then
    check.fail(place, "trim", "trim must end after it starts")
  end
  request.trims = true
  request.start, request.stop = math.min(start, duration), math.min(stop, duration)
end

---@param scope Scope
---@param place Declaration
---@param request ClipRequest
---@param path string
---@return AdaptedClip
local function adapt(scope, place, request, path)
  local key = native.pack(request)
  if not scope.adapted[key] then
    local clip, problem = native.adapt_clip(request)
    if not clip then
      check.fail(place, "from", "the clip in '%s' does not fit the model: %s", path, problem)
    end
    ---@cast clip -nil
    for _, node in ipairs(clip.nodes) do
      scope.rig:keep_node(node)
    end
    scope.adapted[key] = clip
  end
  return scope.adapted[key]
end

--- Whether a clip's rise and fall are root motion.
---@param scope Scope
---@param fields table The clip's checked settings.
---@return boolean
function sources.rises(scope, fields)
  return fields.root_motion_y or fields.root_motion_y == nil and scope.root_motion_y
end

---@param scope Scope
---@param place Declaration
---@param name string|number
---@param fields table The clip's checked settings.
---@return integer animation, ModelClip
function sources.find(scope, place, name, fields)
  local model, path = scope.rig.model, fields.from or scope.rig.path
  ---@type ModelInfo?, string?
  local source, problem = model, nil
  if fields.from then
    source, problem = native.open_model(path)
  end
  if not (scope.rig.path and path) then
    error(check.message(place, nil, "the character has no `model` to play it on"), 0)
  end
  if not source then
    error(check.message(place, "from", "%s", problem), 0)
  end
  local index = find_clip(place, source, name, path)
  ---@type ClipRequest
  local request = {
    model = model.handle,
    from = source.handle,
    animation = index - 1,
    unit = fields.unit or 1,
    z_up = fields.up == "z",
  }
  local refitted = retarget_options.add(scope, place, fields, source, request)
  if fields.trim then
    add_trim(place, request, fields.trim, source.clips[index].duration)
  end
  if fields.make_loop then
    local travels = scope.root_motion and fields.root_motion ~= false
    request.closing = fields.make_loop == true and source.clips[index].duration or fields.make_loop
    request.traveller, request.keep_yaw = travels and scope.root_node or -1, scope.root_yaw
    request.keep_height = sources.rises(scope, fields)
  elseif not (refitted or fields.from or fields.trim or fields.unit or fields.up) then
    return index, model.clips[index]
  end
  local clip = adapt(scope, place, request, path)
  return clip.animation, clip
end

return sources
