-- The C functions and lists that the built-in modules use. Users' scripts cannot reach it.

---@class ModelNode: animd.Transform
---@field name string
---@field parent? integer
---@field is_skin_joint? boolean
---@field has_mesh? boolean
---@field is_socket? boolean

---@class ModelClip
---@field name? string
---@field duration number
---@field morphs integer[] Those that it animates.

---@class ModelMorph
---@field name string
---@field node integer

---@class ModelExpression
---@field name string
---@field file_name string
---@field binds { morph: integer, weight: number }[] Their morphs count from 0.
---@field binary boolean

---@class ModelConstraint
---@field target integer
---@field source integer
---@field aims? boolean Otherwise it reads only the source's local rotation.

--- Indexes count from 1 here, and from 0 in all that the compiler hands back.
---@class ModelInfo
---@field handle integer
---@field nodes ModelNode[]
---@field depth_first integer[]
---@field root_joint? integer
---@field gaze? ModelGaze
---@field constraints ModelConstraint[] In the order that they apply.
---@field morph_count integer
---@field morphs ModelMorph[]
---@field expressions ModelExpression[]
---@field clips ModelClip[]

---@class ModelMesh
---@field vertices animd.Vec3[]
---@field corners integer[] Three for each triangle.

---@class Native
---@field node_kinds string[] Those of src/graph/nodes.c.
---@field stage_parts string[] The parts that are pose stages, in the order that they apply.
---@field body_settings string[] In the solver's order, as are the next two.
---@field hair_settings string[]
---@field body_constraints string[]
---@field open_model fun(path?: string): ModelInfo?, string? With no path, an empty one.
---@field adapt_clip fun(request: ClipRequest): AdaptedClip?, string?
---@field open_level fun(path: string, lists_nodes: boolean): integer?, string[]|string
---@field build_level fun(model: integer, scale: table, all: boolean, but: table): table?, string?
---@field read_mesh fun(handle: integer, node: integer, frame: integer): ModelMesh?, string?
---@field read_avatar fun(request: { model: integer, entries: AvatarEntry[] }): Avatar?, string
---@field read_springs fun(handle: integer): VrmSprings
---@field read_expression_keys fun(handle: integer, clip: integer, from: number, to: number): table
---@field read_module fun(name: string): string?, string Its text and path, or nil and why not.
---@field read_script fun(path: string): string?, string?
---@field read_strands fun(path: string, node?: string): string?, integer|string Points and a count.
---@field share fun(name: string, text: string) Lets clients have this Lua file.
---@field report_name fun(names: string[], what: string, name: string): string
---@field keep_function fun(fn: function): integer
---@field pack fun(value: any, may_be_list?: boolean): string A datum; fails as vars would.
---@field to_json fun(value: any): string
---@field wrap_ground fun(ground: function, finish: function, wants_normal: boolean): function
---@field is_vec3 fun(value: any): boolean
---@field actor_id fun(actor: animd.Actor): integer Its place in the order of spawning, from 1.
---@field is_method fun(owner: "actor"|"world", name: string): boolean
---@field call_watched fun(fn: function, ...): ... Calls a user's function, and stops a runaway.
---@field add_barriers fun(chunk: function, text: string, globals: table): function
---@field before_write fun(object: any) Must come before a built-in function changes a user's table.
---@field record_baseline fun(roots: table) Notes all that callbacks can reach, as it is now.
---@field warn fun(message: string)
---@field vec3 fun(x?: number|animd.Vector, y?: number, z?: number): animd.Vec3
---@field quat fun(x?: number, y?: number, z?: number, w?: number): animd.Quat
---@field turn fun(degrees: number, axis?: animd.Vector): animd.Quat
---@field raw_next fun(object: table, key?: any): any, any Lua's own `next`, in no set order.
---@field dump fun(fn: function, strip: boolean): string
local native = ...

return native
