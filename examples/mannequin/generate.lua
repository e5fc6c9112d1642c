-- Writes the demo character: lua5.4 generate.lua OUT.glb [cropped|fighter|stout|lanky]

-- This folder is the "mannequin" package, so modules are found from its parent.
local folder = arg[0]:match("^(.*)[/\\]") or "."
package.path = folder .. "/../?.lua;" .. package.path

local body = require("mannequin.body")
local builds = require("mannequin.builds")
local cape = require("mannequin.cape")
local combat = require("mannequin.combat")
local face = require("mannequin.face")
local gait = require("mannequin.gait")
local gaits = require("mannequin.gaits")
local gestures = require("mannequin.gestures")
local gltf = require("mannequin.gltf")
local hair = require("mannequin.hair")
local head = require("mannequin.head")
local mesh = require("mannequin.mesh")
local traversal = require("mannequin.traversal")

---@param variant? string "cropped" has no ponytail or cape, "fighter" more clips; else a build
---@return string glb
local function build(variant)
  local figure, features = mesh.new("body"), face.build()
  local parts = variant == "cropped" and { body, head, hair.cropped } or { body, head, hair, cape }
  for _, part in ipairs(parts) do
    part.add_to(figure)
  end
  if builds.NAMED[variant] then
    builds.apply(builds.NAMED[variant], { figure, features })
    return gltf.encode(figure, features, {})
  end
  local clips = { gestures.idle }
  for _, style in ipairs(gaits) do
    clips[#clips + 1] = gait.clip(style)
  end
  for _, clip in ipairs({ gestures.jump, gestures.wave, gestures.attack }) do
    clips[#clips + 1] = clip
  end
  if variant == "fighter" then
    table.move(combat, 1, #combat, #clips + 1, clips)
    table.move(traversal, 1, #traversal, #clips + 1, clips)
  end
  return gltf.encode(figure, features, clips)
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

local known = arg[2] == nil or arg[2] == "cropped" or arg[2] == "fighter" or builds.NAMED[arg[2]]
if #arg < 1 or #arg > 2 or not known or arg[1]:sub(1, 1) == "-" then
  io.stderr:write("usage: lua5.4 generate.lua OUT.glb [cropped|fighter|stout|lanky]\n")
  os.exit(2)
end
local ok, problem = replace_file(arg[1], build(arg[2]))
if not ok then
  io.stderr:write(("cannot write %s: %s\n"):format(arg[1], problem))
  os.exit(1)
end
