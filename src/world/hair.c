#include "world/hair.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "physics/state.h"
#include "world/time_scale.h"

/* About a twentieth of a millisecond, so that one head's strands spread evenly over the threads. */
enum { POINTS_PER_TASK = 256 * LANES };

typedef struct {
    const HairStep *step;
    int first, end;
    float furthest;
} HairRange;

typedef struct {
    HairRange *ranges;
    Simd simd;
} HairJob;

int character_hair_count(const Character *character)
{
    return character->physics[PHYSICS_AUTHORITATIVE].hair_names.count +
           character->physics[PHYSICS_COSMETIC].hair_names.count;
}

HairPart character_hair(const Character *character, int index)
{
    assert(index >= 0 && index < character_hair_count(character));
    int first_cosmetic = character->physics[PHYSICS_AUTHORITATIVE].hair_names.count;
    PhysicsSet set = index < first_cosmetic ? PHYSICS_AUTHORITATIVE : PHYSICS_COSMETIC;
    index -= set == PHYSICS_COSMETIC ? first_cosmetic : 0;
    const Physics *physics = &character->physics[set];
    return (HairPart){&physics->hairs[index], physics->hair_names.items[index], set};
}

bool character_find_hair(const Character *character, const char *name, HairPart *found)
{
    for (int i = 0; i < character_hair_count(character); i++) {
        *found = character_hair(character, i);
        if (strcmp(found->name, name) == 0)
            return true;
    }
    return false;
}

uint64_t actor_hash_hair(const Actor *actor, uint64_t hash)
{
    for (int i = 0; i < character_hair_count(actor->character); i++) {
        HairPart part = character_hair(actor->character, i);
        hash = hash_bytes(hash, hair_state(part.hair, actor->physics[part.set]),
                          sizeof(Row) * (size_t)hair_state_rows(part.hair));
    }
    return hash;
}

static Transform *model_joints(const Actor *actor, PhysicsSet set, Arena *scratch)
{
    const bool *groups = actor->character->physics[set].groups;
    PoseInputs pose = actor_pose_inputs(actor, (int)set + 1);
    return pose_model_joints(&pose, groups, scratch);
}

HairPlace actor_hair_place(const Actor *actor, HairPart part, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    Transform joint = hair_frame(&actor->character->physics[part.set], part.hair->frame,
                                 model_joints(actor, part.set, scratch));
    arena_rewind(scratch, mark);
    return (HairPlace){{placement_apply(actor->placement, joint.position),
                        quat_mul(actor->placement.rotation, joint.rotation)},
                       fabsf(joint.scale.x)};
}

/* Adds a step for each of the actor's hairs to `steps`, and returns the end of those. */
static HairStep *begin_steps(Actor *actor, PhysicsSet set, const Substeps *substeps,
                             HairStep *steps, Arena *scratch)
{
    const Physics *physics = &actor->character->physics[set];
    HairInputs inputs = {
        physics,
        {actor->physics[set], actor->run.state->cells, actor->placement, NULL},
        model_joints(actor, set, scratch),
        substeps,
        actor->world->tick,
        actor->world->simd,
    };
    for (int i = 0; i < physics->hair_names.count; i++)
        *steps++ = hair_begin_step(&physics->hairs[i], &inputs, scratch);
    return steps;
}

/* A tick in which it was stopped is not one that it has missed. */
static void hold(const Actor *actor, PhysicsSet set)
{
    const Physics *physics = &actor->character->physics[set];
    for (int i = 0; i < physics->hair_names.count; i++)
        hair_state(&physics->hairs[i], actor->physics[set])->tick++;
}

static void run_range(void *argument, int index, Arena *scratch)
{
    (void)scratch;
    const HairJob *job = argument;
    HairRange *range = &job->ranges[index];
    range->furthest = hair_run_blocks(range->step, job->simd, range->first, range->end);
}

static void run_steps(World *world, HairDevice *device, const HairStep *steps, int count,
                      Arena *scratch)
{
    int most = 0, range_count = 0;
    for (int i = 0; i < count; i++)
        most += 1 + steps[i].blocks / (POINTS_PER_TASK / LANES / steps[i].hair->points);
    HairJob job = {ARENA_TAKE(scratch, HairRange, most), world->simd};
    for (const HairStep *step = steps; step < steps + count; step++) {
        float furthest;
        if (device && step->blocks && !step->level_count && device->run(device, step, &furthest)) {
            hair_end_step(step, furthest);
            continue;
        }
        int size = POINTS_PER_TASK / LANES / step->hair->points;
        for (int first = 0; first < step->blocks; first += size)
            job.ranges[range_count++] =
                (HairRange){step, first, MIN(first + size, step->blocks), 0};
    }
    world->workers.parallel_for(world->workers.context, range_count, run_range, &job);
    for (HairRange *range = job.ranges; range < job.ranges + range_count; range++) {
        if (range->first)
            range->furthest = MAX(range->furthest, range[-1].furthest);
        if (range->end == range->step->blocks)
            hair_end_step(range->step, range->furthest);
    }
}

static void step_actors(Actor *const *actors, int count, PhysicsSet set, ActorFilter *runs,
                        const Substeps *substeps)
{
    int most = 0;
    for (int i = 0; i < count; i++)
        most += actors[i]->character->physics[set].hair_names.count;
    if (!most)
        return;
    World *world = actors[0]->world;
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    HairStep *steps = ARENA_TAKE(scratch, HairStep, most), *end = steps;
    for (int i = 0; i < count; i++) {
        Actor *actor = actors[i];
        if (!actor->character->physics[set].hair_names.count ||
            (runs && !(actor->started && runs(actor))))
            continue;
        if (runs && actor->time.is_stopped) {
            hold(actor, set);
        } else {
            Substeps own = runs ? actor_substeps(actor, substeps, scratch) : *substeps;
            end = begin_steps(actor, set, &own, end, scratch);
        }
    }
    run_steps(world, set == PHYSICS_COSMETIC ? world->workers.hair_device : NULL, steps,
              (int)(end - steps), scratch);
    arena_rewind(scratch, mark);
}

void world_step_hair(World *world, PhysicsSet set, ActorFilter *runs, const Substeps *substeps)
{
    bool any = false;
    for (int i = 0; i < world->definition->character_names.count; i++)
        any |= world->definition->characters[i].physics[set].hair_names.count > 0;
    if (any)
        step_actors(world->actors.items, world->actors.count, set, runs, substeps);
}

void actor_step_hair(Actor *actor, PhysicsSet set, const Substeps *substeps)
{
    step_actors(&actor, 1, set, NULL, substeps);
}
