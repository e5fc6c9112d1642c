#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/json_write.h"
#include "cli/commands.h"
#include "cli/script_options.h"
#include "graph/tree.h"
#include "server/threads.h"
#include "world/actor.h"
#include "world/bodies.h"
#include "world/poses.h"

enum { STAGE_GRAPH, STAGE_PHYSICS, STAGE_HISTORY, STAGE_POSE, STAGE_COUNT };
static const char *const STAGE_NAMES[] = {"graph", "physics", "history", "pose"};

typedef struct {
    const char *path, *character;
    long actors, ticks, threads;
    bool json;
    Simd simd;
    HairDevice *hair_device;
    World *world;
    uint64_t nanoseconds[STAGE_COUNT];
    double actor_ticks;
} Bench;

/* Actors in step would all read the same keys, and flatter the cache. */
static void scatter(Actor *actor, uint64_t *random)
{
    const Graph *graph = actor->run.graph;
    for (const Layer *layer = graph->layers; layer < graph->layers + graph->layer_names.count;
         layer++) {
        Source *source = layer_current(layer, layer_state(actor->run.state, layer));
        const Clock *clock = tree_beat(layer, source).clock;
        if (clock)
            tree_seek(layer, source, random_next(random) * clock->length, graph->tick_rate);
    }
}

static bool spawn_crowd(Bench *bench, Error *err)
{
    const Character *character = world_find_character(bench->world, bench->character, err);
    uint64_t random = 0;
    for (long i = 0; character && i < bench->actors; i++) {
        const long column = i % 100, row = i / 100;
        const double position[] = {2.0 * (double)column, 0, 2.0 * (double)row};
        scatter(world_spawn(bench->world, character, NULL, &(ActorChange){.position = position},
                            false, err),
                &random);
    }
    return character != NULL;
}

static void pose_batch(void *hashes, const ActorBatch *batch, Arena *scratch)
{
    PoseBatch poses = batch_model_poses(batch, PHYSICS_SETS, NULL, scratch);
    if (hashes)
        ((uint64_t *)hashes)[batch->first] =
            hash_bytes(0, poses.model,
                       sizeof(Row) * MATRIX_ROWS * (size_t)batch->character->skeleton->joint_count);
}

static void run_ticks(Bench *bench)
{
    World *world = bench->world;
    for (int i = 0; i < world->actors.count; i++) {
        if (world->actors.items[i]->started)
            actor_watch(world->actors.items[i], bench->ticks);
    }
    for (long tick = 0; tick < bench->ticks; tick++) {
        uint64_t marks[STAGE_COUNT + 1] = {clock_now()};
        world_tick_graphs(world);
        marks[STAGE_GRAPH + 1] = clock_now();
        world_tick_physics(world);
        marks[STAGE_PHYSICS + 1] = clock_now();
        world_tick_history(world);
        marks[STAGE_HISTORY + 1] = clock_now();
        world_for_batches(world, NULL, pose_batch, NULL);
        marks[STAGE_POSE + 1] = clock_now();
        for (int stage = 0; stage < STAGE_COUNT; stage++)
            bench->nanoseconds[stage] += marks[stage + 1] - marks[stage];
        bench->actor_ticks += MAX(world->actors.count, 1);
    }
}

/* Of every matrix and strand of the last tick, to show that two runs did the same work. */
static uint64_t hash_poses(World *world)
{
    size_t size = sizeof(uint64_t) * (size_t)world->actors.count;
    uint64_t *hashes = memory_new(size);
    world_for_batches(world, NULL, pose_batch, hashes);
    uint64_t hash = hash_bytes(0, hashes, size);
    free(hashes);
    for (int i = 0; i < world->actors.count; i++)
        hash = actor_hash_hair(world->actors.items[i], hash);
    return hash;
}

static double stage_cost(const Bench *bench, int stage)
{
    return (double)bench->nanoseconds[stage] / bench->actor_ticks;
}

static void write_json(Buffer *out, const Bench *bench, double total)
{
    char hash[17];
    snprintf(hash, sizeof hash, "%016" PRIx64, hash_poses(bench->world));
    json_open_object(out, NULL);
    json_text(out, "character", bench->character);
    json_integer(out, "actors", bench->world->actors.count);
    json_integer(out, "ticks", bench->ticks);
    json_integer(out, "threads", bench->threads);
    json_text(out, "simd", simd_name(bench->simd));
    json_float(out, "ns_per_actor_tick", (float)total);
    json_open_object(out, "stages");
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        json_float(out, STAGE_NAMES[stage], (float)stage_cost(bench, stage));
    json_close_object(out);
    json_text(out, "pose_hash", hash);
    json_close_object(out);
}

static int report(const Bench *bench)
{
    double total = 0;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        total += stage_cost(bench, stage);
    Buffer out = {0};
    if (bench->json) {
        write_json(&out, bench, total);
        return command_print(&out);
    }
    buffer_add_format(&out, "%d actors, %ld ticks, %ld thread%s, %s\nns_per_actor_tick %9.1f",
                      bench->world->actors.count, bench->ticks, bench->threads,
                      bench->threads == 1 ? "" : "s", simd_name(bench->simd), total);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        buffer_add_format(&out, "\n  %-15s %9.1f", STAGE_NAMES[stage], stage_cost(bench, stage));
    return command_print(&out);
}

static int measure(Bench *bench, ScriptOptions options)
{
    Error err;
    Script *script = command_choose_simd(&bench->simd, &err)
                         ? script_load(bench->path, &options, NULL, &err)
                         : NULL;
    /* This thread is one of them. */
    Threads *threads = script ? threads_new((int)bench->threads - 1, &err) : NULL;
    if (!threads) {
        script_free(script);
        return command_failed(&err);
    }
    Workers workers = threads_workers(threads);
    workers.hair_device = bench->hair_device;
    bench->world = world_new(script_definition(script), script_hooks(script), workers, bench->simd);
    bool spawned = spawn_crowd(bench, &err);
    if (spawned)
        run_ticks(bench);
    int status = spawned ? report(bench) : command_failed(&err);
    world_free(bench->world);
    threads_free(threads);
    script_free(script);
    return status;
}

static int run(const Command *command, int argc, char **argv)
{
    Bench bench = {.threads = 1};
    TextList assets = {0};
    const char *hair_device = NULL;
    Limits limits = limits_default();
    const Option options[] = {
        {"SCRIPT", .help = "A Lua script", .required = true, .text = &bench.path},
        {"--character", "NAME", "What to spawn", true, .text = &bench.character},
        {"--actors", "N", "How many, at scattered phases", true, .integer = &bench.actors,
         .least = 1, .most = 10000000},
        {"--ticks", "N", "How many ticks to run", true, .integer = &bench.ticks, .least = 1,
         .most = 1000000000},
        {"--threads", "N", "Threads to use (default: 1)", .integer = &bench.threads, .least = 1,
         .most = MOST_THREADS},
        {"--json", .help = "Print the result as JSON", .flag = &bench.json},
        hair_device_option(&hair_device),
        assets_option(&assets),
        limit_option(&limits),
        {0},
    };
    int status;
    if (options_parse(command, options, argc, argv, &status) &&
        !(status = command_open_hair_device(command, hair_device, &bench.hair_device)))
        status = measure(&bench, limited_script_options(&assets, &limits));
    hair_device_close(bench.hair_device);
    free(assets.items);
    return status;
}

const Command bench_command = {"bench", "Time whole ticks, with every pose taken to model space",
                               run};
