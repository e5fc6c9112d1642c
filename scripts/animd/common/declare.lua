-- Declarations: what a script wrote, and where, before anything is checked.
local common_mistakes = require "animd.common.common_mistakes"
local native = require "animd.common.native"

local declare = {}

---@class Declaration
---@field kind string
---@field name? any
---@field body? any
---@field file string
---@field line integer
---@field below? integer[] For a VRM's chain, the nodes that swing.
---@field is_read? boolean Its settings have been checked.
---@field needs? table<string, Declaration> Params that a ready-made part brings along.

--- All that the script has declared; `open` until it has run to its end.
---@class DeclaredScript
---@field open boolean
---@field predicting? boolean
---@field characters Declaration[]
---@field parts Declaration[]
---@field world? Declaration
declare.script = { open = true, characters = {}, parts = {} }

--- The kinds of declaration that a character lists.
declare.PARTS = {
  "layer", "socket", "chain", "cloth", "hair", "collider", "hitbox", "weapon", "morph",
  "expression", "visemes", "mesh", "sequence", "mover",
}
for i, kind in ipairs(native.stage_parts) do
  table.insert(declare.PARTS, 2 + i, kind)
end

local IS_PART = {}
for _, kind in ipairs(declare.PARTS) do
  IS_PART[kind] = true
end

local Declaration = { __metatable = "declaration", __name = "declaration" }

---@param value any
---@param kind? string
---@return boolean
function declare.is(value, kind)
  return debug.getmetatable(value) == Declaration and (kind == nil or value.kind == kind)
end

--- The innermost place on the stack that is in a user's file.
---@return string file, integer line
function declare.caller()
  for level = 2, 200 do
    local frame = debug.getinfo(level, "Sl")
    if frame and frame.source:sub(1, 1) == "@" then
      return frame.source:sub(2), frame.currentline
    end
  end
  return declare.main_file, 1
end

---@type string
declare.main_file = "?"

---@param kind string
---@param body any
---@param name? any
---@return Declaration
function declare.here(kind, body, name)
  local file, line = declare.caller()
  local declaration = { kind = kind, name = name, body = body, file = file, line = line }
  return setmetatable(declaration, Declaration)
end

---@param message string
local function refuse(message)
  local file, line = declare.caller()
  error(("%s:%d: %s"):format(file, line, message), 0)
end

---@param declaration Declaration
---@param body any
---@return Declaration
local function filled(declaration, body)
  local copy = { kind = declaration.kind, name = declaration.name, body = body }
  copy.file, copy.line = declaration.file, declaration.line
  return setmetatable(copy, Declaration)
end

--- `clip "Idle" { ... }` makes a new declaration, so that one name can be given several bodies.
---@param body any
---@return Declaration
function Declaration:__call(body)
  if self.body ~= nil then
    refuse(("%s already has its settings; is a comma missing?"):format(self.kind))
  elseif type(body) == "string" then
    refuse(('%s "%s" is followed by "%s"; is a comma missing?'):format(self.kind, self.name, body))
  end
  local whole = filled(self, body)
  if IS_PART[self.kind] and declare.script.open then
    table.insert(declare.script.parts, whole)
  end
  return whole
end

---@param kind string
---@param first any The first argument, which after a colon is the module.
local function require_dot(kind, first)
  if getmetatable(first) == "module" then
    refuse(("write anim.%s, with a dot"):format(kind))
  end
end

---@param kind string
---@param name any
---@param settings any
local function require_name(kind, name, settings)
  require_dot(kind, name)
  if type(settings) == "table" then
    refuse(('the settings follow the name, as in %s "%s" { ... }'):format(kind, name))
  end
  local numbered = (kind == "clip" or kind == "pose") and type(name) == "number"
  if type(name) ~= "string" and not numbered then
    refuse(('%s needs a name first, as in %s "name" { ... }'):format(kind, kind))
  end
end

---@param kind string
---@return fun(name: any, settings?: any): any
function declare.named(kind)
  return function(name, settings)
    require_name(kind, name, settings)
    return declare.here(kind, nil, name)
  end
end

---@param kind string
---@param body any
local function require_no_name(kind, body)
  require_dot(kind, body)
  if type(body) == "string" then
    refuse(("anim.%s takes no name; write anim.%s { ... }"):format(kind, kind))
  end
end

---@param kind string
---@return fun(body: any): any
function declare.plain(kind)
  return function(body)
    require_no_name(kind, body)
    return declare.here(kind, body or {})
  end
end

---@param kind string
---@return fun(body: any): any
function declare.param(kind)
  return function(body)
    require_no_name(kind, body)
    return declare.here(kind, type(body) == "number" and { default = body } or body or {})
  end
end

---@param kind string
---@return fun(a: number, b?: number): any
function declare.test(kind)
  return function(a, b)
    require_dot(kind, a)
    return declare.here(kind, { a, b })
  end
end

local WAIT_KEYS = { number = "seconds", string = "event", ["function"] = "when" }

---@param what any
---@return any
function declare.wait(what)
  require_dot("wait", what)
  local key = WAIT_KEYS[type(what)]
  return declare.here("wait", key and { [key] = what } or what or {})
end

--- A value that is 1 until `value` passes `limit`, and from there on their ratio.
---@param value animd.Value
---@param limit number
---@return any
function declare.beyond(value, limit)
  return declare.here("beyond", { value = value, limit = limit })
end

--- A copy of a declaration, whose own settings are laid over `defaults`.
---@param declaration any
---@param defaults table
---@return any
function declare.with_defaults(declaration, defaults)
  local own = declaration.body or {}
  if type(own) ~= "table" or declare.is(own) then
    return declaration
  end
  for key, value in pairs(own) do
    defaults[key] = value
  end
  return filled(declaration, defaults)
end

---@param params table<string, any>
---@param part any
---@return any
function declare.needing(params, part)
  part.needs = params
  return part
end

---@param what string
function declare.require_loading(what)
  if not declare.script.open then
    refuse(("%s belongs at the top of a script, not in a callback"):format(what))
  end
end

---@param name string
---@param settings? any
---@return fun(body: any)
function declare.character(name, settings)
  declare.require_loading "anim.character"
  require_name("character", name, settings)
  local character = declare.here("character", nil, name)
  table.insert(declare.script.characters, character)
  return function(body)
    character.body = body
  end
end

---@param body any
function declare.world(body)
  declare.require_loading "anim.world"
  require_no_name("world", body)
  local first = declare.script.world
  if first then
    refuse(("anim.world is already given at %s:%d"):format(first.file, first.line))
  end
  declare.script.world = declare.here("world", body or {})
end

--- Says that `word` is none of the keys of `known`, and what was probably meant.
---@param kind string Whose keys they are.
---@param what string
---@param word any
---@param known table<string, any>
---@return string
function declare.report(kind, what, word, known)
  local names, advice = {}, common_mistakes.advise(kind, tostring(word), known)
  for name in pairs(known) do
    names[#names + 1] = name
  end
  return advice and ("no %s '%s'; %s"):format(what, word, advice)
    or native.report_name(names, what, tostring(word))
end

--- Makes a misspelt member of the module an error that suggests the right one.
---@generic T: table
---@param title string
---@param module T
---@return T
function declare.seal(title, module)
  return setmetatable(module, {
    __metatable = "module",
    __index = function(_, name)
      if name == "x" then
        refuse "write anim.vec3 and anim.quat with a dot"
      end
      refuse(title .. " has " .. declare.report(title, "member", name, module))
    end,
  })
end

return declare
