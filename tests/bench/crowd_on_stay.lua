-- The crowd workload with a callback for every actor on every tick. The weights stay the same.
local declare_knight = require "knight"

declare_knight(function(actor)
  local params = actor.params
  params.sprint = 1 - params.walk - params.run
end)
