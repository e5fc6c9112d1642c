/* A character's pose stages, from the compiler's tables. */
#include <string.h>

#include "compiled/read_parts.h"
#include "rig/feet.h"
#include "rig/ik_stage.h"
#include "rig/look_at.h"
#include "rig/stride.h"
#include "rig/visibility.h"

enum { MAX_ITERATIONS = 100, MAX_STAGE_INPUTS = 1 << 16 };

static int read_needed_joint(const TableReader *reader, const char *key)
{
    int joint = read_joint(reader, key);
    table_require(reader, joint >= 0, key);
    return joint;
}

static PoseContext rest_of(const TableReader *reader)
{
    return pose_context_at_rest(reader->skeleton, reader->scale, reader->arena);
}

/* Only a latch needs it, and it may name an actor that a player must not know of. */
IkTarget read_ik_target(const TableReader *reader, const char *key, int first_input)
{
    TableReader unrecorded = table_unrecorded(reader);
    reader = &unrecorded;
    static const char *const owners[] = {"own", "parent", "named", "id", NULL};
    IkTarget aim = {.first_input = first_input};
    if (table_enter(reader, key)) {
        aim.joint = (JointTarget){read_string(reader, "joint"), read_string(reader, "actor"),
                                  read_choice(reader, "whose", owners)};
        aim.in_model_space = read_flag(reader, "in_model_space");
    }
    table_leave(reader);
    return aim;
}

static void item_twist(const TableReader *reader, void *item)
{
    *(TwistBone *)item =
        (TwistBone){read_needed_joint(reader, "node"), read_joint(reader, "held"),
                    read_flag(reader, "is_upper"), (float)read_number(reader, "share")};
}

static void item_limit(const TableReader *reader, void *item)
{
    static const char *const kinds[] = {"none", "cone", "hinge", NULL};
    int joint = read_needed_joint(reader, "node");
    *(JointLimit *)item = (JointLimit){
        read_choice(reader, "kind", kinds), pose_rotation(reader->skeleton->rest, joint),
        read_vec3(reader, "axis"),          read_radians(reader, "min"),
        read_radians(reader, "max"),        read_radians(reader, "swing")};
}

/* At least `least` joints, each of which is the parent of the next. */
static const int *read_line(const TableReader *reader, int least, int *count)
{
    const int *joints = READ_LIST(reader, "nodes", int, item_joint, count);
    table_require(reader, *count >= least, "nodes");
    for (int i = 1; i < *count; i++)
        table_require(reader, reader->skeleton->parents[joints[i]] == joints[i - 1], "nodes");
    return joints;
}

static void read_chain(const TableReader *reader, IkChain *chain)
{
    static const char *const names[] = {"two_bone", "ccd", "fabrik", NULL};
    static IkSolver *const solvers[] = {solve_two_bone, solve_ccd, solve_fabrik};
    chain->solve = solvers[read_choice(reader, "solver", names)];
    chain->ends_in_socket = read_flag(reader, "ends_in_socket");
    chain->joints = read_line(reader, 2, &chain->count);
    chain->elbows = read_indexes(reader, "elbows", 1, chain->count - 1, &chain->elbow_count);
    chain->twists = READ_LIST(reader, "twists", TwistBone, item_twist, &chain->twist_count);
    table_require(reader, chain->elbow_count || !chain->twist_count, "twists");
    int limit_count;
    chain->limits = READ_LIST(reader, "limits", JointLimit, item_limit, &limit_count);
    table_require(reader, !chain->limits || limit_count == chain->count, "limits");
    chain->iterations = read_index(reader, "iterations", 0, MAX_ITERATIONS + 1);
    PoseContext rest = rest_of(reader);
    ik_chain_prepare(chain, &rest, read_vec3(reader, "forward"));
}

static void read_ik_stage(const TableReader *reader, PoseStage *stage)
{
    static const char *const rules[] = {"follows", "animated", "given", NULL};
    IkStage *ik = ARENA_NEW(reader->arena, IkStage, 1);
    read_chain(reader, &ik->chain);
    ik->target = read_ik_target(reader, "target", IK_TARGET);
    ik->pole = read_ik_target(reader, "pole", IK_POLE);
    ik->has_pole = read_flag(reader, "pole");
    ik->tip_rule = read_choice(reader, "tip_rule", rules);
    ik_make_stage(ik, reader->skeleton, stage);
}

static void item_range(const TableReader *reader, void *item)
{
    float output = read_flag(reader, "is_weight") ? (float)read_number(reader, "output")
                                                  : read_radians(reader, "output");
    *(GazeRange *)item = (GazeRange){read_radians(reader, "input"), output};
}

static void item_eye(const TableReader *reader, void *item)
{
    Eye *eye = item;
    *eye = (Eye){read_joint(reader, "node"), .origin = read_vec3(reader, "origin"),
                 .from_joint = !read_flag(reader, "origin")};
    READ_ARRAY(reader, "ranges", item_range, eye->ranges);
    int count;
    const int *curves = read_indexes(reader, "curves", 0, reader->skeleton->curves.count, &count);
    table_require(reader, !curves || count == GAZE_DIRECTIONS, "curves");
    for (int direction = 0; direction < GAZE_DIRECTIONS; direction++)
        eye->scalars[direction] = curves ? reader->skeleton->morphs.count + curves[direction] : -1;
}

static void read_look_at_stage(const TableReader *reader, PoseStage *stage)
{
    LookAt *look = ARENA_NEW(reader->arena, LookAt, 1);
    look->target = read_ik_target(reader, "target", IK_TARGET);
    look->joints = read_line(reader, 1, &look->count);
    int count;
    look->turned = READ_LIST(reader, "turned", float, item_float, &count);
    table_require(reader, count == look->count, "turned");
    look->eyes = READ_LIST(reader, "eyes", Eye, item_eye, &look->eye_count);
    look->head = read_needed_joint(reader, "head");
    PoseContext rest = rest_of(reader);
    look_at_make_stage(look, &rest, read_vec3(reader, "forward"), stage);
}

static void item_leg(const TableReader *reader, void *item)
{
    Leg *leg = item;
    read_chain(reader, &leg->chain);
    leg->toe = read_needed_joint(reader, "toe");
    leg->has_ground = read_flag(reader, "has_ground");
    leg->has_planted = read_flag(reader, "has_planted");
}

static void read_feet_stage(const TableReader *reader, PoseStage *stage)
{
    Feet *feet = ARENA_NEW(reader->arena, Feet, 1);
    *feet = (Feet){.pelvis = read_joint(reader, "pelvis"),
                   .ground_function = read_int(reader, "ground"),
                   .height_function = read_int(reader, "height"),
                   .on_levels = read_flag(reader, "on_levels"),
                   .on_riding_levels = read_flag(reader, "on_riding_levels"),
                   .smooth = (float)read_number(reader, "smooth"),
                   .max_step = (float)read_number(reader, "max_step"),
                   .max_tilt = read_radians(reader, "max_tilt"),
                   .lock_height = (float)read_number(reader, "lock_height"),
                   .lock_distance = (float)read_number(reader, "lock_distance")};
    feet->legs = READ_LIST(reader, "legs", Leg, item_leg, &feet->leg_count);
    table_require(reader, feet->leg_count > 0, "legs");
    PoseContext rest = rest_of(reader);
    feet_make_stage(feet, &rest, stage);
}

static void read_stride_stage(const TableReader *reader, PoseStage *stage)
{
    Stride *stride = ARENA_NEW(reader->arena, Stride, 1);
    *stride = (Stride){.pelvis = read_needed_joint(reader, "pelvis"),
                       .has_velocity = read_flag(reader, "has_velocity"),
                       .max_stretch = (float)read_number(reader, "max_stretch"),
                       .max_angle = read_radians(reader, "max_angle"),
                       .smooth = (float)read_number(reader, "smooth")};
    stride->legs = READ_LIST(reader, "legs", Leg, item_leg, &stride->leg_count);
    stride->trunk = READ_LIST(reader, "trunk", int, item_joint, &stride->trunk_count);
    PoseContext rest = rest_of(reader);
    stride_make_stage(stride, &rest, stage);
}

static void read_constraints_stage(const TableReader *reader, PoseStage *stage)
{
    NodeConstraints all = reader->constraints;
    NodeConstraints *chosen = ARENA_NEW(reader->arena, NodeConstraints, 1);
    const int *indexes = read_indexes(reader, "indexes", 0, all.count, &chosen->count);
    NodeConstraint *items = ARENA_TAKE(reader->arena, NodeConstraint, chosen->count);
    for (int i = 0; i < chosen->count; i++)
        items[i] = all.items[indexes[i]];
    chosen->items = items;
    constraints_make_stage(chosen, reader->skeleton, read_flag(reader, "after_physics"), stage);
}

/* A kind that reads its own settings is declared here, and needs no header. */
extern const StageKind shape_stage, adjust_stage, body_lag_stage;

/* A row with `is_part` gives scripts anim.NAME, which scripts/animd/rigging/NAME.lua compiles.
 * Those apply in this order. The compiler adds the other stages itself. */
static const struct {
    const char *name;
    bool is_part;
    const StageKind *kind; /* that has a `read` */
    StageReader *read;     /* in place of that, if it needs nested tables or the model */
} STAGES[] = {
    {"shape", true, .kind = &shape_stage},
    {"adjust", true, .kind = &adjust_stage},
    {"stride", true, .read = read_stride_stage},
    {"feet", true, .read = read_feet_stage},
    {"ik", true, .read = read_ik_stage},
    {"look_at", .read = read_look_at_stage},
    {"visemes", .read = read_visemes_stage},
    {"morphs", .read = read_morphs_stage},
    {"constraints", .read = read_constraints_stage},
    {"body_lag", .kind = &body_lag_stage},
    {"visibility", .kind = &visibility_stage},
};

const char *stage_part_name(int index)
{
    for (int i = 0; i < COUNT_OF(STAGES); i++) {
        if (STAGES[i].is_part && index-- == 0)
            return STAGES[i].name;
    }
    return NULL;
}

static void item_stage(const TableReader *reader, void *item)
{
    PoseStage *stage = item;
    stage->name = read_string(reader, "name");
    stage->input_count = read_index(reader, "input_count", 0, MAX_STAGE_INPUTS);
    stage_init_groups(reader->arena, reader->skeleton, stage);
    const char *kind = read_string(reader, "kind");
    table_require(reader, stage->name && kind, "kind");
    for (int i = 0; i < COUNT_OF(STAGES); i++) {
        if (strcmp(STAGES[i].name, kind) != 0)
            continue;
        stage->kind = STAGES[i].kind;
        SettingsReader settings = settings_reader(reader);
        if (stage->kind)
            stage->kind->read(&settings, stage);
        else
            STAGES[i].read(reader, stage);
    }
    if (stage->kind && stage_kind_is_whole(stage->kind))
        return;
    Error err;
    error_format(&err, "stages of the kind '%.60s' %s", kind,
                 stage->kind ? "lack `fields` or `bounds_growth`" : "are unknown to this version");
    reader->source->fail(reader, err.message);
}

void read_rigging(const TableReader *reader, Character *character)
{
    int count;
    PoseStage *stages = READ_LIST(reader, "stages", PoseStage, item_stage, &count);
    for (int i = 1; i < count; i++)
        table_require(reader, stages[i].kind->after_physics || !stages[i - 1].kind->after_physics,
                      "stages");
    character->rigging = stage_list_prepare(stages, count);
}
