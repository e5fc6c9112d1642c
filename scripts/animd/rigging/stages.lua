-- The list of a character's pose stages, which change its pose after the layers.
local stages = {}

--- Appends a stage. Those that follow physics must be added last.
---@param character table
---@param stage { kind: string, name: string }
---@param inputs CompiledValue[] The numbers that it latches each tick.
function stages.add(character, stage, inputs)
  character.stages, character.stage_inputs = character.stages or {}, character.stage_inputs or {}
  table.move(inputs, 1, #inputs, #character.stage_inputs + 1, character.stage_inputs)
  rawset(stage, "input_count", #inputs)
  table.insert(character.stages, stage)
end

return stages
