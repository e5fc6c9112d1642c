-- A run over a course: up the stairs, over two walls, a lunge at a guard, and a short scene. Serve
-- it with `build/animd serve examples/course.lua --watch`, and open the viewer.
local anim = require "animd"
local clip, state, to, vec3 = anim.clip, anim.state, anim.to, anim.vec3

local UP, STILL, RUN = vec3(0, 1, 0), vec3(), vec3(0, 0, 4)
local START, POST = vec3(0, 0, -11), vec3(4, 0, 10.5)

---@param name string
---@param length number
---@return animd.Node
local function gait(name, length)
  return clip(name) { markers = { left = 0, right = length / 2 } }
end

local locomotion = anim.blend1d {
  by = "speed",
  { 0, clip "idle" { sync = false } },
  { 1.4, gait("walk", 1) },
  { 4, gait("run", 0.733) },
}

--- A state that plays a clip once, and goes back to "move".
---@param name string
---@param lead number Seconds before its end.
---@param settings? table
---@return animd.Entry
local function once(name, lead, settings)
  settings = settings or {}
  settings.loop = false
  local back = to "move" { at_end = lead, fade = 0.3, curve = "inertial" }
  return state(name) { play = clip(name)(settings), back }
end

--- Vaults a wall that is just ahead, whatever its height.
---@param actor animd.Actor
local function look_for_a_wall(actor)
  local world, ahead = actor.world, actor.rotation * vec3(0, 0, 1)
  local function cast(origin, direction)
    local ray = { origin = origin, direction = direction, distance = 1, hitboxes = false }
    return world:raycast(ray)[1]
  end
  local wall = cast(actor.position + UP / 2, ahead)
  if not wall or wall.normal:dot(ahead) > -0.9 or actor.ground_normal ~= UP then
    return
  end
  local top = cast(wall.position + ahead * 0.15 + UP, -UP)
  if top and top.position.y > actor.position.y + 0.55 then
    actor.params.top = top.position
    actor.params.beyond = wall.position + ahead * 1.2 - UP / 2
    actor:go("vault", { fade = 0.2, curve = "inertial", time = 0.07 })
  end
end

---@param actor animd.Actor
---@return animd.Vec3
local function opponent(actor)
  return actor.world:actor(actor.name == "hero" and "foe" or "hero").position
end

---@param name string
---@param parts table
local function fighter(name, parts)
  parts.model, parts.root_motion = "mannequin_fighter.glb", "apply"
  parts.params = { velocity = STILL, speed = anim.float { smooth = 0.05 }, top = UP, beyond = UP }
  table.insert(parts, {
    anim.mover "body" { velocity = "velocity", speed = "speed", acceleration = 16, solid = true },
    anim.feet "feet" {},
    anim.hitbox "trunk" { joint = "hips", to = "neck", radius = 0.2 },
  })
  anim.character(name)(parts)
end

fighter("runner", {
  anim.layer "base" {
    state "move" { play = locomotion, on_stay = look_for_a_wall },
    once("vault", 0.25, {
      root_motion_y = true,
      warps = {
        { from = 0.1, to = 0.5, target = "top" },
        { from = 0.5, to = 0.9, target = "beyond" },
      },
    }),
    once("lunge", 0.1, {
      events = { { "thrust", from = 0.3, to = 0.5 } },
      warps = {
        { from = 0.1, to = 0.4, target = { actor = "foe" }, stop_short = 0.95, face = true },
      },
    }),
    once("wave", 0.2),
  },
  anim.weapon "fist" { joint = "rightHand", radius = 0.12, during = "thrust" },
  on_event = function(actor, event)
    if event.name == "weapon.hit" then
      local foe = actor.world:actor(event.data.target) --[[@as animd.Actor]]
      actor:hit_stop(0.08)
      foe:hit_stop(0.08)
      foe:stop "patrol"
      foe:start "yield"
    end
  end,
  anim.sequence "run" {
    anim.loop {
      function(actor)
        actor:teleport(START, anim.turn(0))
        actor.world:actor("foe"):start "patrol"
      end,
      anim.wait(0.5),
      function(actor) actor.params.velocity = RUN end,
      anim.wait(function(actor) return actor.position.z > 8 and actor:state().state == "move" end),
      function(actor) actor.params.velocity = STILL end,
      anim.wait(0.4),
      anim.wait(function(actor) return (opponent(actor) - actor.position):length() < 3.2 end),
      anim.play "lunge",
      anim.wait { event = "peace", timeout = 5 },
      anim.walk { to = opponent, within = 1.3 },
      anim.play "wave",
      anim.wait(1),
    },
  },
})

fighter("guard", {
  anim.layer "base" { state "move" { play = locomotion }, once("stagger", 0), once("wave", 0.2) },
  anim.sequence "patrol" {
    anim.loop { anim.walk { to = POST }, anim.walk { to = POST - vec3(8, 0, 0) } },
  },
  anim.sequence "yield" {
    anim.walk { to = function(actor) return actor.position end, face = opponent, turn_rate = 1500 },
    anim.play "stagger",
    anim.wait(0.4),
    anim.walk { to = vec3(-4, 0, 10), face = opponent },
    function(actor) actor.world:actor("hero"):emit "peace" end,
    anim.wait(function(actor) return (opponent(actor) - actor.position):length() < 1.35 end),
    anim.play "wave",
  },
})

anim.world {
  anim.level "course" { model = "course.glb" },
  on_start = function(world)
    world:spawn("guard", { name = "foe", position = POST - vec3(4, 0, 0) })
    world:spawn("runner", { name = "hero", position = START }):start "run"
  end,
}
