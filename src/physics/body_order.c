#include "physics/body_order.h"

#include "base/memory.h"

typedef enum { UNSEEN, WAITING, ORDERED } Progress;

typedef struct {
    int body;                 /* or -1 */
    const Particle *particle; /* of that body, on this joint */
} JointDriver;

typedef struct {
    Arena *arena, *scratch;
    const Physics *physics;
    JointDriver *owners; /* for each joint */
    Progress *progress;  /* for each body */
    bool *is_met;        /* for each collider, by a body that is ordered */
    int *order, count;
} Ordering;

static JointDriver *find_owners(Arena *scratch, const Physics *physics)
{
    JointDriver *owners = ARENA_TAKE(scratch, JointDriver, physics->skeleton->joint_count);
    for (int joint = 0; joint < physics->skeleton->joint_count; joint++)
        owners[joint] = (JointDriver){-1, NULL};
    for (int index = 0; index < physics->body_names.count; index++) {
        const Body *body = &physics->bodies[index];
        for (int i = 0; i < body->particle_count; i++) {
            if (body->particles[i].joint >= 0)
                owners[body->particles[i].joint] = (JointDriver){index, &body->particles[i]};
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

static void list_driven(const Ordering *ordering, const bool *supports, Body *body)
{
    const Skeleton *skeleton = ordering->physics->skeleton;
    bool *moved = ARENA_NEW(ordering->scratch, bool, skeleton->joint_count + 1) + 1;
    DrivenJoint *driven = ARENA_TAKE(ordering->scratch, DrivenJoint, skeleton->joint_count);
    int count = 0;
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        JointDriver owner = ordering->owners[joint];
        bool is_solved = owner.body >= 0 && ordering->progress[owner.body] == ORDERED;
        moved[joint] = supports[joint] && (is_solved || moved[skeleton->parents[joint]]);
        if (moved[joint])
            driven[count++] = (DrivenJoint){joint, is_solved ? owner.particle->position_at : -1,
                                            is_solved ? owner.particle->rotation_at : -1};
    }
    body->driven = arena_copy(ordering->arena, driven, sizeof *driven * (size_t)count);
    body->driven_count = count;
}

/* Whether a body is, hangs from or is pinned to one that is waiting for its dependencies. */
static bool needs_waiting(const Ordering *ordering, int index, bool *seen)
{
    if (ordering->progress[index] != UNSEEN || seen[index])
        return ordering->progress[index] == WAITING;
    seen[index] = true;
    const Skeleton *skeleton = ordering->physics->skeleton;
    const bool *supports =
        find_supports(ordering->scratch, skeleton, &ordering->physics->bodies[index]);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        int owner = ordering->owners[joint].body;
        if (supports[joint] && owner >= 0 && needs_waiting(ordering, owner, seen))
            return true;
    }
    return false;
}

static void order_body(Ordering *ordering, int index);

/* Orders the bodies that swing a collider's joint, unless that would undo a pin or a support.
 * Returns whether any comes first. */
static bool order_collider_drivers(Ordering *ordering, int joint)
{
    bool any = false;
    for (; joint >= 0; joint = ordering->physics->skeleton->parents[joint]) {
        int owner = ordering->owners[joint].body;
        if (owner < 0)
            continue;
        ArenaMark mark = arena_mark(ordering->scratch);
        bool *seen = ARENA_NEW(ordering->scratch, bool, ordering->physics->body_names.count);
        if (!needs_waiting(ordering, owner, seen))
            order_body(ordering, owner);
        arena_rewind(ordering->scratch, mark);
        any |= ordering->progress[owner] == ORDERED;
    }
    return any;
}

/* A collider is placed once in a tick, so the first body that meets it decides where. */
static void meet_colliders(Ordering *ordering, const Body *body, bool *supports)
{
    bool is_swung[MAX_BODY_COLLIDERS];
    Collider *colliders = (Collider *)ordering->physics->colliders;
    for (int i = 0; i < body->collider_count; i++) {
        const Collider *collider = &colliders[body->colliders[i]];
        is_swung[i] = order_collider_drivers(ordering, collider->at.frame);
        is_swung[i] |= order_collider_drivers(ordering, collider->to.frame);
    }
    for (int i = 0; i < body->collider_count; i++) {
        Collider *collider = &colliders[body->colliders[i]];
        if (is_swung[i] && !ordering->is_met[body->colliders[i]]) {
            collider->first_dependent = body;
            mark_upward(ordering->physics->skeleton, supports, collider->at.frame);
            mark_upward(ordering->physics->skeleton, supports, collider->to.frame);
        }
        ordering->is_met[body->colliders[i]] = true;
    }
}

/* In a cycle of bodies that are pinned to each other, one has to go by the animation. */
static void order_body(Ordering *ordering, int index)
{
    if (ordering->progress[index] != UNSEEN)
        return;
    ordering->progress[index] = WAITING;
    const Skeleton *skeleton = ordering->physics->skeleton;
    Body *body = (Body *)&ordering->physics->bodies[index];
    ArenaMark mark = arena_mark(ordering->scratch);
    bool *supports = find_supports(ordering->scratch, skeleton, body);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        if (supports[joint] && ordering->owners[joint].body >= 0)
            order_body(ordering, ordering->owners[joint].body);
    }
    meet_colliders(ordering, body, supports);
    list_driven(ordering, supports, body);
    arena_rewind(ordering->scratch, mark);
    ordering->progress[index] = ORDERED;
    ordering->order[ordering->count++] = index;
}

void physics_order_bodies(Arena *arena, Physics *physics)
{
    Arena scratch = {0};
    int count = physics->body_names.count;
    Ordering ordering = {arena, &scratch, physics, .owners = find_owners(&scratch, physics)};
    ordering.progress = ARENA_NEW(&scratch, Progress, count);
    ordering.is_met = ARENA_NEW(&scratch, bool, physics->collider_names.count);
    physics->solving_order = ordering.order = ARENA_NEW(arena, int, count);
    for (int index = 0; index < count; index++)
        order_body(&ordering, index);
    arena_free(&scratch);
}
