// A game to predict: the hero's whole movement is in the shared script. It starts between
// a ramp and a wall, with a clear way along x.
export const FILES = {
  "world.lua": `local anim = require "animd"
local rules = require "rules"
local clip, state, to = anim.clip, anim.state, anim.to
anim.character "hero" {
  model = "mannequin.glb",
  params = { stick = anim.vec3(), speed = anim.float { smooth = 0.1 }, jump = anim.trigger {},
             attack = anim.trigger { buffer = 0.2 }, stagger = anim.trigger {} },
  vars = { push = anim.vec3(), rolls = {} },
  anim.mover "body" { speed = "speed" },
  on_tick = function(actor, dt)
    if actor.position.y < -5 then actor:teleport(anim.vec3()) end
    if not actor:parent() then actor:move((actor.params.stick + actor.vars.push) * dt) end
  end,
  anim.layer "base" {
    to "stagger" { on = "stagger", curve = "inertial" },
    state "move" {
      play = anim.blend1d { by = "speed", { 0, clip "idle" },
                            { 2, clip "walk" { events = { { "step", at = 0.1 } } } } },
      to "jump" { on = "jump", freeze = true },
    },
    state "jump" {
      play = clip "jump" { loop = false },
      on_enter = function(actor) actor:launch { 0, 4, 0 } end,
      to "move" { at_end = 0.5, curve = "inertial" },
    },
    state "stagger" {
      play = clip "jump" { loop = false },
      on_enter = function(actor) actor.vars.push = anim.vec3(-3, 0, 0); actor:emit("ouch") end,
      on_leave = function(actor) actor.vars.push = anim.vec3() end,
      to "move" { at_end = 0.2 },
    },
  },
  anim.layer "arms" { mask = { "chest" },
    state "free" { to "swing" { on = "attack", fade = 0.05 } },
    state "swing" {
      play = clip "attack" { loop = false },
      on_enter = function(actor)
        actor.vars.rolls[#actor.vars.rolls % 3 + 1] = actor:random()
        actor:after(0.15, "whoosh")
        actor.world:spawn("spark")
      end,
      to "free" { at_end = true, curve = "inertial" },
      to "free" { on = "stagger" },
    },
  },
  on_event = function(actor, event)
    if event.name == "whoosh" then
      actor:hit_stop(0.05)
    elseif event.name == "look" then
      actor:emit("seen", { others = #actor.world:actors() - 1, rules = rules ~= nil,
                           predicting = anim.predicting })
    end
  end,
  anim.feet "feet" { lock = true },
  anim.chain "tail" { root = "ponytail1", stiffness = 1 },
  anim.cloth "cape" { root = "cape*_1", cosmetic = true },
}
anim.character "spark" {
  on_tick = function(actor) actor.world:despawn(actor) end,
}
anim.world {
  anim.level "course" { model = "course.glb", position = { 0, 0, -1.5 } },
  share = true, rollback = 10, wind = { 2, 0, 0 }, gusts = 0.5,
  on_start = function(world)
    for _, name in ipairs(rules.cast) do world:spawn("hero", { name = name }) end
  end,
}`,
  "rules.lua": `return { cast = { "foe", "ann" } }`,
};

/** From 0 to 1, and the same for the same seed. */
export function dice(seed) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** What a player might press. */
export function randomParams(roll) {
  const stick = [4 * roll() - 2, 0, 4 * roll() - 2];
  return [{ stick }, { stick }, { jump: true }, { attack: true }][Math.floor(4 * roll())];
}
