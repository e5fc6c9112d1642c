-- The crowd workload, in which no Lua runs after loading.
local declare_knight = require "knight"

declare_knight()
