/* A character's chains, cloth and colliders, from the compiler's tables. */
#include <assert.h>
#include <string.h>

#include "character/moving_joints.h"
#include "character/physics_set.h"
#include "hair/hair.h"
#include "load/settings.h"

/* What scripts call them. The compiler takes its order from these. */
static const char *const BODY_SETTINGS[SETTING_COUNT + 1] = {
    [SETTING_STIFFNESS] = "stiffness", [SETTING_DAMPING] = "damping",
    [SETTING_GRAVITY] = "gravity",     [SETTING_WIND] = "wind",
    [SETTING_LIFT] = "lift",           [SETTING_RADIUS] = "radius",
    [SETTING_MASS] = "mass",           [SETTING_STRETCH] = "stretch",
    [SETTING_BENDING] = "bending",     [SETTING_STRUCTURE] = "structure",
    [SETTING_SHEAR] = "shear",         [SETTING_TETHER] = "tether",
    [SETTING_CONE] = "cone",           [SETTING_WEIGHT] = "weight",
    [SETTING_INERTIA] = "inertia",     [SETTING_PIN_WEIGHT] = "pin_weight",
};

static const char *const HAIR_SETTINGS[HAIR_SETTING_COUNT + 1] = {
    [HAIR_STIFFNESS] = "stiffness", [HAIR_BENDING] = "bending", [HAIR_DAMPING] = "damping",
    [HAIR_GRAVITY] = "gravity",     [HAIR_WIND] = "wind",       [HAIR_RADIUS] = "radius",
    [HAIR_WEIGHT] = "weight",       [HAIR_FADE] = "falloff",    [HAIR_INERTIA] = "inertia",
    [HAIR_DETAIL] = "detail",
};

/* The order of the enum is also the default order of solving. */
static const char *const CONSTRAINTS[] = {
    [CONSTRAINT_SHAPE] = "shape",
    [CONSTRAINT_LINKS] = "links",
    [CONSTRAINT_TETHER] = "tether",
    [CONSTRAINT_LIMITS] = "limits",
    [CONSTRAINT_COLLIDE] = "collide",
    [CONSTRAINT_LENGTH] = "length",
    NULL,
};

static void export_names(lua_State *lua, const char *key, const char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        assert(names[i] && "each member of the enum needs a name");
    set_name_list(lua, key, names);
}

void export_physics_names(lua_State *lua)
{
    export_names(lua, "body_settings", BODY_SETTINGS, SETTING_COUNT);
    export_names(lua, "hair_settings", HAIR_SETTINGS, HAIR_SETTING_COUNT);
    export_names(lua, "body_constraints", CONSTRAINTS, COUNT_OF(CONSTRAINTS) - 1);
}

static int read_frame(const TableReader *reader)
{
    int node = read_int(reader, "frame");
    return node < 0 ? node : reader->joint_of_node[node];
}

static void read_values_into(const TableReader *reader, const char *key, Value *values, int count)
{
    memcpy(values, READ_LIST(reader, key, Value, item_value, NULL), sizeof(Value) * (size_t)count);
}

static Anchor read_anchor(const TableReader *reader, const char *key)
{
    lua_getfield(reader->lua, -1, key);
    Anchor anchor = {.frame = read_frame(reader)};
    read_values_into(reader, "offset", anchor.offset, 3);
    lua_pop(reader->lua, 1);
    return anchor;
}

void item_shape(const TableReader *reader, void *item)
{
    static const char *const shapes[] = {"sphere", "capsule", "box", "plane", NULL};
    Collider *collider = item;
    *collider = (Collider){.shape = read_choice(reader, "shape", shapes),
                           .inside = read_flag(reader, "inside"),
                           .at = read_anchor(reader, "at"),
                           .to = read_anchor(reader, "to"),
                           .radius = read_value(reader, "radius"),
                           .friction = read_value(reader, "friction")};
    int count;
    const Vec3 *axes = READ_LIST(reader, "axes", Vec3, item_vec3, &count);
    memcpy(collider->axes, axes, sizeof(Vec3) * (size_t)count);
    read_values_into(reader, "size", collider->size, 3);
}

static void item_particle(const TableReader *reader, void *item)
{
    static const char *const kinds[] = {"bone", "tip", "point", NULL};
    const char *joint = read_string(reader, "joint");
    Particle *particle = item;
    *particle = (Particle){.kind = read_choice(reader, "kind", kinds),
                           .above = read_int(reader, "above"),
                           .carrier = read_int(reader, "carrier"),
                           .frame = read_frame(reader),
                           .joint = joint ? names_find(&reader->skeleton->joints, joint) : -1,
                           .offset = read_vec3(reader, "offset"),
                           .pinned = read_flag(reader, "pinned"),
                           .along = (float)read_number(reader, "along"),
                           .phase = (float)read_number(reader, "phase")};
    memcpy(particle->around, READ_LIST(reader, "around", int, item_int, NULL),
           sizeof particle->around);
}

static void item_link(const TableReader *reader, void *item)
{
    *(DistanceConstraint *)item = (DistanceConstraint){.a = read_int(reader, "a"),
                                                       .b = read_int(reader, "b"),
                                                       .setting = read_int(reader, "setting"),
                                                       .stiffness = read_value(reader, "stiffness"),
                                                       .length = read_value(reader, "length"),
                                                       .slack = read_flag(reader, "slack"),
                                                       .collides = read_flag(reader, "collides")};
}

static void item_strand(const TableReader *reader, void *item)
{
    Strand *strand = item;
    strand->particles = READ_LIST(reader, "particles", int, item_int, &strand->count);
}

static void item_body(const TableReader *reader, void *item)
{
    Body *body = item;
    *body = (Body){.iterations = read_int(reader, "iterations"),
                   .two_way = read_flag(reader, "two_way"),
                   .sleeps = read_flag(reader, "sleeps"),
                   .is_cloth = read_flag(reader, "is_cloth"),
                   .has_pin = read_flag(reader, "has_pin"),
                   .has_hinge = read_flag(reader, "hinge"),
                   .pins_in_place = read_flag(reader, "pins_in_place"),
                   .pin = read_anchor(reader, "pin"),
                   .centre = read_frame(reader),
                   .hinge = read_vec3(reader, "hinge"),
                   .settle = read_number(reader, "settle")};
    body->particles =
        READ_LIST(reader, "particles", Particle, item_particle, &body->particle_count);
    body->links = READ_LIST(reader, "links", DistanceConstraint, item_link, &body->link_count);
    body->strands = READ_LIST(reader, "strands", Strand, item_strand, &body->strand_count);
    body->colliders = READ_LIST(reader, "colliders", int, item_int, &body->collider_count);
    body->order = READ_LIST(reader, "order", int, item_int, &body->order_count);
    read_values_into(reader, "at_root", body->at_root, SETTING_COUNT);
    read_values_into(reader, "at_tip", body->at_tip, SETTING_COUNT);
}

static void item_hair(const TableReader *reader, void *item)
{
    Hair *hair = item;
    *hair = (Hair){.frame = read_frame(reader),
                   .settle = read_number(reader, "settle"),
                   .sleeps = read_flag(reader, "sleeps")};
    hair->colliders = READ_LIST(reader, "colliders", int, item_int, &hair->collider_count);
    read_values_into(reader, "at_root", hair->at_root, HAIR_SETTING_COUNT);
    read_values_into(reader, "at_tip", hair->at_tip, HAIR_SETTING_COUNT);
    read_values_into(reader, "flow", hair->flow, 3);
}

/* The points stay in the table's string. */
static HairSource read_hair_source(const TableReader *reader)
{
    double q[4];
    read_numbers_into(reader, "rotation", q, 4);
    float scale = (float)read_number(reader, "scale");
    HairSource source = {.resample = read_int(reader, "resample"),
                         .transform = {read_vec3(reader, "offset"),
                                       {{(float)q[0], (float)q[1], (float)q[2], (float)q[3]}},
                                       VEC3(scale, scale, scale)},
                         .on_joint = read_flag(reader, "on_joint")};
    size_t size;
    lua_getfield(reader->lua, -1, "packed");
    source.points = (const StrandPoint *)lua_tolstring(reader->lua, -1, &size);
    source.count = (int)(size / sizeof(StrandPoint));
    lua_pop(reader->lua, 1);
    return source;
}

static void prepare_hairs(const TableReader *reader, const Graph *graph, Physics *physics)
{
    if (!physics->hair_names.count)
        return;
    double *cells =
        arena_copy(reader->arena, graph->initial_cells, sizeof(double) * (size_t)graph->cell_count);
    for (int i = 0; i < graph->param_names.count; i++)
        param_reset(&graph->params[i], cells);
    lua_getfield(reader->lua, -1, "hairs");
    for (int i = 0; i < physics->hair_names.count; i++) {
        lua_rawgeti(reader->lua, -1, i + 1);
        HairSource source = read_hair_source(reader);
        hair_prepare(reader->arena, physics, (Hair *)&physics->hairs[i], &source, cells);
        lua_pop(reader->lua, 1);
    }
    lua_pop(reader->lua, 1);
}

static Physics read_set(const TableReader *reader, const Character *character, PhysicsSet set)
{
    Physics physics = {reader->skeleton, character->scale,
                       .teleport_distance = (float)read_number(reader, "teleport_distance")};
    lua_getfield(reader->lua, -1, set == PHYSICS_COSMETIC ? "cosmetic" : "physics");
    physics.bodies = READ_LIST(reader, "bodies", Body, item_body, NULL);
    physics.body_names = read_names(reader, "bodies", "name");
    physics.colliders = READ_LIST(reader, "colliders", Collider, item_shape, NULL);
    physics.collider_names = read_names(reader, "colliders", "name");
    physics.hairs = READ_LIST(reader, "hairs", Hair, item_hair, NULL);
    physics.hair_names = read_names(reader, "hairs", "name");
    physics_set_prepare(reader->arena, &physics,
                        character_moving_groups(reader->arena, character, (int)set));
    prepare_hairs(reader, &character->graph, &physics);
    lua_pop(reader->lua, 1);
    return physics;
}

void read_physics(const TableReader *reader, Character *character)
{
    character->physics[PHYSICS_AUTHORITATIVE] = read_set(reader, character, PHYSICS_AUTHORITATIVE);
    character->physics[PHYSICS_COSMETIC] = read_set(reader, character, PHYSICS_COSMETIC);
}
