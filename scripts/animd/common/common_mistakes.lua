-- Hints for common mistakes: other tools' words for animd's, and settings in the wrong place.
local common_mistakes = {}

--- Other words for each of animd's, in lower case and without underscores.
local SYNONYMS = {
  above = "greater greaterthan gt",
  at = "time frame",
  at_end = "exittime hasexittime onend finished",
  below = "less lessthan lt",
  blend1d = "blendtree blendspace blendspace1d",
  blend2d = "blendspace2d",
  by = "param parameter",
  fade = "duration transitionduration blendtime crossfade xfade",
  joint = "bone",
  layer = "statemachine",
  model = "file path mesh",
  offset = "center centre position",
  on = "trigger",
  on_enter = "enter onenter onstateenter",
  on_leave = "exit onexit onleave onstateexit",
  on_stay = "update onupdate onstay onstateupdate ontick",
  on_tick = "update onupdate fixedupdate process",
  play = "motion clip animation",
  root = "joint bone",
  speed = "timescale playrate",
  tick_rate = "fps framerate",
  time = "offset",
  to = "transition",
  when = "condition conditions",
}

local OF_THE_CLIP = 'it is a setting of the clip, as in play = clip "name" { %s = ... }'
local LISTED = "list them with no key in front, as in { %s, ... }"

--- By the kind of declaration, for words that are no other's synonym.
local ADVICE = {
  anim = {
    bool = "a plain true or false declares a boolean param",
    spawn = "call world:spawn in the `on_start` of anim.world",
  },
  character = {
    layers = LISTED:format 'anim.layer "name" { ... }',
    states = 'states are listed in a layer: anim.layer "base" { anim.state "name" { ... } }',
    on_start = "it belongs in anim.world; a first state's on_enter runs at each spawn",
  },
  layer = { states = LISTED:format 'state "name" { ... }' },
  state = {
    events = OF_THE_CLIP:format "events",
    loop = OF_THE_CLIP:format "loop",
    states = LISTED:format 'state "name" { ... }',
    to = LISTED:format 'to "name" { ... }',
    transitions = LISTED:format 'to "name" { ... }',
  },
  clip = { name = 'an event\'s name comes first, with no key: { "step", at = 0.5 }' },
}

--- What to say of a word that `kind` does not know, if it is a common one.
---@param kind string
---@param word string
---@param known table<string, any>
---@return string?
function common_mistakes.advise(kind, word, known)
  local spaced = " " .. word:lower():gsub("_", "") .. " "
  for own, others in pairs(SYNONYMS) do
    if rawget(known, own) and (" " .. others .. " "):find(spaced, 1, true) then
      return ("did you mean '%s'?"):format(own)
    end
  end
  return ADVICE[kind] and ADVICE[kind][word]
end

return common_mistakes
