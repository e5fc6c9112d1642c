/* Colliders, chains, cloth and hair. */
#include <string.h>

#include "base/memory.h"
#include "hair/hair_parts.h"
#include "physics/state.h"
#include "save/parts.h"

#define FLOATS(key, first, width)                                                                  \
    {                                                                                              \
        key, sizeof(float) * (first), AS_FLOAT, width, 0                                           \
    }

static const SavedMember SET[] = {
    FLOATS("origin", STATE_ORIGIN, 3),
    FLOATS("facing", STATE_FACING, 4),
    FLOATS("sweeps", STATE_SWEEPS, 1),
    {0},
};

static const SavedMember COLLIDER[] = {FLOATS("point", 0, 3), FLOATS("directions", 3, 9), {0}};

static const SavedMember BODY[] = {
    FLOATS("started", BODY_STARTED, 1),
    FLOATS("still", BODY_STILL, 1),
    FLOATS("signature", BODY_WAKE_HASH, 1),
    FLOATS("failed", BODY_FAILED, 1),
    FLOATS("pin", BODY_PIN, 3),
    {0},
};

static const SavedMember CENTRE = FLOATS("center", 0, 3 * CENTRE_VECTORS);

/* A save has a particle's results beside its motion, and zeroes for those that it lacks. */
enum { LOCAL_POSITION = PARTICLE_FLOATS, LOCAL_ROTATION = LOCAL_POSITION + 3 };
typedef float SavedParticle[LOCAL_ROTATION + 4];

static const SavedMember PARTICLE[] = {
    FLOATS("position", PARTICLE_POSITION, 3),
    FLOATS("previous", PARTICLE_PREVIOUS, 3),
    FLOATS("animated", PARTICLE_ANIMATED, 3),
    FLOATS("slip", PARTICLE_SLIP, 3),
    FLOATS("local_position", LOCAL_POSITION, 3),
    FLOATS("local_rotation", LOCAL_ROTATION, 4),
    {0},
};

_Static_assert(sizeof(HairState) == 11 * sizeof(float) + 2 * sizeof(Placement),
               "save each member of HairState in this file");

static const SavedMember HAIR[] = {
    MEMBER("started", HairState, started, AS_I32, 1, 1),
    MEMBER("sweeps", HairState, sweeps, AS_I32, 1, 1),
    MEMBER("blocks", HairState, blocks, AS_I32, 1, 0),
    MEMBER("tick", HairState, tick, AS_U32, 1, 0),
    MEMBER("signature", HairState, wake_hash, AS_U32, 1, 0),
    MEMBER("still", HairState, still, AS_FLOAT, 1, 0),
    MEMBER("growth", HairState, growth, AS_FLOAT, 1, 0),
    MEMBER("weight", HairState, weight, AS_FLOAT, 2, 0),
    MEMBER("radius", HairState, radius, AS_FLOAT, 2, 0),
    {0},
};

_Static_assert(sizeof(StrandObstacle) == 22 * sizeof(float), "give each member a key in OBSTACLE");

static const SavedMember OBSTACLE[] = {
    MEMBER("kind", StrandObstacle, shape, AS_I32, 1, OBSTACLE_PLANE),
    MEMBER("side", StrandObstacle, side, AS_FLOAT, 1, 0),
    MEMBER("centre", StrandObstacle, centre, AS_FLOAT, 3, 0),
    MEMBER("axes", StrandObstacle, axes, AS_FLOAT, 9, 0),
    MEMBER("half_size", StrandObstacle, half_size, AS_FLOAT, 3, 0),
    MEMBER("slide", StrandObstacle, slide, AS_FLOAT, 3, 0),
    MEMBER("radius", StrandObstacle, radius, AS_FLOAT, 1, 0),
    MEMBER("friction", StrandObstacle, friction, AS_FLOAT, 1, 0),
    {0},
};

/* For one point of a block's strands: each one's x, then each y, then each z. */
static const SavedMember MOTION[] = {
    {"direction", sizeof(Row) * MOTION_DIRECTION, AS_FLOAT, 3 * LANES, 0},
    {"step", sizeof(Row) * MOTION_STEP, AS_FLOAT, 3 * LANES, 0},
    {0},
};

_Static_assert(LANES == 8, "saves hold strands in blocks of eight");

static StridedArray collider_at(const Row *state, int index)
{
    return ONE((const float *)state + STATE_COLLIDERS + COLLIDER_FLOATS * index);
}

static void copy_floats(float *state, int at, float *saved, size_t count, bool saving)
{
    if (at >= 0)
        memcpy(saving ? saved : state + at, saving ? state + at : saved, sizeof(float) * count);
}

static void copy_particles(const Body *body, float *state, SavedParticle *saved, bool saving)
{
    for (int i = 0; i < body->particle_count; i++) {
        const Particle *particle = &body->particles[i];
        copy_floats(state, particle->motion_at, saved[i], PARTICLE_FLOATS, saving);
        copy_floats(state, particle->position_at, saved[i] + LOCAL_POSITION, 3, saving);
        copy_floats(state, particle->rotation_at, saved[i] + LOCAL_ROTATION, 4, saving);
    }
}

static StridedArray motion_of(const HairStep *rest)
{
    return (StridedArray){rest->motion, sizeof(Row) * MOTION_ROWS,
                          rest->hair->block_count * (rest->hair->points - 1)};
}

static uint32_t body_layout_hash(const Physics *physics, const Body *body)
{
    uint32_t shape = 0;
    for (int i = 0; i < body->particle_count; i++) {
        shape = layout_hash_number(shape, body->particles[i].above);
        shape = layout_hash_string(shape, physics_frame_name(physics, body->particles[i].frame));
    }
    return shape;
}

static uint32_t hair_layout_hash(const Physics *physics, const Hair *hair)
{
    uint32_t shape = layout_hash_string(0, physics_frame_name(physics, hair->frame));
    for (int i = 0; i < hair->strand_count; i++)
        shape = layout_hash_number(layout_hash_number(shape, hair->strands[i].source),
                                   hair->strands[i].points);
    return layout_hash_number(shape, hair->collider_count);
}

static void put_body(Buffer *out, const Physics *physics, int index, const Row *state)
{
    const Body *body = &physics->bodies[index];
    put_integer(out, "shape", body_layout_hash(physics, body));
    put_members(out, BODY, ONE((const float *)state + body->offset));
    if (body->centre >= 0)
        put_member(out, &CENTRE, ONE((const float *)state + body_centre_offset(body)));
    SavedParticle *saved = memory_new(sizeof *saved * (size_t)body->particle_count);
    copy_particles(body, (float *)state, saved, true);
    put_members(out, PARTICLE, ARRAY(saved, body->particle_count));
    free(saved);
}

static void put_collider(Buffer *out, const Physics *physics, int index, const Row *state)
{
    (void)physics;
    put_members(out, COLLIDER, collider_at(state, index));
}

static void put_hair(Buffer *out, const Physics *physics, int index, const Row *state)
{
    HairStep rest = hair_at_rest(&physics->hairs[index], (Row *)state);
    put_integer(out, "shape", hair_layout_hash(physics, rest.hair));
    put_members(out, HAIR, ONE(rest.state));
    placement_put(out, "actor", ONE(&rest.state->actor));
    placement_put(out, "joint", ONE(&rest.state->joint));
    size_t opened = node_open(out, "obstacles");
    put_members(out, OBSTACLE, ARRAY(rest.obstacles, rest.hair->collider_count));
    node_close(out, opened);
    put_members(out, MOTION, motion_of(&rest));
}

static bool get_body(Fields node, const Physics *physics, int index, Row *state)
{
    const Body *body = &physics->bodies[index];
    if (!layout_hash_matches(node, body_layout_hash(physics, body)))
        return false;
    get_members(node, BODY, ONE((float *)state + body->offset));
    if (body->centre >= 0)
        get_member(node, &CENTRE, ONE((float *)state + body_centre_offset(body)));
    SavedParticle *saved = memory_new(sizeof *saved * (size_t)body->particle_count);
    get_members(node, PARTICLE, ARRAY(saved, body->particle_count));
    copy_particles(body, (float *)state, saved, false);
    free(saved);
    return true;
}

static bool get_collider(Fields node, const Physics *physics, int index, Row *state)
{
    (void)physics;
    get_members(node, COLLIDER, collider_at(state, index));
    return true;
}

static bool get_hair(Fields node, const Physics *physics, int index, Row *state)
{
    HairStep rest = hair_at_rest(&physics->hairs[index], state);
    if (!layout_hash_matches(node, hair_layout_hash(physics, rest.hair)))
        return false;
    get_members(node, HAIR, ONE(rest.state));
    node_require(node, rest.state->blocks >= 0 && rest.state->blocks <= rest.hair->block_count,
                 "blocks");
    placement_get(node, "actor", ONE(&rest.state->actor));
    placement_get(node, "joint", ONE(&rest.state->joint));
    get_members(get_node(node, "obstacles"), OBSTACLE,
                ARRAY(rest.obstacles, rest.hair->collider_count));
    get_members(node, MOTION, motion_of(&rest));
    return true;
}

typedef struct {
    const char *key;
    size_t names; /* where they are in Physics */
    void (*put)(Buffer *out, const Physics *physics, int index, const Row *state);
    bool (*get)(Fields node, const Physics *physics, int index, Row *state);
} PartKind;

static const PartKind KINDS[] = {
    {"colliders", offsetof(Physics, collider_names), put_collider, get_collider},
    {"bodies", offsetof(Physics, body_names), put_body, get_body},
    {"hairs", offsetof(Physics, hair_names), put_hair, get_hair},
};

static const Names *names_of(const Physics *physics, const PartKind *kind)
{
    return (const Names *)((const char *)physics + kind->names);
}

void physics_put(Buffer *out, const char *key, const Physics *physics, const Row *state)
{
    if (!physics->state_rows)
        return;
    size_t set = node_open(out, key);
    put_members(out, SET, ONE(state));
    for (const PartKind *kind = KINDS; kind < KINDS + COUNT_OF(KINDS); kind++) {
        const Names *names = names_of(physics, kind);
        size_t all = node_open(out, kind->key);
        for (int i = 0; i < names->count; i++) {
            size_t opened = node_open(out, names->items[i]);
            kind->put(out, physics, i, state);
            node_close(out, opened);
        }
        node_close(out, all);
    }
    node_close(out, set);
}

/* Parts that share a name are told apart by their order, so the search goes on from the last. */
static bool find_part(Fields all, Fields *rest, const char *name, Fields *found)
{
    if (node_next(rest, name, found, NULL))
        return true;
    *rest = all;
    return node_next(rest, name, found, NULL);
}

bool physics_get(Fields node, const char *key, const Physics *physics, Row *state)
{
    if (!physics->state_rows)
        return true;
    Fields set = get_node(node, key), saved;
    get_members(set, SET, ONE(state));
    bool fits = true;
    for (const PartKind *kind = KINDS; kind < KINDS + COUNT_OF(KINDS); kind++) {
        const Names *names = names_of(physics, kind);
        Fields all = get_node(set, kind->key), rest = all;
        for (int i = 0; i < names->count; i++)
            fits &= find_part(all, &rest, names->items[i], &saved) &&
                    kind->get(saved, physics, i, state);
    }
    if (!fits)
        ((float *)state)[STATE_SWEEPS] = SWEEPS_NONE;
    return fits;
}
