-- The `animd` module: the words that a script describes its characters and its world in.
-- They only record what was written, and where. The compiler checks it once the script has run.
local declare = require "animd.common.declare"
local native = require "animd.common.native"

---@class animd
local anim = {}

--- A character: its model, params and parts.
---@type fun(name: string): fun(settings: animd.CharacterSettings)
anim.character = declare.character

--- The world's settings and callbacks. Optional.
---@type fun(settings: animd.WorldSettings)
anim.world = declare.world

--- The triangles of a model, which actors stand on and queries, weapons and physics meet.
---@type fun(name: string): fun(settings: animd.LevelSettings): animd.Part
anim.level = declare.named "level"

--- A state machine, laid over the layers before it.
---@type fun(name: string): fun(settings: animd.LayerSettings): animd.Part
anim.layer = declare.named "layer"

--- A part of the avatar, such as "left_arm", for a mask or an IK chain.
---@type fun(name: string): animd.BodyPart|fun(settings: { weight: number }): animd.BodyPart
anim.part = declare.named "part"

--- A state, which plays something or holds child states.
---@type fun(name: string): animd.Item|fun(settings: animd.StateSettings): animd.Item
anim.state = declare.named "state"

--- A transition to the state of that name or path.
---@type fun(target: string): animd.Item|fun(settings: animd.TransitionSettings): animd.Item
anim.to = declare.named "to"

--- One of the model's clips, by name or by number from 1.
---@type fun(name: string|integer): animd.Tree|fun(settings: animd.ClipSettings): animd.Tree
anim.clip = declare.named "clip"

--- A clip held still, at a time or phase that may be live.
---@type fun(name: string|integer): animd.Tree|fun(settings: animd.PoseSettings): animd.Tree
anim.pose = declare.named "pose"

-- The blend nodes and pose stages are those that C lists. The types.lua files describe them.
for _, kind in ipairs(native.node_kinds) do
  anim[kind] = anim[kind] or declare.plain(kind)
end
for _, kind in ipairs(native.stage_parts) do
  anim[kind] = declare.named(kind)
end

--- A place on a joint, which can be named wherever a joint can.
---@type fun(name: string): fun(settings: animd.SocketSettings): animd.Part
anim.socket = declare.named "socket"

--- Joints that swing under physics.
---@type fun(name: string): fun(settings: animd.ChainSettings): animd.Part
anim.chain = declare.named "chain"

--- Chains joined into a sheet or a ring, or cloth without bones on a grid or a mesh.
---@type fun(name: string): fun(settings: animd.ClothSettings): animd.Part
anim.cloth = declare.named "cloth"

--- Guide strands on a joint, which clients draw as a full head of hair.
---@type fun(name: string): fun(settings: animd.HairSettings): animd.Part
anim.hair = declare.named "hair"

--- A sphere, capsule, box or plane that chains, cloth and hair stay out of, or in.
---@type fun(name: string): fun(settings: animd.ColliderSettings): animd.Part
anim.collider = declare.named "collider"

--- A sphere, capsule or box that queries and weapons can hit. Physics can use it as a collider.
---@type fun(name: string): fun(settings: animd.HitboxSettings): animd.Part
anim.hitbox = declare.named "hitbox"

--- A shape that is swept while a ranged event is open, and reports what it hits.
---@type fun(name: string): fun(settings: animd.WeaponSettings): animd.Part
anim.weapon = declare.named "weapon"

--- A capsule that takes the actor through the level.
---@type fun(name: string): fun(settings: animd.MoverSettings): animd.Part
anim.mover = declare.named "mover"

--- Sets the weight of a morph target, which may be derived from a sculpted copy of a mesh.
---@type fun(name: string): fun(settings: animd.MorphSettings): animd.Part
anim.morph = declare.named "morph"

--- A named mix of morphs: a new one, or one of a VRM's.
---@type fun(name: string): fun(settings: animd.ExpressionSettings): animd.Part
anim.expression = declare.named "expression"

--- Mouth shapes, of which `by` picks one.
---@type fun(settings: animd.VisemesSettings): animd.Part
anim.visemes = declare.plain "visemes"

--- Steps that run in order, from `actor:start`.
---@type fun(name: string): fun(settings: animd.SequenceSettings): animd.Part
anim.sequence = declare.named "sequence"

--- A step that waits for seconds, an event's name, a function to turn true, or a state's end.
---@type fun(what: number|string|animd.WaitSettings|fun(actor: animd.Actor): any): animd.Step
anim.wait = declare.wait

--- A step that enters a state, and waits for its end.
---@type fun(state: string): animd.Step|fun(settings: animd.PlaySettings): animd.Step
anim.play = declare.named "play"

--- A step that takes the actor to a place.
---@type fun(settings: animd.WalkSettings): animd.Step
anim.walk = declare.plain "walk"

--- Runs its steps if `when` holds, and if not, those of `otherwise`.
---@type fun(settings: animd.BranchSettings): animd.Step
anim.branch = declare.plain "branch"

--- Repeats its steps.
---@type fun(settings: animd.LoopSettings): animd.Step
anim.loop = declare.plain "loop"

--- Runs its entries side by side, until all have finished.
---@type fun(entries: animd.Steps[]): animd.Step
anim.parallel = declare.plain "parallel"

--- Runs its entries side by side, until one has finished.
---@type fun(entries: animd.Steps[]): animd.Step
anim.race = declare.plain "race"

--- A live value or vector that is read when its state is entered, and then holds.
---@type fun(value: animd.Value|animd.LiveVector): any
anim.once = declare.test "once"

--- A node of the model, which a live switch shows and hides with all that is below it.
---@type fun(name: string): fun(settings: animd.MeshSettings): animd.Part
anim.mesh = declare.named "mesh"

--- A float param with limits or smoothing.
---@type fun(settings: animd.FloatSettings|number): animd.Param
anim.float = declare.param "float"

--- A param that holds whole numbers.
---@type fun(settings: animd.IntSettings|integer): animd.Param
anim.int = declare.param "int"

--- A param that is fired by writing `true`, and consumed by a transition.
---@type fun(settings?: animd.TriggerSettings): animd.Param
anim.trigger = declare.param "trigger"

--- In `when`: the param is greater than this.
---@type fun(limit: number): animd.Test
anim.above = declare.test "above"

--- In `when`: the param is less than this.
---@type fun(limit: number): animd.Test
anim.below = declare.test "below"

--- In `when`: the param is from `low` to `high`, both included.
---@type fun(low: number, high: number): animd.Test
anim.between = declare.test "between"

--- A vector. Among a character's params, it declares a vector param.
---@type fun(x?: number|animd.Vector, y?: number, z?: number): animd.Vec3
anim.vec3 = native.vec3

--- A rotation, from a quaternion's components.
---@type fun(x?: number, y?: number, z?: number, w?: number): animd.Quat
anim.quat = native.quat

--- A rotation by `degrees` about `axis`, by default +Y.
---@type fun(degrees: number, axis?: animd.Vector): animd.Quat
anim.turn = native.turn

--- True in a client that predicts with this script, and false on the server.
---@type boolean
anim.predicting = false

return declare.seal("anim", anim)
