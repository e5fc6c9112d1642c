-- The script's functions that the daemon will call.
local native = require "animd.common.native"

local functions = {}

---@type function[]
functions.kept = {}

--- Gives the number by which the daemon knows `fn`.
---@param fn? function
---@return integer?
function functions.keep(fn)
  if fn then
    table.insert(functions.kept, fn)
    return native.keep_function(fn)
  end
end

return functions
