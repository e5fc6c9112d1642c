-- The crowd workload with a param that changes on every tick, so the blend is always weighed anew.
local declare_knight = require "knight"

declare_knight(nil, nil, true)
