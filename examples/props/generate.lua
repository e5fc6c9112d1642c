-- Writes a model for the examples: lua5.4 generate.lua OUT.glb horse|hills|course|lift
local folder = arg[0]:match("^(.*)[/\\]") or "."
package.path = folder .. "/../?.lua;" .. package.path

local PROPS = {
  horse = require("props.horse"),
  hills = require("props.hills"),
  course = require("props.course"),
  lift = require("props.lift"),
}

if #arg ~= 2 or not PROPS[arg[2]] then
  io.stderr:write("usage: lua5.4 generate.lua OUT.glb horse|hills|course|lift\n")
  os.exit(2)
end
local file = assert(io.open(arg[1], "wb"))
assert(file:write(PROPS[arg[2]]()))
assert(file:close())
