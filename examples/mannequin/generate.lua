-- Writes the demo character: lua5.4 generate.lua OUT.glb

-- This folder is the "mannequin" package, so modules are found from its parent.
local folder = arg[0]:match("^(.*)[/\\]") or "."
package.path = folder .. "/../?.lua;" .. package.path

local body = require("mannequin.body")
local cape = require("mannequin.cape")
local face = require("mannequin.face")
local gait = require("mannequin.gait")
local gaits = require("mannequin.gaits")
local gestures = require("mannequin.gestures")
local gltf = require("mannequin.gltf")
local hair = require("mannequin.hair")
local head = require("mannequin.head")
local mesh = require("mannequin.mesh")

---@return string glb
local function build()
  local figure = mesh.new("body")
  for _, part in ipairs({ body, head, hair, cape }) do
    part.add_to(figure)
  end
  local clips = { gestures.idle }
  for _, style in ipairs(gaits) do
    clips[#clips + 1] = gait.clip(style)
  end
  for _, clip in ipairs({ gestures.jump, gestures.wave, gestures.attack }) do
    clips[#clips + 1] = clip
  end
  return gltf.encode(figure, face.build(), clips)
end

---@param path string
---@param bytes string
---@return boolean? ok
---@return string? problem
local function write_file(path, bytes)
  local file, open_problem = io.open(path, "wb")
  if not file then
    return nil, open_problem
  end
  local written, write_problem = file:write(bytes)
  local closed, close_problem = file:close()
  return written and closed, write_problem or close_problem
end

---Renames into place, so that a program watching `path` never reads half a file.
---@param path string
---@param bytes string
---@return boolean? ok
---@return string? problem
local function replace_file(path, bytes)
  local temporary = ("%s.%08x.tmp"):format(path, math.random(0, 0xffffffff))
  local ok, problem = write_file(temporary, bytes)
  if ok then
    ok, problem = os.rename(temporary, path)
  end
  if not ok then
    os.remove(temporary)
  end
  return ok, problem
end

if #arg ~= 1 or arg[1]:sub(1, 1) == "-" then
  io.stderr:write("usage: lua5.4 generate.lua OUT.glb\n")
  os.exit(2)
end
local ok, problem = replace_file(arg[1], build())
if not ok then
  io.stderr:write(("cannot write %s: %s\n"):format(arg[1], problem))
  os.exit(1)
end
