/* Compiled characters. Whatever is accepted must be safe to evaluate and to step. */
#include "character/pose_jumps.h"
#include "compiled/character_bytes.h"
#include "fuzz.h"
#include "hair/hair.h"

static void step(const PoseInputs *inputs, Simd simd, Arena *arena)
{
    const Character *character = inputs->character;
    const Physics *physics = &character->physics[PHYSICS_COSMETIC];
    Weather weather = {VEC3(0, -10, 0), VEC3(3, 0, 0), 0.5f, 2};
    PhysicsActor actor = {arena_zeroed(arena, physics_state_size(physics)),
                          character->compiled->cells, inputs->placement,
                          pose_evaluate(inputs, physics->moving, arena)};
    /* At a low rate, since settling may take a minute of it. */
    Substeps substeps = physics_substeps(arena, 1, 1, 1, 2, &weather, 0);
    const Levels *levels = character->compiled->levels;
    PlacedLevel first;
    if (levels->names.count && levels->items->tree) {
        first = level_place_on(levels, 0, inputs->placement, 0);
        substeps.levels = (LevelSet){&first, 1};
    }
    PoseInputs moved = *inputs;
    moved.results[PHYSICS_COSMETIC] = physics_results(physics, actor.state);
    for (int tick = 0; tick < 2; tick++) {
        physics_kernels_for(simd, 1)->step(physics, &actor, 1, &substeps, arena);
        HairInputs hair = {physics,   actor, pose_model_joints(&moved, physics->groups, arena),
                           &substeps, tick,  simd};
        for (int i = 0; i < physics->hair_names.count; i++) {
            HairStep head = hair_begin_step(&physics->hairs[i], &hair, arena);
            hair_end_step(&head, hair_run_blocks(&head, simd, 0, head.blocks));
            hair_trace(head.hair, actor.state, head.hair->strand_count, simd, arena);
        }
        PoseJump jump = {.cells = actor.cells, .tick_rate = 1, .physics_rate = 2};
        pose_skip_jump(physics, actor.state, *inputs, moved, jump, arena);
    }
}

static void evaluate(const Character *character, Arena *arena)
{
    Simd simd;
    simd_choose(NULL, &simd, &(Error){0});
    Evaluator evaluator = {SIMD_PICK(simd, pose_kernels), &character->library, NULL};
    size_t count = character->rigging.latched_size / sizeof(float);
    count += RESULT_FLOATS * (size_t)character->physics[PHYSICS_AUTHORITATIVE].result_count;
    float *floats = ARENA_TAKE(arena, float, count);
    PoseInputs inputs = {character, &evaluator, .latched = floats, .results = {floats},
                         .placement.rotation = QUAT_IDENTITY};
    int layers = character->graph.layer_names.count;
    for (int i = 0; layers && i < 3 * character->clip_count; i++) {
        /* IK is solved only while the zeroes say that the daemon has not done that. */
        for (size_t at = 0; at < count; at++)
            floats[at] = i % 3 == 1 && at % 64 > 7 ? 0 : 0.5f;
        int16_t layer = (int16_t)(i % layers);
        float time = character->library.clips[i / 3]->duration * (float)(i % 3) / 2;
        const Op ops[] = {{OP_SAMPLE, layer, i / 3, time, 1},
                          {OP_BLEND, layer, 1, 0, 1},
                          {OP_LAYER, layer, 0, 0, 0.5f}};
        inputs.recipe = (Recipe){ops, COUNT_OF(ops)};
        ArenaMark mark = arena_mark(arena);
        pose_model_joints(&inputs, NULL, arena);
        if (i == 1 && character->physics[PHYSICS_COSMETIC].state_rows)
            step(&inputs, simd, arena);
        arena_rewind(arena, mark);
    }
}

static void fuzz(Bytes input)
{
    Arena arena = {0};
    const Character *character = compiled_character_read(&arena, input, &(Error){0});
    if (character)
        evaluate(character, &arena);
    arena_free(&arena);
}
