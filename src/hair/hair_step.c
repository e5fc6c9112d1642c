/* Steps a head of hair by one tick. What acts on all its strands is computed once, here. */
#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "hair/hair_levels.h"
#include "hair/hair_parts.h"
#include "math/exact.h"
#include "physics/state.h"

/* The springs between segments at a `bending` of 1, as a `stiffness` would give them. */
static const double BENDING_HERTZ = 6;
/* Of any setting. More changes nothing that can be seen, and could overflow. */
static const double STRONGEST = 1e4;

/* Substeps are split until no collider moves by more than this part of its radius in one, since it
 * would push the points that it has overtaken out at its back. */
static const float MAX_TRAVEL = 0.7f;
enum { MAX_SPLIT = 16 };

/* How the joint has moved since the last step. */
typedef struct {
    Quat from, to; /* in the world */
    Vec3 travel;
    float ticks;
} RootPath;

static double number_within(const Value *value, const double *cells, double least, double most)
{
    double number = value_get(value, cells);
    return CLAMP(number, least, most);
}

static Ramp ramp_of(const Hair *hair, HairSetting setting, const double *cells, double least,
                    double most, double factor)
{
    double root = number_within(&hair->at_root[setting], cells, least, most) * factor;
    double tip = number_within(&hair->at_tip[setting], cells, least, most) * factor;
    return (Ramp){(float)root, (float)(tip - root)};
}

static void read_settings(HairStep *step, const double *cells)
{
    const Hair *hair = step->hair;
    StrandSettings *settings = &step->settings;
    double radians = 2 * PI * step->seconds, bend = BENDING_HERTZ * radians;
    Ramp decay = ramp_of(hair, HAIR_DAMPING, cells, 0, STRONGEST, -step->seconds);
    double kept = exact_exp(decay.root);
    settings->kept = (Ramp){(float)kept, (float)(exact_exp(decay.root + decay.to_tip) - kept)};
    settings->swing = ramp_of(hair, HAIR_STIFFNESS, cells, 0, STRONGEST, radians);
    settings->fade = (Ramp){1, ramp_of(hair, HAIR_FADE, cells, 0, 1, -1).root};
    settings->bending = ramp_of(hair, HAIR_BENDING, cells, 0, 1, bend * bend);
    settings->gravity = ramp_of(hair, HAIR_GRAVITY, cells, -STRONGEST, STRONGEST, 1);
    settings->wind = ramp_of(hair, HAIR_WIND, cells, -STRONGEST, STRONGEST, 1);
    settings->radius = step->state->radius = ramp_of(hair, HAIR_RADIUS, cells, 0, STRONGEST, 1);
    step->state->weight = ramp_of(hair, HAIR_WEIGHT, cells, 0, 1, 1);
}

static float ticks_since_step(const HairState *state, const HairInputs *inputs)
{
    return (float)MAX((uint32_t)inputs->tick - state->tick, 1);
}

/* The part of the actor's move that is not felt simply takes the hair along. */
static RootPath follow_joint(HairState *state, const Hair *hair, const HairInputs *inputs)
{
    Transform frame = hair_frame(inputs->physics, hair->frame, inputs->joints);
    Placement actor = inputs->actor.placement, joint = placement_of(frame);
    float felt = ramp_of(hair, HAIR_INERTIA, inputs->actor.cells, 0, 1, 1).root;
    Vec3 moved = glms_vec3_scale(glms_vec3_sub(actor.position, state->actor.position), felt);
    Quat was =
        felt < 1 ? quat_nlerp(actor.rotation, state->actor.rotation, felt) : state->actor.rotation;
    Vec3 swung = glms_vec3_sub(quat_rotate(actor.rotation, joint.position),
                               quat_rotate(was, state->joint.position));
    RootPath root_path = {quat_mul(was, state->joint.rotation),
                          quat_mul(actor.rotation, joint.rotation), glms_vec3_add(moved, swung),
                          ticks_since_step(state, inputs)};
    if (!state->started)
        root_path = (RootPath){root_path.to, root_path.to, .ticks = 1};
    state->actor = actor;
    state->joint = joint;
    state->growth = fabsf(frame.scale.x);
    state->tick = (uint32_t)inputs->tick;
    return root_path;
}

static Triple seen_from(Quat facing, Vec3 v, float factor)
{
    return triple_of(quat_rotate(quat_inverse(facing), glms_vec3_scale(v, factor)));
}

/* The joint is taken to move steadily, so each substep has the same share of the path. */
static StrandSubstep make_substep(const Hair *hair, const HairInputs *inputs,
                                  const RootPath *root_path, float split, int index, float part)
{
    const Substeps *substeps = inputs->substeps;
    float share = substeps->spacing / split / root_path->ticks, seconds = substeps->seconds / split;
    StrandSubstep substep = {0};
    Quat facing = root_path->to;
    if (memcmp(&root_path->from, &root_path->to, sizeof(Quat)) != 0) {
        facing = quat_slerp(root_path->to, root_path->from, (1 - part) / root_path->ticks);
        Quat back = quat_slerp(QUAT_IDENTITY,
                               quat_mul(quat_inverse(root_path->to), root_path->from), share);
        for (int axis = 0; axis < 3; axis++) {
            Vec3 unit = VEC3(axis == 0, axis == 1, axis == 2);
            substep.drift[axis] = triple_of(glms_vec3_sub(quat_rotate(back, unit), unit));
        }
    }
    Vec3 flow;
    for (int axis = 0; axis < 3; axis++)
        flow.raw[axis] =
            (float)number_within(&hair->flow[axis], inputs->actor.cells, -STRONGEST, STRONGEST);
    WindSample air = substeps->air ? substeps->air[index / (int)split] : (WindSample){0};
    float shrink = 1 / hair_state(hair, inputs->actor.state)->growth, pace = seconds * shrink;
    substep.drift[3] = seen_from(facing, root_path->travel, -share * shrink);
    substep.fall = seen_from(facing, substeps->gravity, seconds * pace);
    substep.flow = seen_from(facing, flow, pace);
    substep.wind = seen_from(facing, air.wind, pace);
    substep.flutter[0] = seen_from(facing, air.flutter[0], pace);
    substep.flutter[1] = seen_from(facing, air.flutter[1], pace);
    return substep;
}

/* `back` is how far it still is from `now`, and `share` how far it goes in the substep, as parts of
 * the way from `before`. */
static StrandObstacle obstacle_between(const StrandObstacle *before, StrandObstacle now, float back,
                                       float share)
{
    Vec3 way = glms_vec3_sub(vec3_of(now.centre), vec3_of(before->centre));
    now.centre = triple_of(glms_vec3_sub(vec3_of(now.centre), glms_vec3_scale(way, back)));
    now.slide = triple_of(glms_vec3_scale(way, share));
    for (int i = 0; i < 3; i++) {
        Vec3 axis = glms_vec3_lerp(vec3_of(now.axes[i]), vec3_of(before->axes[i]), back);
        now.axes[i] = triple_of(now.shape == OBSTACLE_CAPSULE ? axis : glms_vec3_normalize(axis));
    }
    return now;
}

/* Into how many each of the world's substeps must be split. */
static float find_split(const HairStep *step, const HairInputs *inputs, const StrandObstacle *now)
{
    const HairState *state = step->state;
    const Substeps *clock = inputs->substeps;
    if (!state->started || !state->sweeps || !clock->count)
        return 1;
    float radius = state->radius.root + MIN(state->radius.to_tip, 0), most = 0;
    for (int i = 0; i < step->hair->collider_count; i++) {
        float travel = hair_obstacle_travel(step->hair, step->obstacles + i, now + i, radius);
        most = MAX(travel, most);
    }
    float share = MAX(clock->spacing, 1) / (float)clock->count / ticks_since_step(state, inputs);
    return CLAMP(ceilf(most * share / MAX_TRAVEL), 1, MAX_SPLIT);
}

static void plan_substeps(HairStep *step, const HairInputs *inputs, const StrandObstacle *now,
                          int count, Arena *scratch)
{
    const Hair *hair = step->hair;
    bool sweeps = step->state->started && step->state->sweeps;
    RootPath root_path = follow_joint(step->state, hair, inputs);
    StrandSubstep *substeps = ARENA_TAKE(scratch, StrandSubstep, count);
    StrandObstacle *obstacles = ARENA_TAKE(scratch, StrandObstacle, count * hair->collider_count);
    float split = step->settings.split, spacing = inputs->substeps->spacing;
    /* The last substep ends with the tick, since that is when the hair is seen. */
    for (int i = 0; i < count; i++)
        substeps[i] =
            make_substep(hair, inputs, &root_path, split, i, (float)(i + 1) / (float)count);
    StrandObstacle *stored = (StrandObstacle *)(step->state + 1);
    for (int index = 0; index < hair->collider_count; index++) {
        for (int i = 0; i < count; i++) {
            /* A substep that is longer than a tick began before this one did. */
            float back = (float)(count - 1 - i) / (float)count * MAX(spacing, 1);
            obstacles[i * hair->collider_count + index] =
                obstacle_between(sweeps ? &stored[index] : &now[index], now[index],
                                 back / root_path.ticks, spacing / split / root_path.ticks);
        }
        stored[index] = now[index];
    }
    step->state->sweeps = true;
    step->substeps = substeps;
    step->obstacles = obstacles;
    step->settings.substep_count = count;
}

/* Whether it has been still for a while, with nothing changed that acts on it. */
static bool may_sleep(const HairStep *step)
{
    StrandSettings settings = step->settings;
    settings.substep_count = 0;
    uint64_t hash = hash_bytes(0, &settings, sizeof settings);
    hash = hash_bytes(hash, step->substeps, sizeof *step->substeps);
    hash = hash_bytes(hash, step->obstacles,
                      sizeof *step->obstacles * (size_t)settings.obstacle_count);
    for (int i = 0; i < step->level_count; i++) {
        hash = hash_bytes(hash, &step->levels[i].to_tree, sizeof(Basis));
        hash = hash_bytes(hash, &step->levels[i].friction, sizeof(float));
    }
    if (step->state->wake_hash != (uint32_t)hash)
        step->state->still = 0;
    step->state->wake_hash = (uint32_t)hash;
    return step->state->still >= SLEEP_SECONDS;
}

/* Strands that join the simulation start from where they were shown. */
static void change_detail(const HairStep *step, const HairInputs *inputs, int blocks,
                          Arena *scratch)
{
    HairState *state = step->state;
    if (!state->started) {
        hair_lay_in_style(step->hair, step->motion, 0, blocks);
    } else if (blocks > step->blocks) {
        HairStep rest = hair_at_rest(step->hair, inputs->actor.state);
        hair_follow_guides(&rest, inputs->simd, step->blocks, blocks, scratch);
    }
    state->still = state->started && blocks <= step->blocks ? state->still : 0;
    state->blocks = blocks;
}

HairStep hair_begin_step(const Hair *hair, const HairInputs *inputs, Arena *scratch)
{
    HairStep step = hair_at_rest(hair, inputs->actor.state);
    StrandObstacle *now = ARENA_TAKE(scratch, StrandObstacle, hair->collider_count);
    for (int i = 0; i < hair->collider_count; i++)
        now[i] = hair_obstacle(hair, i, inputs);
    step.settings.split = find_split(&step, inputs, now);
    step.seconds = inputs->substeps->seconds / step.settings.split;
    bool starts = !step.state->started;
    read_settings(&step, inputs->actor.cells);
    step.settings.repeats = starts ? (int)(hair->settle / step.seconds + 0.5) : 1;
    int count = inputs->substeps->count * (int)step.settings.split;
    plan_substeps(&step, inputs, now, starts ? step.settings.repeats > 0 : count, scratch);
    if (hair->level_count)
        hair_find_levels(&step, inputs, scratch);
    double detail = number_within(&hair->at_root[HAIR_DETAIL], inputs->actor.cells, 0, 1);
    int blocks = MAX((int)ceil(detail * hair->strand_count / LANES), 1);
    change_detail(&step, inputs, blocks, scratch);
    step.state->started = true;
    step.blocks = !step.settings.substep_count || may_sleep(&step) ? 0 : blocks;
    return step;
}

float hair_run_blocks(const HairStep *step, Simd simd, int first, int end)
{
    assert(first >= 0 && first <= end && end <= step->blocks);
    return SIMD_PICK(simd, hair_kernels)->step(step, first, end);
}

void hair_end_step(const HairStep *step, float furthest)
{
    if (!step->blocks)
        return;
    float creep = step->hair->sleeps ? STILL_SPEED * step->seconds : 0;
    float still = step->state->still + step->seconds * (float)step->settings.substep_count;
    step->state->still = furthest < creep * creep ? still : 0;
}
