-- The expressions that a VRM animation moves, as curves of the clip that plays it.
local native = require "animd.common.native"

--- The clip's `curves`, and under them those of its file.
---@param scope Scope
---@param name string|number The clip's.
---@param fields table Its settings, which have been found to name a clip.
---@param duration number After trimming.
---@return table<string, any>
return function(scope, name, fields, duration)
  local source = fields.from and native.open_model(fields.from) or scope.rig.model
  local curves, animation = {}, 1
  if #source.expressions > 0 then
    for index = #source.clips, 1, -1 do
      animation = (source.clips[index].name == name or index == name) and index or animation
    end
    local start = fields.trim and fields.trim[1] or 0
    curves = native.read_expression_keys(source.handle, animation - 1, start, start + duration)
  end
  for curve, keys in pairs(fields.curves or {}) do
    curves[curve] = keys
  end
  return curves
end
