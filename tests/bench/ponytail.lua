-- TressFX's ponytail.
local parts = {}
for i, part in ipairs { "front_top", "side", "back", "tail" } do
  parts[i] = ("ponytail_%s.tfx"):format(part)
end
require "shaking_head"({ strands = parts, scale = 0.004 }, { -0.00038, 0.368, 0.0396 })
