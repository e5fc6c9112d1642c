#include "stream/encoder_pool.h"

#include <assert.h>

#include "compiled/character_bytes.h"
#include "math/exact.h"
#include "step/watch.h"
#include "stream/clip_curves.h"
#include "stream/played_recipe.h"
#include "stream/selection.h"
#include "world/prefetch.h"

void encoder_pool_free(EncoderPool *pool)
{
    assert(!pool->encoders.count);
    free(pool->encoders.items);
    buffer_free(&pool->delta);
    buffer_free(&pool->key);
}

bool same_record_settings(const RecordSettings *a, const RecordSettings *b)
{
    return a->encoding == b->encoding && a->interval == b->interval && a->morphs == b->morphs &&
           a->clips == b->clips && (a->encoding == ENCODING_RAW || a->precision == b->precision) &&
           same_names(a->joints, b->joints);
}

const JointSubset *record_subsets(const RecordSettings *settings, const World *world, Arena *arena)
{
    const WorldDefinition *definition = world->definition;
    JointSubset *subsets = ARENA_NEW(arena, JointSubset, definition->character_names.count);
    for (int i = 0; i < definition->character_names.count; i++)
        subsets[i] = settings->clips ? (JointSubset){clip_curves_skeleton(arena), .clips = true}
                                     : joint_subset_build(arena, &definition->characters[i],
                                                          settings->joints, settings->morphs);
    return subsets;
}

static EncodedActor read_actor(const void *context, void *source)
{
    const PooledEncoder *pooled = context;
    Actor *actor = source;
    if (pooled->settings.encoding == ENCODING_RECIPE)
        actor_prepare_recipe(actor);
    else if (!pooled->settings.clips)
        actor_watch(actor, pooled->settings.interval);
    bool travels = actor->character->root_motion != ROOT_MOTION_OFF;
    RootDelta total = travels ? actor->run.state->travelled : (RootDelta){0};
    return (EncodedActor){.id = actor->public_id,
                          .teleports = actor->teleports,
                          .rig = (int)(actor->character - actor->world->definition->characters),
                          .name = actor->name,
                          .placement = actor->placement,
                          .root_motion = {total.x, total.z, total.yaw * (180 / PI)},
                          .source = actor};
}

static const Row *read_pose(const void *context, const EncodedActor *actor, Arena *scratch)
{
    const PooledEncoder *pooled = context;
    return joint_subset_pose(&pooled->subsets[actor->rig], actor->source, scratch);
}

/* The encoder's own state drives the actors out of the caches, even in a small crowd. */
static void prefetch_actors(const EncodedActor *next, const EncodedActor *after)
{
    prefetch_record(after->source);
    prefetch_state(next->source, NEED_RECIPE | NEED_RIG);
}

static Encoder *make_encoder(const EncoderPool *pool, PooledEncoder *pooled)
{
    const WorldDefinition *definition = pool->world->definition;
    const RecordSettings *settings = &pooled->settings;
    EncoderRig *rigs = ARENA_NEW(&pooled->arena, EncoderRig, definition->character_names.count);
    for (int i = 0; i < definition->character_names.count; i++) {
        const Character *character = &definition->characters[i];
        const char *hash =
            settings->encoding == ENCODING_RECIPE ? compiled_character_hash(character) : NULL;
        rigs[i] = (EncoderRig){character->name,  pooled->subsets[i].skeleton,
                               character->scale, character->root_motion != ROOT_MOTION_OFF,
                               character,        hash};
    }
    return encoder_new(&(EncoderSettings){
        .encoding = settings->encoding,
        .precision = settings->precision,
        .world = pool->world_name,
        .tick_rate = definition->tick_rate,
        .interval = settings->interval,
        .rigs = rigs,
        .rig_count = definition->character_names.count,
        .read_actor = read_actor,
        .read_pose = read_pose,
        .context = pooled,
        .workers = pool->world->workers,
        .simd = pool->world->simd,
        .prefetch = prefetch_actors,
        .read_recipe = actor_played_recipe,
        .weather = &pool->world->weather,
    });
}

PooledEncoder *encoder_pool_acquire(EncoderPool *pool, const RecordSettings *settings,
                                    bool is_private)
{
    for (int i = 0; !is_private && i < pool->encoders.count; i++) {
        PooledEncoder *pooled = pool->encoders.items[i];
        if (!pooled->is_private && same_record_settings(&pooled->settings, settings)) {
            pooled->users++;
            return pooled;
        }
    }
    PooledEncoder *pooled = memory_new(sizeof *pooled);
    *pooled = (PooledEncoder){*settings, .users = 1, .is_private = is_private};
    pooled->settings.joints = copy_names(&pooled->arena, settings->joints);
    pooled->subsets = record_subsets(settings, pool->world, &pooled->arena);
    pooled->encoder = make_encoder(pool, pooled);
    LIST_PUSH(pool->encoders, pooled);
    return pooled;
}

void encoder_pool_release(EncoderPool *pool, PooledEncoder *pooled)
{
    if (--pooled->users)
        return;
    int at = 0;
    while (pool->encoders.items[at] != pooled)
        at++;
    pool->encoders.items[at] = pool->encoders.items[--pool->encoders.count];
    encoder_free(pooled->encoder);
    arena_free(&pooled->arena);
    free(pooled);
}

bool encoder_pool_sends_recipes(const EncoderPool *pool, double interval)
{
    bool any = false;
    for (int i = 0; i < pool->encoders.count; i++) {
        const RecordSettings *settings = &pool->encoders.items[i]->settings;
        if (settings->interval != interval || settings->clips)
            continue;
        if (settings->encoding != ENCODING_RECIPE)
            return false;
        any = true;
    }
    return any;
}

void encoder_pool_begin_tick(EncoderPool *pool)
{
    for (int i = 0; i < pool->encoders.count; i++) {
        const PooledEncoder *pooled = pool->encoders.items[i];
        if (!pooled->is_private)
            encoder_begin(pooled->encoder, pool->world->tick % pooled->settings.interval == 0);
    }
}

void encoder_pool_run(EncoderPool *pool)
{
    for (int i = 0; i < pool->encoders.count; i++)
        encoder_run(pool->encoders.items[i]->encoder);
}
