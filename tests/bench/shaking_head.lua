-- The head of the hair workloads.
local anim = require "animd"

---@param hair animd.HairSettings
---@param skull animd.Vector
return function(hair, skull)
  hair.joint, hair.colliders = "head", { "skull" }
  anim.character "head" {
    model = "head.gltf",
    on_tick = function(actor)
      actor.rotation = anim.turn(45 * math.sin(4 * math.pi * actor.world.time))
    end,
    anim.collider "skull" { joint = "head", offset = skull, radius = 0.106 },
    anim.hair "hair"(hair),
  }
end
