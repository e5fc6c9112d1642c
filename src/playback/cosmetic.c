#include "playback/cosmetic.h"

#include <assert.h>

#include "character/pose_jumps.h"
#include "compiled/character_bytes.h"
#include "hair/hair_state.h"

/* After a longer gap the parts start again from rest, so that a client can always catch up. */
static const double MAX_CATCH_UP_SECONDS = 1.1;

/* The world's own seed would give its random numbers away. */
enum { GUST_SEED = 0 };

static const Physics *physics_of(const Cosmetic *cosmetic)
{
    return &cosmetic->character->physics[PHYSICS_COSMETIC];
}

static size_t result_floats(const Cosmetic *cosmetic)
{
    return RESULT_FLOATS * (size_t)physics_of(cosmetic)->result_count;
}

Cosmetic cosmetic_new(uint32_t id, const Character *character, const Cosmetic *old)
{
    Cosmetic cosmetic = {id, character, .tick = -1};
    cosmetic.state = memory_new(physics_state_size(physics_of(&cosmetic)));
    if (old)
        physics_set_migrate(physics_of(old), old->state, physics_of(&cosmetic), cosmetic.state);
    return cosmetic;
}

void cosmetic_free(Cosmetic *cosmetic)
{
    free(cosmetic->state);
    free(cosmetic->results);
}

static float *results_at(const Cosmetic *cosmetic, int64_t tick)
{
    return cosmetic->results + (size_t)(tick % cosmetic->capacity) * result_floats(cosmetic);
}

void cosmetic_keep(Cosmetic *cosmetic, int ticks)
{
    if (ticks <= cosmetic->capacity)
        return;
    Cosmetic old = *cosmetic;
    size_t size = sizeof(float) * result_floats(cosmetic);
    cosmetic->capacity = ticks;
    cosmetic->results = memory_new(size * (size_t)ticks);
    for (int64_t tick = old.tick; tick > old.tick - old.count; tick--)
        memcpy(results_at(cosmetic, tick), results_at(&old, tick), size);
    free(old.results);
}

const float *cosmetic_results(const Cosmetic *cosmetic, double tick, Arena *scratch)
{
    if (!cosmetic->count)
        return NULL;
    tick = CLAMP(tick, (double)(cosmetic->tick - cosmetic->count + 1), (double)cosmetic->tick);
    const float *from = results_at(cosmetic, (int64_t)tick);
    float amount = (float)(tick - floor(tick));
    if (amount == 0)
        return from;
    const Physics *physics = physics_of(cosmetic);
    const Quat *a = (const Quat *)from, *b = (const Quat *)results_at(cosmetic, (int64_t)tick + 1);
    Quat *between = ARENA_TAKE(scratch, Quat, physics->result_count);
    for (int i = 0; i < physics->result_count; i++) {
        if (physics->results[i].is_rotation)
            between[i] = quat_nlerp(a[i], b[i], amount);
        else
            between[i].all = a[i].all + (b[i].all - a[i].all) * amount;
    }
    return (const float *)between;
}

/* One actor in one tick. */
typedef struct {
    Cosmetic *cosmetic;
    RecipeSample last, now;
    bool has_last;
    bool has_jumped; /* somewhere between its two records */
    Substeps substeps;
} Lane;

static void obey(const Cosmetic *cosmetic, const PartCommand *command)
{
    const Physics *physics = physics_of(cosmetic);
    float seconds = (float)(1 / cosmetic->character->compiled->physics_rate);
    int bodies = physics->body_names.count;
    for (int part = 0; part < bodies + physics->hair_names.count; part++) {
        if (command->part >= 0 && command->part != part)
            continue;
        if (part < bodies && command->is_reset)
            physics_reset(&physics->bodies[part], cosmetic->state);
        else if (part < bodies)
            physics_impulse(&physics->bodies[part], cosmetic->state, &command->impulse, seconds);
        else if (command->is_reset)
            hair_reset(&physics->hairs[part - bodies], cosmetic->state);
        else
            hair_impulse(&physics->hairs[part - bodies], cosmetic->state, &command->impulse,
                         seconds);
    }
}

/* A jump is spread over the ticks between two records, and is too small to find in any one. */
static bool jumps_between(const RecipeSample *from, const RecipeSample *to, Arena *scratch)
{
    Recipe now = to->inputs.recipe;
    double ticks = to->tick - from->tick;
    Op *earlier = arena_copy(scratch, now.ops, sizeof(Op) * (size_t)now.count);
    for (int i = 0; i < now.count; i++)
        earlier[i].time += (to->earlier.ops[i].time - now.ops[i].time) * (float)ticks;
    double scale = MAX(from->time_scale, to->time_scale);
    return pose_has_jumped(&from->inputs, now, to->inputs.latched, (Recipe){earlier, now.count},
                           ticks * scale / to->inputs.character->graph.tick_rate, scratch);
}

static void skip_jump(const Lane *lane, Arena *scratch)
{
    const Character *character = lane->cosmetic->character;
    const RecipeSample *now = &lane->now;
    PoseInputs before = now->inputs;
    before.recipe = recipe_look_back(&character->library, before.recipe, now->earlier, scratch);
    PoseJump jump = {.cells = now->cells,
                     .gravity = now->weather.gravity,
                     .position = before.placement.position,
                     .tick_rate = character->graph.tick_rate / now->time_scale,
                     .physics_rate = character->compiled->physics_rate};
    pose_skip_jump(physics_of(lane->cosmetic), lane->cosmetic->state, lane->last.inputs, before,
                   jump, scratch);
}

/* All that comes before the solvers. Returns whether they are to run. */
static bool begin_tick(Lane *lane, int64_t tick, Arena *scratch)
{
    Cosmetic *cosmetic = lane->cosmetic;
    const Physics *physics = physics_of(cosmetic);
    const RecipeSample *now = &lane->now;
    double scale = lane->has_last ? now->time_scale : 1;
    /* What is stopped keeps its shape, wherever its actor is taken. */
    if (lane->has_last && (now->teleports != lane->last.teleports || scale == 0))
        physics_set_teleport(physics, cosmetic->state, physics_placement(cosmetic->state),
                             now->inputs.placement);
    physics_set_detect_teleport(physics, cosmetic->state, now->inputs.placement);
    for (int i = 0; i < now->command_count; i++)
        obey(cosmetic, &now->commands[i]);
    cosmetic->lag = scale == 1 ? 0 : cosmetic->lag + (1 - scale);
    for (int i = 0; scale == 0 && i < physics->hair_names.count; i++)
        hair_state(&physics->hairs[i], cosmetic->state)->tick++;
    if (scale == 0)
        return false;
    const Character *character = cosmetic->character;
    lane->substeps =
        physics_substeps(scratch, (double)tick - cosmetic->lag, scale, character->graph.tick_rate,
                         character->compiled->physics_rate, &now->weather, GUST_SEED);
    if (lane->has_jumped)
        skip_jump(lane, scratch);
    if (!lane->has_last)
        lane->substeps.count = 0;
    return true;
}

static void step_hair(const Lane *lane, int64_t tick, Simd simd, Arena *scratch)
{
    const Physics *physics = physics_of(lane->cosmetic);
    Row *state = lane->cosmetic->state;
    PoseInputs pose = lane->now.inputs;
    pose.results[PHYSICS_COSMETIC] = physics_results(physics, state);
    HairInputs inputs = {physics,
                         {state, lane->now.cells, pose.placement, NULL},
                         pose_model_joints(&pose, physics->groups, scratch),
                         &lane->substeps,
                         tick,
                         simd};
    for (int i = 0; i < physics->hair_names.count; i++) {
        HairStep step = hair_begin_step(&physics->hairs[i], &inputs, scratch);
        hair_end_step(&step, hair_run_blocks(&step, simd, 0, step.blocks));
    }
}

/* They have the same substeps. */
static void step_together(Lane *const *lanes, int count, int64_t tick, Simd simd, Arena *scratch)
{
    /* After a reload the pose eases from the old version's, which may have moved any joint. */
    Physics physics = *physics_of(lanes[0]->cosmetic);
    physics.moving = physics.groups;
    PhysicsActor actors[LANES] = {0};
    for (int i = 0; i < count; i++) {
        PoseInputs inputs = lanes[i]->now.inputs;
        inputs.joints = physics.joints;
        actors[i] = (PhysicsActor){lanes[i]->cosmetic->state, lanes[i]->now.cells, inputs.placement,
                                   pose_evaluate(&inputs, physics.moving, scratch)};
    }
    physics_kernels_for(simd, count)->step(&physics, actors, count, &lanes[0]->substeps, scratch);
    for (int i = 0; physics.hair_names.count && i < count; i++)
        step_hair(lanes[i], tick, simd, scratch);
}

/* One that rides on an actor which is not in the stream is left out. */
static LevelSet place_levels(const Levels *levels, int64_t tick, const CosmeticContext *context)
{
    PlacedLevel *placed = ARENA_TAKE(context->scratch, PlacedLevel, levels->names.count);
    int count = 0;
    for (int i = 0; i < levels->names.count; i++) {
        const Level *level = &levels->items[i];
        uint32_t id = context->carriers[i];
        RecipeSample carrier;
        if (level->tree && !level->actor)
            placed[count++] = level_place(level->tree, level->placement, i, 0);
        else if (id && recipe_timeline_sample(context->timeline, id, (double)tick, (double)tick,
                                              &carrier, context->scratch) == SAMPLE_FOUND)
            placed[count++] = level_place_on(levels, i, carrier.inputs.placement, id);
    }
    return (LevelSet){placed, count};
}

static void step_tick(Lane *lanes, int count, int64_t tick, const CosmeticContext *context)
{
    Arena *scratch = context->scratch;
    ArenaMark mark = arena_mark(scratch);
    LevelSet levels = place_levels(lanes->cosmetic->character->compiled->levels, tick, context);
    Lane *usual[LANES];
    int usual_count = 0;
    for (Lane *lane = lanes; lane < lanes + count; lane++) {
        if (!begin_tick(lane, tick, scratch))
            continue;
        lane->substeps.levels = levels;
        if (lane->has_last && lane->now.time_scale == 1)
            usual[usual_count++] = lane;
        else
            step_together(&lane, 1, tick, context->simd, scratch);
    }
    if (usual_count)
        step_together(usual, usual_count, tick, context->simd, scratch);
    arena_rewind(scratch, mark);
    for (Lane *lane = lanes; lane < lanes + count; lane++) {
        Cosmetic *cosmetic = lane->cosmetic;
        memcpy(results_at(cosmetic, tick), physics_results(physics_of(cosmetic), cosmetic->state),
               sizeof(float) * result_floats(cosmetic));
        cosmetic->count = lane->has_last ? MIN(cosmetic->count + 1, cosmetic->capacity) : 1;
        cosmetic->tick = tick;
        lane->last = lane->now;
        lane->has_last = true;
    }
}

static bool sample(RecipeTimeline *timeline, const Cosmetic *cosmetic, int64_t tick,
                   RecipeSample *found, Arena *scratch)
{
    return recipe_timeline_sample(timeline, cosmetic->id, (double)(tick - 1), (double)tick, found,
                                  scratch) == SAMPLE_FOUND &&
           found->inputs.character == cosmetic->character;
}

void cosmetics_advance(Cosmetic *const *batch, int count, int64_t tick,
                       const CosmeticContext *context)
{
    RecipeTimeline *timeline = context->timeline;
    Arena *scratch = context->scratch;
    assert(count >= 1 && count <= LANES && tick >= 0);
    int64_t last = batch[0]->tick;
    int64_t most = 1 + (int64_t)(MAX_CATCH_UP_SECONDS * batch[0]->character->graph.tick_rate);
    bool follows = last >= 0 && last < tick && tick - last <= most;
    ArenaMark mark = arena_mark(scratch);
    Lane lanes[LANES];
    for (int i = 0; i < count; i++) {
        Lane *lane = &lanes[i];
        *lane = (Lane){.cosmetic = batch[i]};
        lane->has_last = follows && sample(timeline, batch[i], last, &lane->last, scratch) &&
                         sample(timeline, batch[i], tick, &lane->now, scratch);
        lane->has_jumped = lane->has_last && jumps_between(&lane->last, &lane->now, scratch);
        if (!follows && last >= 0)
            memset(batch[i]->state, 0, physics_state_size(physics_of(batch[i])));
    }
    for (int64_t before = follows ? last : tick - 1; before < tick && count; before++) {
        for (int i = count - 1; i >= 0; i--) {
            if (!sample(timeline, lanes[i].cosmetic, before + 1, &lanes[i].now, scratch))
                lanes[i] = lanes[--count];
        }
        step_tick(lanes, count, before + 1, context);
    }
    arena_rewind(scratch, mark);
}
