-- The height of the ground in terrain.lua: rolling hills, with a terrace of steps on one side.
-- The model of it is made from the same function.
local STEP_RISE, STEP_DEPTH, STEPS = 0.12, 0.5, 3

---@param x number
---@param z number
---@return number
return function(x, z)
  local steps = math.floor(STEPS + 1 - math.abs(z) / STEP_DEPTH)
  local hills = 0.16 * math.sin(1.5 * x + 1) * math.cos(1.3 * z) + 0.07 * math.sin(2.3 * z + x)
  -- The hills flatten out before they reach the terrace.
  local hilly = math.max(0, math.min(1 - x / 1.5, 1))
  return 0.3 + hilly * hills + (x > 1.5 and STEP_RISE * math.max(0, math.min(steps, STEPS)) or 0)
end
