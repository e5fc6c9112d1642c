#include "physics/riding.h"

#include "base/memory.h"

typedef enum { UNSEEN, WAITING, ORDERED } Progress;

typedef struct {
    int body;                 /* or -1 */
    const Particle *particle; /* of that body, on this joint */
} Owner;

typedef struct {
    Arena *arena, *scratch;
    const Physics *physics;
    Owner *owners;      /* for each joint */
    Progress *progress; /* for each body */
    int *order, count;
} Ordering;

static Owner *find_owners(Arena *scratch, const Physics *physics)
{
    Owner *owners = ARENA_TAKE(scratch, Owner, physics->skeleton->joint_count);
    for (int joint = 0; joint < physics->skeleton->joint_count; joint++)
        owners[joint] = (Owner){-1, NULL};
    for (int index = 0; index < physics->body_names.count; index++) {
        const Body *body = &physics->bodies[index];
        for (int i = 0; i < body->particle_count; i++) {
            if (body->particles[i].joint >= 0)
                owners[body->particles[i].joint] = (Owner){index, &body->particles[i]};
        }
    }
    return owners;
}

static void mark_upward(const Skeleton *skeleton, bool *marks, int joint)
{
    for (; joint >= 0 && !marks[joint]; joint = skeleton->parents[joint])
        marks[joint] = true;
}

/* The joints whose places a body reads, and all above them. */
static bool *find_supports(Arena *scratch, const Skeleton *skeleton, const Body *body)
{
    bool *supports = ARENA_NEW(scratch, bool, skeleton->joint_count);
    mark_upward(skeleton, supports, body->pin.frame);
    for (int i = 0; i < body->particle_count; i++)
        mark_upward(skeleton, supports, body->particles[i].frame);
    return supports;
}

static void list_carried(const Ordering *ordering, const bool *supports, Body *body)
{
    const Skeleton *skeleton = ordering->physics->skeleton;
    bool *moved = ARENA_NEW(ordering->scratch, bool, skeleton->joint_count + 1) + 1;
    CarriedJoint *carried = ARENA_TAKE(ordering->scratch, CarriedJoint, skeleton->joint_count);
    int count = 0;
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        Owner owner = ordering->owners[joint];
        bool is_solved = owner.body >= 0 && ordering->progress[owner.body] == ORDERED;
        moved[joint] = supports[joint] && (is_solved || moved[skeleton->parents[joint]]);
        if (moved[joint])
            carried[count++] = (CarriedJoint){joint, is_solved ? owner.particle->position_at : -1,
                                              is_solved ? owner.particle->rotation_at : -1};
    }
    body->carried = arena_copy(ordering->arena, carried, sizeof *carried * (size_t)count);
    body->carried_count = count;
}

/* In a ring of bodies that are pinned to each other, one has to go by the animation. */
static void order_body(Ordering *ordering, int index)
{
    if (ordering->progress[index] != UNSEEN)
        return;
    ordering->progress[index] = WAITING;
    const Skeleton *skeleton = ordering->physics->skeleton;
    Body *body = (Body *)&ordering->physics->bodies[index];
    ArenaMark mark = arena_mark(ordering->scratch);
    const bool *supports = find_supports(ordering->scratch, skeleton, body);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        if (supports[joint] && ordering->owners[joint].body >= 0)
            order_body(ordering, ordering->owners[joint].body);
    }
    list_carried(ordering, supports, body);
    arena_rewind(ordering->scratch, mark);
    ordering->progress[index] = ORDERED;
    ordering->order[ordering->count++] = index;
}

void physics_order_riders(Arena *arena, Physics *physics)
{
    Arena scratch = {0};
    int count = physics->body_names.count;
    Ordering ordering = {arena, &scratch, physics, .owners = find_owners(&scratch, physics)};
    ordering.progress = ARENA_NEW(&scratch, Progress, count);
    physics->solving_order = ordering.order = ARENA_NEW(arena, int, count);
    for (int index = 0; index < count; index++)
        order_body(&ordering, index);
    arena_free(&scratch);
}
