-- Reads a compiled function, as Lua 5.4 dumps it, to learn what it uses without running it.
local native = require "animd.common.native"

local bytecode = {}

--- A function, and in `inner` those that are written inside it.
---@class Prototype
---@field code integer[]
---@field lines integer[] Of each instruction.
---@field texts table<integer, string> Its constants that are strings.
---@field upvalues string[] Their names.
---@field inner Prototype[]

local HEADER_SIZE = 32
local OP_GETTABUP, OP_SETTABUP = 11, 15
local INTEGER, FLOAT, SHORT_STRING, LONG_STRING = 3, 19, 4, 20
local ABSOLUTE_LINE = -128

---@class Dump
---@field bytes string
---@field at integer
local Dump = {}
Dump.__index = Dump

---@param format string
---@return any
function Dump:take(format)
  local value
  value, self.at = string.unpack(format, self.bytes, self.at)
  return value
end

---@return integer
function Dump:count()
  local total = 0
  repeat
    local byte = self:take "B"
    total = total << 7 | byte & 0x7f
  until byte >= 0x80
  return total
end

---@return string
function Dump:text()
  return self:take("c" .. math.max(self:count() - 1, 0))
end

---@param read fun(dump: Dump, format?: string): any
---@param format? string
---@return table
function Dump:list(read, format)
  local items = {}
  for i = 1, self:count() do
    items[i] = read(self, format)
  end
  return items
end

---@return string?
function Dump:constant()
  local kind = self:take "B"
  if kind == INTEGER or kind == FLOAT then
    self:take "c8"
  end
  return (kind == SHORT_STRING or kind == LONG_STRING) and self:text() or nil
end

--- Each instruction has a step from the line before, or else the next of a list of whole lines.
---@param line integer
---@return integer[]
function Dump:lines(line)
  local lines = self:list(Dump.take, "b")
  self:count()
  for i, step in ipairs(lines) do
    line = step == ABSOLUTE_LINE and self:count() and self:count() or line + step
    lines[i] = line
  end
  return lines
end

function Dump:skip_local()
  self:text()
  self:count()
  self:count()
end

---@return Prototype
function Dump:prototype()
  local _, first_line = self:text(), self:count()
  self:count()
  self:take "c3"
  local code, texts = self:list(Dump.take, "=I4"), self:list(Dump.constant)
  self:list(Dump.take, "c3")
  local inner, lines = self:list(Dump.prototype), self:lines(first_line)
  self:list(Dump.skip_local)
  local upvalues = self:list(Dump.text)
  return { code = code, lines = lines, texts = texts, upvalues = upvalues, inner = inner }
end

---@param fn function
---@return Prototype
function bytecode.read(fn)
  return setmetatable({ bytes = native.dump(fn, false), at = HEADER_SIZE + 1 }, Dump):prototype()
end

--- Calls `visit` for a function and for each that is written inside it.
---@param prototype Prototype
---@param visit fun(prototype: Prototype)
function bytecode.walk(prototype, visit)
  visit(prototype)
  for _, inner in ipairs(prototype.inner) do
    bytecode.walk(inner, visit)
  end
end

--- Operands count from 1 here.
---@param instruction integer
---@return integer operation, integer a, integer b, integer c
local function decode(instruction)
  local a, b, c = instruction >> 7 & 0xff, instruction >> 16 & 0xff, instruction >> 24
  return instruction & 0x7f, a + 1, b + 1, c + 1
end

--- The globals that a function's own code reads or assigns.
---@param prototype Prototype
---@return { name: string, line: integer, is_assigned: boolean }[]
function bytecode.globals(prototype)
  local found = {}
  for i, instruction in ipairs(prototype.code) do
    local operation, a, b, c = decode(instruction)
    local assigns = operation == OP_SETTABUP
    local holder = assigns and a or operation == OP_GETTABUP and b
    if prototype.upvalues[holder] == "_ENV" then
      local name = prototype.texts[assigns and b or c]
      table.insert(found, { name = name, line = prototype.lines[i], is_assigned = assigns })
    end
  end
  return found
end

return bytecode
