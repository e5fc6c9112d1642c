/* The definitions of a world and its characters, which a script compiles to. Immutable. */
#pragma once
#include "base/buffer.h"
#include "base/limits.h"
#include "character/hitboxes.h"
#include "character/mover.h"
#include "character/sequence.h"
#include "graph/graph.h"
#include "level/level.h"
#include "physics/physics.h"
#include "pose/recipe.h"
#include "pose/skin_set.h"
#include "retarget/vmc_skeleton.h"
#include "rig/stage_list.h"

typedef enum { ROOT_MOTION_OFF, ROOT_MOTION_REPORT, ROOT_MOTION_APPLY } RootMotion;

/* In the order in which they are laid on the pose. */
typedef enum { PHYSICS_AUTHORITATIVE, PHYSICS_COSMETIC, PHYSICS_SETS } PhysicsSet;

typedef struct CompiledCharacter CompiledCharacter;
/* A bone of a leg, and the live numbers by which shapes multiply its length. */
typedef struct {
    double share; /* of the length of all the legs at rest */
    const Value *factors;
    int factor_count;
} LegBone;

typedef struct {
    const char *name;
    const char *model_path; /* "" if it has no model */
    Names model_references; /* the buffers and images that it names, relative to it */
    Bytes model_glb;        /* what a renderer gets in its place, if it is not glTF */
    const Skeleton *skeleton;
    float scale;
    SkinSet surface;
    const VmcSkeleton *vmc_skeleton; /* NULL unless it is a humanoid and the daemon sends VMC */
    PoseLibrary library;
    const char *const *clip_names; /* of the library's clips; NULL where one has none */
    int clip_count;
    Graph graph;
    StageList rigging;
    const Value *stage_inputs; /* the live numbers of its rigging */
    Physics physics[PHYSICS_SETS];
    Hitboxes hitboxes;
    Sequences sequences;
    bool tracks_jumps; /* it has physics, or a weapon can sweep with it or through it */
    RootMotion root_motion;
    int leg_bone_count; /* 0 unless a shape changes them, and root motion or a stride needs them */
    const LegBone *leg_bones;
    const Gait *gaits;       /* for each clip, if it has a stride */
    int gait_joint;          /* a joint of a leg, at which layers' masks are read */
    int shaping_stage_count; /* the shapes and adjustments, which come first */
    const Mover *mover;      /* or NULL */
    FunctionId on_tick, on_event;
    /* Values that no graph reads, and whose functions must still be called each tick. */
    const Value *live_values;
    int live_value_count;
    Bytes vars;                  /* a datum: what each actor starts with */
    Bytes description;           /* members of a JSON object: the graph and parts, as written */
    CompiledCharacter *compiled; /* see compiled/character_bytes.h */
} Character;

static inline bool character_has_physics(const Character *character)
{
    return character->physics[PHYSICS_AUTHORITATIVE].state_rows ||
           character->physics[PHYSICS_COSMETIC].state_rows;
}

typedef struct {
    double tick_rate, physics_rate;
    Limits limits;
    double history; /* seconds that can be looked back on */
    Weather weather;
    double rollback; /* seconds by which an input may be late */
    uint64_t random; /* the state of its generator, after loading */
    const Character *characters;
    Names character_names;
    Levels levels;
    FunctionId on_start, on_tick, on_reload;
    bool predicting; /* in a client, where only the server says which actors there are */
} WorldDefinition;
