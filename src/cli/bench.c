/* `animd bench`: times a script's ticks, with every pose evaluated in model space. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/json_write.h"
#include "cli/commands.h"
#include "cli/script_options.h"
#include "graph/tree.h"
#include "load/script_load.h"
#include "os/resources.h"
#include "os/threads.h"
#include "step/lifecycle.h"
#include "step/spawn.h"
#include "step/tick.h"
#include "step/watch.h"
#include "world/actor.h"
#include "world/bodies.h"
#include "world/poses.h"

enum { PHASE_GRAPH, PHASE_PHYSICS, PHASE_HISTORY, PHASE_POSE, PHASE_COUNT };
static const char *const PHASE_NAMES[] = {"graph", "physics", "history", "pose"};

typedef struct {
    uint64_t nanoseconds[PHASE_COUNT];
    double actor_ticks;
} Tally;

/* One world, with a script of its own as in the daemon. */
typedef struct {
    Script *script;
    World *world;
    Tally tally;
} Crowd;

typedef struct {
    const char *path, *character;
    long actors, ticks, warm_up, threads, worlds;
    bool unwatched, json;
    Simd simd;
    HairDevice *hair_device;
    Workers workers;
    Crowd *crowds;
} Bench;

/* Nanoseconds per actor-tick. The phases are shares of `wall`, since worlds run side by side. */
typedef struct {
    double wall, processor, phases[PHASE_COUNT];
    int actors;
} Costs;

/* Actors in phase would all read the same keys, and get unrealistic cache hits. */
static void scatter(Actor *actor, uint64_t *random)
{
    const Graph *graph = actor->run.graph;
    for (const Layer *layer = graph->layers; layer < graph->layers + graph->layer_names.count;
         layer++) {
        StateInstance *source = layer_current(layer, layer_state(actor->run.state, layer));
        const Clock *clock = tree_sync_source(layer, source).clock;
        if (clock)
            tree_seek(layer, source, random_next(random) * clock->length, graph->tick_rate);
    }
}

static bool spawn_crowd(const Bench *bench, World *world, long count, uint64_t *random, Error *err)
{
    const Character *character = world_find_character(world, bench->character, err);
    for (long i = 0; character && i < count; i++) {
        const long column = i % 100, row = i / 100;
        const double position[] = {2.0 * (double)column, 0, 2.0 * (double)row};
        Actor *actor =
            world_spawn(world, character, NULL, &(ActorChange){.position = position}, false, err);
        if (!actor)
            return false;
        scatter(actor, random);
    }
    for (int i = 0; i < world->actors.count && !bench->unwatched; i++) {
        if (world->actors.items[i]->started)
            actor_watch(world->actors.items[i], bench->warm_up + bench->ticks);
    }
    return character != NULL;
}

static bool open_crowds(Bench *bench, const ScriptOptions *options, Error *err)
{
    uint64_t random = 0;
    for (long i = 0; i < bench->worlds; i++) {
        Crowd *crowd = &bench->crowds[i];
        crowd->script = script_load(bench->path, options, NULL, NULL, err);
        if (!crowd->script)
            return false;
        crowd->world = world_new(script_definition(crowd->script), script_hooks(crowd->script),
                                 bench->workers, bench->simd);
        long count = bench->actors / bench->worlds + (i < bench->actors % bench->worlds);
        if (!spawn_crowd(bench, crowd->world, count, &random, err))
            return false;
    }
    return true;
}

static void close_crowds(Bench *bench)
{
    for (long i = 0; i < bench->worlds && bench->crowds[i].world; i++) {
        world_free(bench->crowds[i].world);
        script_free(bench->crowds[i].script);
    }
    free(bench->crowds);
}

static void pose_batch(void *hashes, const ActorBatch *batch, Arena *scratch)
{
    PoseBatch poses = batch_model_poses(batch, PHYSICS_SETS, NULL, scratch);
    if (hashes)
        ((uint64_t *)hashes)[batch->first] =
            hash_bytes(0, poses.model,
                       sizeof(Row) * MATRIX_ROWS * (size_t)batch->character->skeleton->joint_count);
}

static void tick_crowd(void *argument, int index, Arena *scratch)
{
    (void)scratch;
    const Bench *bench = argument;
    World *world = bench->crowds[index].world;
    uint64_t marks[PHASE_COUNT + 1] = {clock_now()};
    world_tick_graphs(world);
    marks[PHASE_GRAPH + 1] = clock_now();
    world_tick_physics(world);
    marks[PHASE_PHYSICS + 1] = clock_now();
    world_tick_history(world);
    marks[PHASE_HISTORY + 1] = clock_now();
    if (!bench->unwatched)
        world_for_batches(world, LANES, NULL, pose_batch, NULL);
    marks[PHASE_POSE + 1] = clock_now();
    Tally *tally = &bench->crowds[index].tally;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        tally->nanoseconds[phase] += marks[phase + 1] - marks[phase];
    tally->actor_ticks += world->actors.count;
}

static void run_ticks(Bench *bench, long ticks)
{
    for (long i = 0; i < bench->worlds; i++)
        bench->crowds[i].tally = (Tally){0};
    for (long tick = 0; tick < ticks; tick++)
        bench->workers.parallel_for(bench->workers.context, (int)bench->worlds, tick_crowd, bench);
}

static Costs time_ticks(Bench *bench)
{
    run_ticks(bench, bench->warm_up);
    double processor = (double)process_cpu_nanoseconds(), actor_ticks = 0;
    uint64_t start = clock_now();
    run_ticks(bench, bench->ticks);
    Costs costs = {.wall = (double)(clock_now() - start),
                   .processor = (double)process_cpu_nanoseconds() - processor};
    for (const Crowd *crowd = bench->crowds; crowd < bench->crowds + bench->worlds; crowd++) {
        costs.actors += crowd->world->actors.count;
        actor_ticks += crowd->tally.actor_ticks;
        for (int phase = 0; phase < PHASE_COUNT; phase++)
            costs.phases[phase] += (double)crowd->tally.nanoseconds[phase];
    }
    actor_ticks = MAX(actor_ticks, 1);
    costs.wall /= actor_ticks;
    costs.processor /= actor_ticks;
    double busy = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        busy += costs.phases[phase];
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        costs.phases[phase] *= costs.wall / MAX(busy, 1);
    return costs;
}

/* Of every matrix and strand of the last tick, to show that two runs did the same work. */
static uint64_t hash_poses(World *world, uint64_t hash)
{
    size_t size = sizeof(uint64_t) * (size_t)world->actors.count;
    uint64_t *hashes = memory_new(size);
    world_for_batches(world, LANES, NULL, pose_batch, hashes);
    hash = hash_bytes(hash, hashes, size);
    free(hashes);
    for (int i = 0; i < world->actors.count; i++)
        hash = actor_hash_hair(world->actors.items[i], hash);
    return hash;
}

/* Its record, name and block, which ends with its recipe. History and pooled poses are left out. */
static size_t size_of(const Actor *actor)
{
    const Op *end = actor->ops + actor->run.graph->max_ops;
    return sizeof *actor + strlen(actor->name) + 1 +
           (size_t)((const char *)end - (const char *)actor->run.state);
}

static void write_json(Buffer *out, const Bench *bench, const Costs *costs)
{
    uint64_t hash = 0;
    size_t bytes = 0;
    for (long i = 0; i < bench->worlds; i++) {
        World *world = bench->crowds[i].world;
        hash = hash_poses(world, hash);
        for (int j = 0; j < world->actors.count; j++)
            bytes += size_of(world->actors.items[j]);
    }
    char text[17];
    snprintf(text, sizeof text, "%016" PRIx64, hash);
    json_open_object(out, NULL);
    json_text(out, "character", bench->character);
    json_integer(out, "actors", costs->actors);
    json_integer(out, "worlds", bench->worlds);
    json_integer(out, "ticks", bench->ticks);
    json_integer(out, "threads", bench->threads);
    json_text(out, "simd", simd_name(bench->simd));
    json_float(out, "ns_per_actor_tick", (float)costs->wall);
    json_float(out, "cpu_ns_per_actor_tick", (float)costs->processor);
    json_open_object(out, "stages");
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        json_float(out, PHASE_NAMES[phase], (float)costs->phases[phase]);
    json_close_object(out);
    json_integer(out, "bytes_per_actor", (int64_t)bytes / MAX(costs->actors, 1));
    json_text(out, "pose_hash", text);
    json_close_object(out);
}

static int report(const Bench *bench, Costs costs)
{
    Buffer out = {0};
    if (bench->json) {
        write_json(&out, bench, &costs);
        return command_print(&out);
    }
    buffer_add_format(&out, "%d actors, %ld ticks, %ld thread%s, %s\nns_per_actor_tick %9.1f",
                      costs.actors, bench->ticks, bench->threads, bench->threads == 1 ? "" : "s",
                      simd_name(bench->simd), costs.wall);
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        buffer_add_format(&out, "\n  %-15s %9.1f", PHASE_NAMES[phase], costs.phases[phase]);
    return command_print(&out);
}

static int measure(Bench *bench, ScriptOptions options)
{
    Error err;
    /* This thread is one of them. */
    Threads *threads =
        command_choose_simd(&bench->simd, &err) ? threads_new((int)bench->threads - 1, &err) : NULL;
    if (!threads)
        return command_failed(&err);
    bench->workers = threads_workers(threads);
    bench->workers.hair_device = bench->hair_device;
    bench->crowds = memory_new(sizeof(Crowd) * (size_t)bench->worlds);
    int status = open_crowds(bench, &options, &err) ? report(bench, time_ticks(bench))
                                                    : command_failed(&err);
    close_crowds(bench);
    threads_free(threads);
    return status;
}

static int run(const Command *command, int argc, char **argv)
{
    Bench bench = {.threads = 1, .worlds = 1};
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
         .most = MAX_THREADS},
        {"--worlds", "N", "Worlds to share the actors among (default: 1)", .integer = &bench.worlds,
         .least = 1, .most = 4096},
        {"--warm-up", "N", "Ticks to run first, untimed (default: 0)", .integer = &bench.warm_up,
         .least = 0, .most = 1000000000},
        {"--unwatched", .help = "Ask for no poses, as with no subscriber",
         .flag = &bench.unwatched},
        {"--json", .help = "Print the result as JSON", .flag = &bench.json},
        hair_device_option(&hair_device),
        assets_option(&assets),
        limit_option(&limits),
        {0},
    };
    int status;
    if (options_parse(command, options, argc, argv, &status) &&
        !(status = command_open_hair_device(command, hair_device, &bench.hair_device)))
        status = measure(&bench, script_options(&assets, limits));
    hair_device_close(bench.hair_device);
    free(assets.items);
    return status;
}

const Command bench_command = {"bench", "Time whole ticks, with every pose taken to model space",
                               run};
