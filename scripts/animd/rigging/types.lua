---@meta
-- The settings of sockets, shapes, adjustments and IK, for editors.

---@alias animd.Joints string|animd.Item|(string|animd.Item)[] Joints' names and `anim.part`s.
---@alias animd.LiveRotation animd.Rotation|animd.Value[]|fun(actor: animd.Actor): animd.Rotation
---@alias animd.Target animd.LiveVector|animd.JointTarget
---@alias animd.Limit number|animd.ConeLimit|animd.HingeLimit|false

---@class animd.SocketSettings
---@field joint? string Without one, it is on the actor.
---@field offset? animd.LiveVector Metres along the joint's axes.
---@field rotation? animd.LiveRotation

---@class animd.ShapeSettings
---@field joint? string
---@field joints? animd.Joints
---@field length? animd.Value A factor.
---@field scale? animd.Value|animd.LiveVector
---@field inherit? boolean False leaves the joints below as they were.
---@field grounded? boolean|animd.Joints Keeps the lowest of these, or of the feet, as high.

---@class animd.AdjustSettings
---@field joint? string
---@field joints? animd.Joints They share the position and the rotation.
---@field position? animd.LiveVector
---@field rotation? animd.LiveRotation
---@field angle? animd.Value Degrees about `axis`.
---@field axis? animd.LiveVector
---@field scale? animd.Value|animd.LiveVector
---@field space? "model"|"local"|"joint"
---@field weight? animd.Value

---@class animd.JointTarget
---@field socket? string
---@field joint? string
---@field offset? animd.LiveVector
---@field parent? boolean Of the actor that this one is attached to.
---@field actor? string|fun(actor: animd.Actor): animd.Who?

---@class animd.ConeLimit
---@field cone? number Degrees that the bone may swing.
---@field twist? number Degrees that it may roll.

---@class animd.HingeLimit
---@field hinge animd.Vector In model space, at rest.
---@field min? number
---@field max? number

---@class animd.IkSettings
---@field solver "two_bone"|"ccd"|"fabrik"|"look_at"
---@field part? string|animd.Item
---@field root? string
---@field tip? string
---@field target animd.Target
---@field space? "world"|"model" Of the points in `target` and `pole`.
---@field weight? animd.Value
---@field rotation? animd.LiveRotation|boolean|"animated" Of the tip.
---@field pole? animd.Target
---@field softness? animd.Value A part of the limb's length.
---@field middle? animd.Joints Those that bend.
---@field twist? animd.Joints|false
---@field limit? animd.Limit For every joint.
---@field limits? table<string, animd.Limit>
---@field iterations? integer
---@field forward? animd.Vector Where the tip looks at rest, in model space.
---@field shares? table<string, number>
---@field max_yaw? animd.Value
---@field max_pitch? animd.Value
---@field eyes? boolean|animd.Joints
---@field eye_limit? number

---@class animd.LegSettings
---@field part? string|animd.Item
---@field root? string
---@field tip? string
---@field middle? animd.Joints
---@field twist? animd.Joints|false
---@field toe? string
---@field ground? animd.Value Its height in the world.
---@field normal? animd.LiveVector
---@field planted? animd.LiveFlag

---@class animd.StrideSettings
---@field velocity? animd.LiveVector In world space. A mover's is used in its place.
---@field weight? animd.Value
---@field pelvis? string
---@field chest? string|false From here up, the trunk keeps its aim.
---@field max_stretch? number A factor.
---@field max_angle? number Degrees that the legs turn.
---@field smooth? number Seconds.
---@field [integer] string|animd.Item|animd.LegSettings

---@class animd.FeetSettings
---@field [integer] animd.LegSettings|string|animd.Item
---@field ground? fun(actor: animd.Actor, position: animd.Vec3): number?, animd.Vector?
---@field pelvis? string|false
---@field weight? animd.Value
---@field align? animd.LiveFlag
---@field lock? animd.LiveFlag
---@field lock_height? number
---@field lock_distance? number
---@field max_step? number
---@field max_tilt? number
---@field smooth? number

---@class animd.AttachOptions
---@field socket? string Or a joint. Without one, the other actor's origin.
---@field offset? animd.Vector
---@field rotation? animd.Rotation
---@field stay? boolean Keep its place in the world.

--- The pose stages.
---@class animd
--- Changes the lengths and sizes of bones.
---@field shape fun(name: string): fun(settings: animd.ShapeSettings): animd.Part
--- Offsets joints' positions, rotations and scales.
---@field adjust fun(name: string): fun(settings: animd.AdjustSettings): animd.Part
--- Rotates a chain of joints to reach a target, or to look at it.
---@field ik fun(name: string): fun(settings: animd.IkSettings): animd.Part
--- Turns the legs and stretches their steps to the actor's velocity.
---@field stride fun(name: string): fun(settings: animd.StrideSettings): animd.Part
--- Stands feet on uneven ground, and keeps them from sliding.
---@field feet fun(name: string): fun(settings: animd.FeetSettings): animd.Part
