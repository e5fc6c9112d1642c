/* A character's chains, cloth and colliders, from the compiler's tables. */
#include "character/moving_joints.h"
#include "character/physics_set.h"
#include "compiled/read_parts.h"
#include "hair/hair.h"

enum { MAX_ITERATIONS = 100, MAX_SETTLE_SECONDS = 60 };

static double read_settle(const TableReader *reader)
{
    double seconds = read_number(reader, "settle");
    table_require(reader, seconds >= 0 && seconds <= MAX_SETTLE_SECONDS, "settle");
    return seconds;
}

static Anchor read_anchor(const TableReader *reader, const char *key)
{
    table_enter(reader, key);
    Anchor anchor = {.frame = read_node(reader, "frame", FRAME_WORLD)};
    READ_ARRAY(reader, "offset", item_value, anchor.offset);
    table_leave(reader);
    return anchor;
}

void item_shape(const TableReader *reader, void *item)
{
    static const char *const shapes[] = {"sphere", "capsule", "box", "plane", "level", NULL};
    Collider *collider = item;
    *collider = (Collider){.shape = read_choice(reader, "shape", shapes),
                           .inside = read_flag(reader, "inside"),
                           .at = read_anchor(reader, "at"),
                           .to = read_anchor(reader, "to"),
                           .radius = read_value(reader, "radius"),
                           .friction = read_value(reader, "friction"),
                           .level = read_index(reader, "level", 0, INT32_MAX)};
    int count;
    const Vec3 *axes = READ_LIST(reader, "axes", Vec3, item_vec3, &count);
    table_require(reader, count <= COUNT_OF(collider->axes), "axes");
    for (int i = 0; i < count; i++)
        collider->axes[i] = axes[i];
    READ_ARRAY(reader, "size", item_value, collider->size);
}

static void item_particle(const TableReader *reader, void *item)
{
    static const char *const kinds[] = {"bone", "tip", "point", NULL};
    const char *joint = read_string(reader, "joint");
    Particle *particle = item;
    *particle = (Particle){.kind = read_choice(reader, "kind", kinds),
                           .above = read_int(reader, "above"),
                           .carrier = read_int(reader, "carrier"),
                           .frame = read_node(reader, "frame", FRAME_ACTOR),
                           .joint = joint ? names_find(&reader->skeleton->joints, joint) : -1,
                           .offset = read_vec3(reader, "offset"),
                           .pinned = read_flag(reader, "pinned"),
                           .along = (float)read_number(reader, "along"),
                           .phase = (float)read_number(reader, "phase")};
    READ_ARRAY(reader, "around", item_int, particle->around);
    if (particle->kind == PARTICLE_BONE)
        table_require(reader, particle->joint >= 0 && particle->joint == particle->frame, "joint");
}

static void item_link(const TableReader *reader, void *item)
{
    *(DistanceConstraint *)item =
        (DistanceConstraint){.a = read_int(reader, "a"),
                             .b = read_int(reader, "b"),
                             .setting = read_index(reader, "setting", -1, SETTING_COUNT),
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

static bool is_within(int index, int first, int end)
{
    return index >= first && index < end;
}

static void check_particles(const TableReader *reader, const Body *body)
{
    int count = body->particle_count;
    for (int i = 0; i < count; i++) {
        const Particle *particle = &body->particles[i];
        table_require(reader, is_within(particle->above, -1, i), "above");
        table_require(reader, is_within(particle->carrier, -1, i), "carrier");
        for (int side = 0; side < COUNT_OF(particle->around); side++)
            table_require(reader, is_within(particle->around[side], 0, count), "around");
    }
    for (int i = 0; i < body->link_count; i++)
        table_require(
            reader, is_within(body->links[i].a, 0, count) && is_within(body->links[i].b, 0, count),
            "links");
}

static void item_body(const TableReader *reader, void *item)
{
    Body *body = item;
    *body = (Body){.iterations = read_index(reader, "iterations", 1, MAX_ITERATIONS + 1),
                   .two_way = read_flag(reader, "two_way"),
                   .sleeps = read_flag(reader, "sleeps"),
                   .is_cloth = read_flag(reader, "is_cloth"),
                   .has_pin = read_flag(reader, "has_pin"),
                   .has_hinge = read_flag(reader, "hinge"),
                   .pins_in_place = read_flag(reader, "pins_in_place"),
                   .pin = read_anchor(reader, "pin"),
                   .centre = read_node(reader, "frame", FRAME_WORLD),
                   .hinge = read_vec3(reader, "hinge"),
                   .settle = read_settle(reader)};
    body->particles =
        READ_LIST(reader, "particles", Particle, item_particle, &body->particle_count);
    body->links = READ_LIST(reader, "links", DistanceConstraint, item_link, &body->link_count);
    TableReader unrecorded = table_unrecorded(reader);
    body->strands = READ_LIST(&unrecorded, "strands", Strand, item_strand, &body->strand_count);
    body->colliders = READ_LIST(reader, "colliders", int, item_int, &body->collider_count);
    body->order = read_indexes(reader, "order", 0, CONSTRAINT_COUNT, &body->order_count);
    READ_ARRAY(reader, "at_root", item_value, body->at_root);
    READ_ARRAY(reader, "at_tip", item_value, body->at_tip);
    check_particles(reader, body);
    table_require(reader, body->particles != NULL, "particles");
}

static void item_hair(const TableReader *reader, void *item)
{
    Hair *hair = item;
    *hair = (Hair){.frame = read_node(reader, "frame", FRAME_ACTOR),
                   .settle = read_settle(reader),
                   .sleeps = read_flag(reader, "sleeps")};
    hair->colliders = READ_LIST(reader, "colliders", int, item_int, &hair->collider_count);
    hair->levels = READ_LIST(reader, "levels", int, item_int, &hair->level_count);
    READ_ARRAY(reader, "at_root", item_value, hair->at_root);
    READ_ARRAY(reader, "at_tip", item_value, hair->at_tip);
    READ_ARRAY(reader, "flow", item_value, hair->flow);
}

/* Each strand has two points at least. */
static bool are_strands(Bytes packed)
{
    size_t count = packed.size / sizeof(StrandPoint), run = 0;
    for (size_t i = 0; i < count; i++) {
        StrandPoint point;
        memcpy(&point, packed.data + i * sizeof point, sizeof point);
        if (!isfinite(glms_vec3_norm2(point.at)) || (point.flags & STRAND_ROOT ? run == 1 : !i))
            return false;
        run = point.flags & STRAND_ROOT ? 1 : run + 1;
    }
    return run >= 2 && count <= MAX_STRAND_POINTS;
}

/* Its `points` are left for the caller. */
static HairSource read_hair_source(const TableReader *reader)
{
    double q[4] = {0};
    read_numbers_into(reader, "rotation", q, 4);
    float scale = (float)read_number(reader, "scale");
    HairSource source = {.resample = read_index(reader, "resample", 0, HAIR_MAX_POINTS + 1),
                         .transform = {read_vec3(reader, "offset"),
                                       {{(float)q[0], (float)q[1], (float)q[2], (float)q[3]}},
                                       VEC3(scale, scale, scale)},
                         .on_joint = read_flag(reader, "on_joint")};
    table_require(reader, source.resample != 1, "resample");
    return source;
}

static void prepare_hair(const TableReader *reader, Physics *physics, Hair *hair)
{
    HairSource source = read_hair_source(reader);
    Bytes packed = read_bytes_in_place(reader, "packed");
    table_require(reader, are_strands(packed), "packed");
    Arena aligned = {0};
    source.points = arena_copy(&aligned, packed.data, packed.size);
    source.count = (int)(packed.size / sizeof(StrandPoint));
    hair_prepare(reader->arena, physics, hair, &source, reader->cells);
    arena_free(&aligned);
}

_Static_assert((int)MAX_BODY_COLLIDERS <= HAIR_MAX_COLLIDERS, "one check serves both");

static void check_colliders(const TableReader *reader, const Physics *physics, const int *colliders,
                            int count)
{
    table_require(reader, count <= MAX_BODY_COLLIDERS, "colliders");
    for (int i = 0; i < count; i++)
        table_require(reader, is_within(colliders[i], 0, physics->collider_names.count),
                      "colliders");
}

/* The parts fit together, and no two particles move one joint. */
static void check_set(const TableReader *reader, const Physics *physics)
{
    bool is_moved[MAX_JOINTS] = {0};
    table_require(reader, physics->bodies != NULL, "bodies");
    for (int index = 0; index < physics->body_names.count; index++) {
        const Body *body = &physics->bodies[index];
        check_colliders(reader, physics, body->colliders, body->collider_count);
        for (int i = 0; i < body->particle_count; i++) {
            int joint = body->particles[i].joint;
            table_require(reader, joint < 0 || !is_moved[joint], "joint");
            if (joint >= 0)
                is_moved[joint] = true;
        }
    }
    for (int i = 0; i < physics->hair_names.count; i++) {
        const Hair *hair = &physics->hairs[i];
        check_colliders(reader, physics, hair->colliders, hair->collider_count);
        check_colliders(reader, physics, hair->levels, hair->level_count);
        for (int at = 0; at < hair->collider_count; at++)
            table_require(reader, physics->colliders[hair->colliders[at]].shape != SHAPE_LEVEL,
                          "colliders");
    }
}

void read_physics(const TableReader *reader, Character *character, PhysicsSet set)
{
    Physics physics = {reader->skeleton, character->scale,
                       .teleport_distance = (float)read_number(reader, "teleport_distance")};
    table_enter(reader, set == PHYSICS_COSMETIC ? "cosmetic" : "physics");
    physics.bodies = READ_LIST(reader, "bodies", Body, item_body, NULL);
    physics.body_names = read_names(reader, "bodies", "name");
    physics.colliders = READ_LIST(reader, "colliders", Collider, item_shape, NULL);
    physics.collider_names = read_names(reader, "colliders", "name");
    physics.hairs = READ_LIST(reader, "hairs", Hair, item_hair, NULL);
    physics.hair_names = read_names(reader, "hairs", "name");
    check_set(reader, &physics);
    physics_set_prepare(reader->arena, &physics,
                        character_moving_groups(reader->arena, character, (int)set));
    table_enter(reader, "hairs");
    for (int i = 0; i < physics.hair_names.count; i++) {
        table_enter_item(reader, i);
        prepare_hair(reader, &physics, (Hair *)&physics.hairs[i]);
        table_leave(reader);
    }
    table_leave(reader);
    table_leave(reader);
    character->physics[set] = physics;
}
