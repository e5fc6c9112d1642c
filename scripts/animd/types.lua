---@meta
-- The shapes of animd's Lua API, for editors that use the Lua language server.

---@alias animd.Value number|string|fun(actor: animd.Actor): number A number, a param or a function.
---@alias animd.Vector animd.Vec3|number[]
---@alias animd.LiveVector animd.Vector|animd.Value[]|string|fun(actor: animd.Actor): animd.Vector
---@alias animd.LiveFlag boolean|number|string|fun(actor: animd.Actor): any
---@alias animd.Rotation animd.Quat|number[]
---@alias animd.Names string|string[]
---@alias animd.Who animd.Actor|string An actor, or its name.
---@alias animd.Data boolean|number|string|table Vectors count as tables here.
---@alias animd.Gradient animd.Value|{ root: animd.Value, tip: animd.Value }
---@alias animd.StateCallback fun(actor: animd.Actor, info: animd.StateInfo)
---@alias animd.StayCallback fun(actor: animd.Actor, info: animd.StateInfo, dt: number)

-- A clip, state or transition is complete with its name alone, and can also be given settings.
---@alias animd.Node animd.Tree|fun(settings: any): animd.Tree
---@alias animd.Entry animd.Item|fun(settings: any): animd.Item

---@class animd.Part
---@class animd.Item
---@class animd.Tree
---@class animd.Param
---@class animd.Test

---@class animd.WorldSettings
---@field tick_rate? number Ticks a second; 60.
---@field physics_rate? number Physics substeps a second; 120.
---@field history? number Seconds that poses and queries can look back; 1.
---@field gravity? animd.Vector
---@field wind? animd.Vector Metres a second.
---@field gusts? number Their strength, as a part of the wind's.
---@field gust_period? number Seconds; 2.
---@field rollback? number Seconds by which an input may be late, from 0 to 10 (default 1).
---@field seed? integer Changes every random number in the world.
---@field share? boolean|string[] Lets clients have this file, and these modules, to predict with.
---@field vars? table<string, animd.Data>
---@field on_start? fun(world: animd.World)
---@field on_tick? fun(world: animd.World, dt: number)
---@field on_reload? fun(world: animd.World)
---@field [integer] animd.Part|animd.Part[] Colliders and levels.

---@class animd.LevelSettings
---@field model string
---@field nodes? string|string[] Only these, with all below them. `*` stands for any text.
---@field exclude? string|string[] Not these, nor what is below them.
---@field position? animd.Vector
---@field rotation? animd.Quat
---@field scale? number|animd.Vector A negative one mirrors.
---@field actor? string The actor that it rides on.
---@field tags? string|string[] Given with each hit on it.
---@field friction? number For chains, cloth and hair; 0.1.

---@alias animd.BodyPart animd.Item|function

--- A joint for each bone, the joints of each part or chain, or false for what is not there.
---@alias animd.AvatarMap table<string, string|string[]|false>

--- A rotation for each bone or joint, or `{ time, rotation }` keys.
---@alias animd.Corrections table<string, animd.Quat|[number, animd.Quat][]>

---@class animd.CharacterSettings
---@field model? string A file, relative to the script or an asset folder.
---@field avatar? animd.AvatarMap Overrides what is detected.
---@field corrections? animd.Corrections For every clip that is `from` another file.
---@field scale? number
---@field params? table<string, number|boolean|animd.Vector|animd.Param>
---@field vars? table<string, animd.Data>
---@field root_motion? "off"|"report"|"apply"
---@field root_motion_y? boolean Rise and fall are root motion too.
---@field root_joint? string
---@field springs? boolean|table<string, false|table> Switches off or changes a VRM's own chains.
---@field constraints? boolean Whether the model's VRM node constraints apply; true by default.
---@field root_yaw? boolean
---@field teleport_distance? number A longer move in one tick is a teleport; 3 m.
---@field team? animd.Value Weapons pass through those of their own; 0 is none.
---@field on_tick? fun(actor: animd.Actor, dt: number)
---@field on_event? fun(actor: animd.Actor, event: animd.Event)
---@field [integer] animd.Part|animd.Part[]

---@class animd.FloatSettings
---@field default? number
---@field smooth? number Seconds to cover 63% of the way to a new value.
---@field min? number
---@field max? number

---@class animd.IntSettings
---@field default? integer
---@field min? integer
---@field max? integer

---@class animd.TriggerSettings
---@field buffer? number Seconds that it waits to be used.

---@class animd.LayerSettings
---@field mask? string|animd.BodyPart|table<integer|string, string|number|animd.BodyPart>
---@field weight? animd.Value
---@field mode? "override"|"additive"
---@field space? "local"|"model" Where rotations are blended.
---@field [integer] animd.Entry|animd.Entry[]

---@class animd.StateSettings
---@field play? animd.Node
---@field tags? animd.Names For `actor:has_tag`, and hitboxes' `states`. Its children have them too.
---@field speed? animd.Value
---@field resume? boolean Re-enter the child that was last active.
---@field on_enter? animd.StateCallback
---@field on_stay? animd.StayCallback
---@field on_leave? animd.StateCallback
---@field OnEnter? animd.StateCallback
---@field OnStay? animd.StayCallback
---@field OnLeave? animd.StateCallback
---@field [integer] animd.Entry|animd.Entry[]

---@class animd.TransitionSettings
---@field on? string A trigger.
---@field when? table<string, number|boolean|animd.Test>|fun(actor: animd.Actor): any
---@field at_end? boolean|number At the end, or that many seconds before it.
---@field window? number[] From one phase up to another.
---@field fade? animd.Value Seconds; 0.2.
---@field curve? "linear"|"inertial"|number[]
---@field freeze? boolean Stop the state that is left.
---@field sync? boolean Start at the phase of the state that is left.
---@field time? number Start this many seconds in.
---@field restart? boolean Take it even if the target is active.
---@field interruptible? boolean

---@class animd.ClipEvent
---@field [1] string
---@field data? animd.Data Sent with it, and with a range's end.
---@field at? number
---@field from? number
---@field to? number

---@class animd.ClipSource
---@field from? string The file that has the clip, if it is not the model.
---@field trim? number[] The start and end, in seconds, of the part to keep.
---@field unit? number What the clip's lengths are multiplied by.
---@field up? "y"|"z" The axis that is up in the clip's file.
---@field retarget? boolean By default, only if the skeleton of `from` differs.
---@field avatar? animd.AvatarMap For the skeleton of `from`.
---@field ground? boolean False does not hold a retargeted clip's feet to the floor.
---@field mirror? boolean
---@field corrections? animd.Corrections
---@field make_loop? boolean|number Ends it as it starts, correcting over this many last seconds.

---@class animd.PoseSettings: animd.ClipSource
---@field time? animd.Value
---@field phase? animd.Value
---@field curves? table<string, number|number[][]> Constants, or `{ time, value }` keys.
---@field reference? string|integer|animd.Node What an additive clip is measured from.
---@field reference_time? number
---@field root_motion? boolean
---@field root_motion_y? boolean

---@class animd.ClipSettings: animd.ClipSource
---@field loop? boolean
---@field speed? animd.Value
---@field events? animd.ClipEvent[]
---@field markers? table<string, number>|animd.ClipEvent[]
---@field sync? boolean False lets it run free of the blend it is in.
---@field curves? table<string, number|number[][]> Constants, or `{ time, value }` keys.
---@field reference? string|integer|animd.Node What an additive clip is measured from.
---@field reference_time? number
---@field root_motion? boolean False leaves its travel in the pose.
---@field root_motion_y? boolean Rise and fall are root motion too.
---@field root_motion_scale? animd.Value A factor on its travel.
---@field warps? animd.Warp[] In order of time.

---@class animd.Warp
---@field from? number Seconds into the clip.
---@field to? number
---@field target animd.Target With an `actor` and no joint, that actor's origin.
---@field space? "world"|"model" Of a point.
---@field face? boolean|animd.LiveVector Ends facing the target, or this direction in the world.
---@field stop_short? animd.Value Metres.
---@field joint? string What arrives in place of the actor's origin.
---@field max_distance? number Metres from where the window opens.
---@field max_angle? number Degrees from the clip's own direction and heading.
---@field weight? animd.Value

---@class animd.BlendSettings
---@field sync? boolean False lets each entry run on its own clock.
---@field [integer] [animd.Value, animd.Node]

---@class animd.Blend1dSettings
---@field by animd.Value
---@field sync? boolean
---@field [integer] [number, animd.Node]

---@class animd.Blend2dSettings
---@field by animd.Value[]
---@field sync? boolean
---@field [integer] [number, number, animd.Node]

---@class animd.SelectSettings: animd.Blend1dSettings
---@field fade? number Seconds; 0.2.

---@class animd.RandomSettings
---@field [integer] animd.Node|[animd.Value, animd.Node]

---@class animd.AdditiveSettings
---@field base animd.Node
---@field add animd.Node
---@field weight? animd.Value

---@class animd.PhysicsSettings
---@field tip? number|animd.Vector A particle beyond each last joint.
---@field stiffness? animd.Gradient Hertz of the return to the animated shape.
---@field damping? animd.Gradient Velocity decays as exp(-damping * t).
---@field gravity? animd.Gradient A factor.
---@field wind? animd.Gradient A factor.
---@field inertia? animd.Value How much of the actor's own movement is felt, from 0 to 1.
---@field center? string A joint whose movement `inertia` applies to, in place of the actor's.
---@field radius? animd.Gradient
---@field mass? animd.Gradient
---@field stretch? animd.Gradient The part by which a bone lengthens under a mass of 1.
---@field bending? animd.Gradient From 0 to 1.
---@field tether? animd.Gradient The furthest from the root, as a part of the length to there.
---@field cone? animd.Gradient A bone's maximum angle, in degrees.
---@field hinge? animd.Vector The axis that bones rotate about.
---@field two_way? boolean Whether a child pulls on its parent; true.
---@field pin? true|animd.LiveVector|{ joint?: string, offset?: animd.LiveVector }
---@field pin_weight? animd.Value
---@field links? animd.Link[]
---@field colliders? animd.Names
---@field weight? animd.Gradient Of physics against the animation.
---@field order? ("shape"|"links"|"tether"|"limits"|"collide"|"length")[]
---@field iterations? integer
---@field settle? number Seconds to run before the first frame.
---@field sleep? boolean
---@field cosmetic? boolean Simulate only while watched, and stay out of the hash.

---@class animd.ChainSettings: animd.PhysicsSettings
---@field root animd.Names Joints, by name or by a pattern with `*`.

---@class animd.ClothSettings: animd.PhysicsSettings
---@field root? animd.Names Its columns, in order.
---@field grid? animd.Grid
---@field mesh? string A node of the model.
---@field joint? string What carries a grid or a skinned mesh.
---@field pinned? animd.Pinned|animd.Pinned[]
---@field ring? boolean Join the last column to the first.
---@field structure? animd.Gradient From 0 to 1.
---@field shear? animd.Gradient From 0 to 1.
---@field lift? animd.Gradient How strongly the air pushes on its face.

---@alias animd.Strands string|(string|animd.Vector[]|fun(): animd.Vector[])[] Files, or strands.

---@class animd.HairSettings
---@field strands animd.Strands|fun(): animd.Strands
---@field node? string The only object or node to take from the files.
---@field joint? string What the roots follow.
---@field space? "model"|"joint" What the strands are given in; the model's space at rest.
---@field scale? number
---@field offset? animd.Vector
---@field rotation? animd.Rotation
---@field points? integer Resamples each strand to this many.
---@field stiffness? animd.Gradient Hertz of the return to the style.
---@field falloff? animd.Value The part of the stiffness that is lost by the tip.
---@field bending? animd.Gradient From 0 to 1: keeps curls.
---@field damping? animd.Gradient Velocity through the air or water decays as exp(-damping * t).
---@field gravity? animd.Gradient A factor.
---@field wind? animd.Gradient A factor.
---@field flow? animd.LiveVector The water's velocity in the world.
---@field inertia? animd.Value How much of the actor's own movement is felt, from 0 to 1.
---@field radius? animd.Gradient
---@field weight? animd.Gradient Of physics against the style.
---@field detail? animd.Value The share of the strands that is simulated.
---@field colliders? animd.Names
---@field settle? number Seconds to run before the first frame.
---@field sleep? boolean
---@field cosmetic? boolean Simulate only while watched, and stay out of the hash.
---@field color? [number, number, number] For renderers, in sRGB.
---@field width? number For renderers: metres, at the root.
---@field followers? integer For renderers: strands to draw for each guide, besides itself.

---@alias animd.Pinned string|integer|fun(position: animd.Vec3, number: integer): any

---@class animd.Grid
---@field columns integer
---@field rows integer
---@field origin? animd.Vector
---@field across? animd.Vector
---@field down? animd.Vector
---@field shape? fun(u: number, v: number): animd.Vector

---@class animd.Link
---@field [1] string|integer
---@field [2] string|integer
---@field length? animd.Value
---@field stiffness? animd.Value
---@field slack? boolean It pulls, and never pushes.

---@class animd.ColliderSettings: animd.VolumeSettings
---@field space? "world"
---@field normal? animd.Vector Of a plane.
---@field inside? boolean Keep particles in.
---@field friction? animd.Value

---@class animd.VolumeSettings
---@field joint? string
---@field offset? animd.LiveVector
---@field radius? animd.Value Of a sphere or a capsule.
---@field to? string The joint at a capsule's other end.
---@field to_offset? animd.LiveVector
---@field size? animd.LiveVector Of a box.
---@field rotation? animd.Rotation Of a box.

---@class animd.HitboxSettings: animd.VolumeSettings
---@field normal? animd.Vector Of a plane.
---@field friction? animd.Value For physics that uses it.
---@field tags? animd.Names
---@field enabled? animd.LiveFlag
---@field states? animd.Names On only in these.
---@field during? animd.Names On only while one of these ranged events is open.
---@field except_states? animd.Names
---@field except_during? animd.Names

---@class animd.MoverSettings
---@field radius? number 0.3 m for a height of 1.7.
---@field height? number 1.7 m, times the character's scale.
---@field step? number The highest that it walks up; 0.3 m for a height of 1.7.
---@field max_slope? number Degrees; 45.
---@field smooth? number Seconds in which the body follows it over a step; 0.06.
---@field velocity? animd.LiveVector The wanted one, level and in world space.
---@field acceleration? animd.Value Towards that; at once.
---@field air_acceleration? animd.Value The same in the air; `acceleration`.
---@field turn_speed? animd.Value Degrees a second at which it turns to face that way; 0.
---@field gravity? animd.Value A factor on the world's; 1.
---@field friction? animd.Value How quickly the ground stops a launch; 20 m/s².
---@field enabled? animd.LiveFlag
---@field solid? animd.LiveFlag Solid movers keep out of each other; false.
---@field grounded? string A boolean param for it to set.
---@field landed? string A trigger or boolean that a landing sets, or a float for its speed.
---@field speed? string A float param for its level speed.
---@field actual_velocity? string A vector param for its velocity.

---@class animd.WeaponSettings: animd.VolumeSettings
---@field during animd.Names The ranged events that are its swings: its own, or else its holder's.
---@field against? animd.Names Only hitboxes with one of these tags.
---@field enabled? boolean|animd.Value
---@field friendly_fire? boolean|animd.Value Whether it hits its own team; false.
---@field max_targets? integer In one swing; 32.
---@field levels? animd.Names Those that block it; by default, all.

---@class animd.Query
---@field time? number
---@field rate? number
---@field format? "packed"|"recipe" How the past is interpolated; "packed".
---@field ignore? animd.Who|animd.Who[]
---@field tags? animd.Names
---@field levels? animd.Names Only these levels; by default, all.
---@field hitboxes? boolean False leaves them all out.
---@field limit? integer Only this many of the nearest hits.

---@class animd.Ray: animd.Query
---@field origin animd.Vector
---@field direction animd.Vector
---@field distance? number

---@class animd.Sweep: animd.Ray
---@field radius number

---@class animd.Overlap: animd.Query
---@field position animd.Vector
---@field radius? number
---@field to? animd.Vector
---@field size? animd.Vector
---@field rotation? animd.Rotation

---@class animd.Hit
---@field actor? string
---@field hitbox? string
---@field level? string In place of those two.
---@field distance number
---@field position animd.Vec3
---@field normal animd.Vec3
---@field tags string[]

---@class animd.MorphSettings
---@field weight? animd.Value
---@field mode? "override"|"additive" What it does to the weight that clips give.
---@field min? number
---@field max? number
---@field curve? string Multiplies the weight.
---@field joint? string Its angle from rest multiplies the weight.
---@field angle? [number, number] The degrees that give 0 and 1.
---@field axis? animd.Vector In the joint's frame.
---@field mesh? string The node whose morph is meant.
---@field sculpt? string A node with a sculpted copy of that mesh.
---@field from? string The file that has the copy.

---@alias animd.Override "none"|"block"|"blend"

---@class animd.ExpressionSettings
---@field morphs? table<string, number>|string[]
---@field weight? animd.Value
---@field binary? boolean
---@field group? "blink"|"look_at"|"mouth"|"none"
---@field overrides? { blink?: animd.Override, look_at?: animd.Override, mouth?: animd.Override }

---@class animd.VisemesSettings
---@field by animd.Value 1 picks the first, and 0 is silence.
---@field weight? animd.Value
---@field fade? animd.Value Seconds.
---@field [integer] string Expressions or morphs.

---@class animd.ImpulseOptions
---@field part? string
---@field position? animd.Vector
---@field radius? number

---@class animd.StateInfo
---@field state string Its path.
---@field layer string
---@field time number
---@field phase number
---@field from? string
---@field to? string

---@class animd.LayerInfo: animd.StateInfo
---@field weight number The layer's.

---@class animd.Event
---@field id string
---@field tick integer
---@field actor string
---@field name string
---@field data? animd.Data

---@class animd.Transform
---@field position animd.Vec3
---@field rotation animd.Quat
---@field scale animd.Vec3

--- The totals since the spawn.
---@class animd.RootMotion
---@field position animd.Vec3
---@field yaw number Degrees.

---@class animd.GoOptions
---@field layer? string
---@field fade? number
---@field curve? "linear"|"inertial"
---@field time? number
---@field restart? boolean

---@class animd.FollowOptions
---@field layer? string
---@field leader_layer? string
---@field fade? number

---@class animd.SpawnOptions
---@field name? string
---@field position? animd.Vector
---@field rotation? animd.Rotation
---@field params? table<string, number|boolean|animd.Vector>
---@field vars? table<string, animd.Data>

---@class animd.MeshSettings
---@field visible boolean|animd.Value|fun(actor: animd.Actor): any

---@class animd.PairOptions
---@field state string
---@field partner_state string
---@field layer? string
---@field partner_layer? string
---@field offset? animd.Vector Where the partner stands, along the actor's axes; 1 m ahead.
---@field turn? number Degrees from the actor's facing to the partner's; 180.
---@field anchor? "self"|"partner" The one that stays where it is.
---@field ease? number Seconds to get into place; 0.2.
---@field fade? number

---@class animd.Step

--- A function that follows a wait for an event is given that event.
---@alias animd.Steps animd.Step|animd.Steps[]|fun(actor: animd.Actor, event?: animd.Event)

---@alias animd.Condition table<string, boolean|number|animd.Test>|fun(actor: animd.Actor): any

---@class animd.SequenceSettings
---@field done? string A trigger or boolean param, which is set when it ends.
---@field [integer] animd.Steps

---@class animd.TimedStep
---@field timeout? number Seconds after which it gives up.
---@field otherwise? animd.Steps What runs if it gives up.

---@class animd.WaitSettings: animd.TimedStep
---@field seconds? animd.Value Read once.
---@field event? string
---@field when? animd.Condition
---@field state? string
---@field layer? string
---@field at_end? number Seconds before the state's end.

---@class animd.PlaySettings: animd.TimedStep
---@field layer? string
---@field fade? number
---@field curve? "linear"|"inertial"
---@field time? number
---@field at_end? number Seconds before the state's end.

---@class animd.WalkSettings: animd.TimedStep
---@field to animd.LiveVector
---@field face? animd.LiveVector A point to turn to on arriving.
---@field speed? animd.Value 1.4 m/s.
---@field within? number Metres from `to` that are near enough.
---@field acceleration? number 8 m/s².
---@field turn_rate? number 540 degrees a second.
---@field sets? string A vector param that gets the velocity, or a float that gets the speed.

---@class animd.BranchSettings
---@field when animd.Condition
---@field otherwise? animd.Steps
---@field [integer] animd.Steps

---@class animd.LoopSettings
---@field times? integer
---@field when? animd.Condition Tested before each round.
---@field [integer] animd.Steps

---@class animd.Actor
---@field name string
---@field character string
---@field alive boolean
---@field params table<string, any>
---@field vars table<any, any>
---@field position animd.Vec3
---@field rotation animd.Quat
---@field root_motion? animd.RootMotion Nil while the character's is "off".
---@field world animd.World
---@field emit fun(self: animd.Actor, name: string, data?: animd.Data)
---@field after fun(self: animd.Actor, seconds: number, name: string, data?: animd.Data)
---@field go fun(self: animd.Actor, state: string, options?: animd.GoOptions)
---@field cancel fun(self: animd.Actor, name: string)
---@field start fun(self: animd.Actor, sequence: string)
---@field stop fun(self: animd.Actor, sequence: string)
---@field running fun(self: animd.Actor, sequence: string): boolean
---@field state fun(self: animd.Actor, layer?: string): animd.LayerInfo
---@field remaining_travel fun(self: animd.Actor, layer?: string): animd.RootMotion
---@field follow fun(self: animd.Actor, leader?: animd.Who, options?: animd.FollowOptions)
---@field pair fun(self: animd.Actor, partner: animd.Who, options: animd.PairOptions)
---@field partner fun(self: animd.Actor): animd.Actor?
---@field has_tag fun(self: animd.Actor, tag: string, layer?: string): boolean
---@field attach fun(self: animd.Actor, to: animd.Who, options?: animd.AttachOptions)
---@field detach fun(self: animd.Actor)
---@field parent fun(self: animd.Actor): animd.Actor?
---@field move fun(self: animd.Actor, displacement: animd.Vector)
---@field teleport fun(self: animd.Actor, position: animd.Vector, rotation?: animd.Rotation)
---@field joint fun(self: animd.Actor, name: string): animd.Transform
---@field time_scale number How fast its time passes, from 0 to 100. It can be assigned.
---@field grounded? boolean With a mover.
---@field velocity? animd.Vec3 Its mover's, in the last tick.
---@field ground_normal? animd.Vec3 While its mover is grounded.
---@field launch fun(self: animd.Actor, velocity: animd.Vector) Throws its mover.
---@field hit_stop fun(self: animd.Actor, seconds: number) Stops its time for that long.
---@field impulse fun(self: animd.Actor, velocity: animd.Vector, options?: animd.ImpulseOptions)
---@field reset_physics fun(self: animd.Actor, part?: string)
---@field curve fun(self: animd.Actor, name: string): number
---@field random fun(self: animd.Actor, low?: integer, high?: integer): number

---@class animd.World
---@field tick integer
---@field time number
---@field tick_rate number
---@field time_scale number Multiplies every actor's. It can be assigned.
---@field vars table<any, any>
---@field gravity animd.Vec3
---@field wind animd.Vec3
---@field gusts number
---@field spawn fun(self: animd.World, character: string, options?: animd.SpawnOptions): animd.Actor
---@field despawn fun(self: animd.World, actor: animd.Who)
---@field actor fun(self: animd.World, name: string): animd.Actor?
---@field actors fun(self: animd.World): animd.Actor[]
---@field raycast fun(self: animd.World, ray: animd.Ray): animd.Hit[]
---@field sweep fun(self: animd.World, sweep: animd.Sweep): animd.Hit[]
---@field overlap fun(self: animd.World, overlap: animd.Overlap): animd.Hit[]

---@class animd.Vec3
---@field x number
---@field y number
---@field z number
---@field length fun(self: animd.Vec3): number
---@field normalized fun(self: animd.Vec3): animd.Vec3
---@field dot fun(self: animd.Vec3, other: animd.Vector): number
---@field cross fun(self: animd.Vec3, other: animd.Vector): animd.Vec3
---@operator add(animd.Vector): animd.Vec3
---@operator sub(animd.Vector): animd.Vec3
---@operator mul(number): animd.Vec3
---@operator div(number): animd.Vec3
---@operator unm: animd.Vec3

---@class animd.Quat
---@field x number
---@field y number
---@field z number
---@field w number
---@field inverse fun(self: animd.Quat): animd.Quat
---@operator mul(animd.Quat): animd.Quat
---@operator mul(animd.Vec3): animd.Vec3

--- The blend nodes.
---@class animd
--- Blends the two `{ position, node }` entries on either side of `by`.
---@field blend1d fun(settings: animd.Blend1dSettings): animd.Node
--- Blends the three `{ x, y, node }` entries around `by`.
---@field blend2d fun(settings: animd.Blend2dSettings): animd.Node
--- Blends `{ weight, node }` entries; the weights are normalised.
---@field blend fun(settings: animd.BlendSettings): animd.Node
--- Plays the `{ value, node }` entry that `by` picks, and fades when that changes.
---@field select fun(settings: animd.SelectSettings): animd.Node
--- Plays one entry, picked by the actor's own generator.
---@field random fun(settings: animd.RandomSettings): animd.Node
--- Adds what `add` does, relative to its reference pose, to `base`.
---@field additive fun(settings: animd.AdditiveSettings): animd.Node
