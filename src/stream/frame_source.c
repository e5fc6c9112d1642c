#include "stream/frame_source.h"

#include <assert.h>

#include "step/watch.h"
#include "wire/frame_writer.h"
#include "wire/hair_encoder.h"

struct FrameSource {
    EncoderPool *pool;
    ActorIndex *index;
    FrameSettings settings; /* its selection's names are the selector's */
    Arena names;
    Selector *selector;
    bool is_exclusive; /* it serves nobody else */
    bool is_private;   /* its encoders are */
    FrameRequest request;
    /* The last frame. */
    int64_t tick;
    LIST(uint32_t) shown;  /* its actors' ids */
    uint64_t shown_roster; /* the index's, or 0 before the first frame */
    ActorNames entered, left;
    /* The rest is made on demand, and goes with a restart. For raw, packed and recipes: */
    int tier_count;
    PooledEncoder *encoders[1 + MAX_TIERS];
    FrameTier tiers[1 + MAX_TIERS];
    FrameWriter writer;
    /* For JSON, and for hair: */
    Arena arena;
    const JointSubset *subsets;
    HairEncoder *hair;
    JsonFrame *json;
};

static FrameSource *make_source(EncoderPool *pool, ActorIndex *index, const FrameSettings *settings,
                                Selector *selector)
{
    FrameSource *source = memory_new(sizeof *source);
    *source = (FrameSource){pool, index, *settings, .selector = selector};
    source->settings.joints = copy_names(&source->names, settings->joints);
    source->settings.selection = *selector_selection(selector);
    source->is_exclusive = settings->selection.has_near || settings->view;
    return source;
}

FrameSource *frame_source_new(EncoderPool *encoders, ActorIndex *index,
                              const FrameSettings *settings)
{
    return make_source(encoders, index, settings,
                       selector_new(index, &settings->selection, settings->view));
}

FrameSource *frame_source_split(const FrameSource *source)
{
    assert(!source->is_private);
    FrameSource *copy = make_source(source->pool, source->index, &source->settings,
                                    selector_copy(source->selector));
    copy->is_exclusive = true;
    copy->tick = source->tick;
    LIST_COPY(copy->shown, source->shown);
    copy->shown_roster = source->shown_roster;
    copy->tier_count = source->tier_count;
    for (int i = 0; i < source->tier_count; i++)
        copy->encoders[i] =
            encoder_pool_acquire(source->pool, &source->encoders[i]->settings, false);
    copy->writer = frame_writer_copy(&source->writer);
    return copy;
}

/* The next frame is then a key frame. */
static void release_encoders(FrameSource *source)
{
    while (source->tier_count)
        encoder_pool_release(source->pool, source->encoders[--source->tier_count]);
    frame_writer_free(&source->writer);
}

void frame_source_restart(FrameSource *source)
{
    release_encoders(source);
    json_frame_release(source->json);
    source->json = NULL;
    hair_encoder_free(source->hair);
    source->hair = NULL;
    arena_free(&source->arena);
    source->subsets = NULL;
}

void frame_source_free(FrameSource *source)
{
    frame_source_restart(source);
    selector_free(source->selector);
    arena_free(&source->names);
    free(source->shown.items);
    free((void *)source->entered.items);
    free((void *)source->left.items);
    free(source);
}

const FrameSettings *frame_source_settings(const FrameSource *source)
{
    return &source->settings;
}

Selector *frame_source_selector(const FrameSource *source)
{
    return source->selector;
}

size_t frame_source_memory(const FrameSource *source)
{
    size_t each = sizeof(uint32_t) + sizeof(KnownActor) + sizeof(SelectedActor);
    size_t bytes = sizeof *source + each * (size_t)source->shown.capacity;
    bytes += source->json ? json_frame_size(source->json) : 0;
    for (int i = 0; i < source->tier_count; i++)
        bytes += encoder_memory(source->encoders[i]->encoder) / (size_t)source->encoders[i]->users;
    return bytes;
}

static RecordSettings record_settings(const FrameSettings *settings)
{
    return (RecordSettings){format_encoding(settings->format),
                            settings->interval,
                            settings->precision,
                            settings->joints,
                            settings->morphs,
                            settings->clips};
}

bool frame_source_serves(const FrameSource *source, const FrameSettings *settings)
{
    const FrameSettings *own = &source->settings;
    RecordSettings own_records = record_settings(own), records = record_settings(settings);
    assert(settings->view || (!settings->selection.always && !settings->selection.hidden));
    return !source->is_exclusive && !settings->selection.has_near && !settings->view &&
           own->format == settings->format && own->share == settings->share &&
           own->mixed_rates == settings->mixed_rates &&
           same_record_settings(&own_records, &records) &&
           same_names(own->selection.actors, settings->selection.actors);
}

void frame_source_select(FrameSource *source, const Selection *selection)
{
    selector_set(source->selector, selection);
    source->settings.selection = *selector_selection(source->selector);
    source->is_exclusive = true;
}

void frame_source_set_private(FrameSource *source, bool is_private)
{
    if (source->is_private == is_private)
        return;
    source->is_private = is_private;
    source->is_exclusive = true;
    if (!is_private)
        release_encoders(source);
    for (int tier = 0; tier < source->tier_count; tier++) {
        PooledEncoder *shared = source->encoders[tier];
        source->encoders[tier] = encoder_pool_acquire(source->pool, &shared->settings, true);
        for (int i = 0; i < source->writer.actors.count; i++) {
            const KnownActor *known = &source->writer.actors.items[i];
            if (known->tier == tier)
                encoder_copy_track(source->encoders[tier]->encoder, shared->encoder, known->id);
        }
        encoder_pool_release(source->pool, shared);
    }
}

/* Leaves it with an encoder for each tier. A view's tiers may have changed since the last frame. */
static void acquire_encoders(FrameSource *source)
{
    const Selection *selection = selector_tiers(source->selector);
    int count = 1 + (source->settings.mixed_rates ? selection->tier_count : 0);
    RecordSettings wanted[1 + MAX_TIERS] = {record_settings(&source->settings)};
    bool is_same = count == source->tier_count;
    for (int i = 1; i < count; i++) {
        const Tier *tier = &selection->tiers[i - 1];
        wanted[i] = wanted[0];
        wanted[i].precision = MAX(wanted[0].precision, tier->precision);
        wanted[i].interval =
            tier_interval(tier, wanted[0].interval, source->pool->world->definition->tick_rate);
        is_same = is_same && same_record_settings(&wanted[i], &source->encoders[i]->settings);
    }
    if (is_same)
        return;
    release_encoders(source);
    for (; source->tier_count < count; source->tier_count++)
        source->encoders[source->tier_count] =
            encoder_pool_acquire(source->pool, &wanted[source->tier_count], source->is_private);
}

static void plan_records(FrameSource *source, const SelectedActors *chosen)
{
    acquire_encoders(source);
    FrameRequest request = source->request;
    int64_t tick = source->pool->world->tick;
    for (int i = 0; i < source->tier_count; i++) {
        Encoder *encoder = source->encoders[i]->encoder;
        int64_t interval = source->encoders[i]->settings.interval;
        /* After skipped frames, a tier is due if any of them was its. */
        bool is_due = !i || request.is_alone ||
                      (source->is_private ? tick / interval != source->tick / interval
                                          : tick % interval == 0);
        if (source->is_private || request.is_alone)
            encoder_begin(encoder, source->is_private && is_due);
        source->tiers[i] = (FrameTier){encoder, is_due};
    }
    Arena *scratch = world_scratch(source->pool->world);
    ArenaMark mark = arena_mark(scratch);
    bool mixed = source->settings.mixed_rates;
    FrameActor *actors = ARENA_TAKE(scratch, FrameActor, chosen->count);
    for (int i = 0; i < chosen->count; i++) {
        const SelectedActor *each = &chosen->items[i];
        actors[i] = (FrameActor){each->id, mixed ? each->tier : 0, each->actor};
    }
    FramePlan plan = {source->tiers, actors, chosen->count, mixed, request.delta, request.key};
    frame_writer_plan(&source->writer, &plan, scratch);
    arena_rewind(scratch, mark);
}

/* One that has despawned is not told of, and its encoding is freed. */
static void note_leaving(FrameSource *source, uint32_t id)
{
    int place = actor_index_find(source->index, id);
    if (place >= 0)
        LIST_PUSH(source->left, source->index->actors.items[place].actor->name);
    for (int i = 0; place < 0 && i < source->tier_count; i++)
        encoder_forget(source->encoders[i]->encoder, id);
}

static void note_entering(FrameSource *source, const SelectedActor *chosen)
{
    int place = actor_index_find(source->index, chosen->id);
    if (source->index->actors.items[place].appeared <= source->shown_roster)
        LIST_PUSH(source->entered, chosen->actor->name);
}

static void compare_with_shown(FrameSource *source, const SelectedActors *chosen)
{
    source->entered.count = source->left.count = 0;
    if (!source->is_exclusive && source->shown_roster == source->index->roster)
        return;
    int old = 0;
    for (int i = 0; source->shown_roster && i < chosen->count; i++) {
        while (old < source->shown.count && source->shown.items[old] < chosen->items[i].id)
            note_leaving(source, source->shown.items[old++]);
        if (old < source->shown.count && source->shown.items[old] == chosen->items[i].id)
            old++;
        else
            note_entering(source, &chosen->items[i]);
    }
    while (old < source->shown.count)
        note_leaving(source, source->shown.items[old++]);
    source->shown.count = 0;
    for (int i = 0; i < chosen->count; i++)
        LIST_PUSH(source->shown, chosen->items[i].id);
    source->shown_roster = source->index->roster;
}

static bool has_records(const FrameSource *source)
{
    return source->settings.format != FORMAT_JSON && source->settings.format != FORMAT_HAIR;
}

void frame_source_plan(FrameSource *source, FrameRequest request)
{
    const SelectedActors *chosen = selector_update(source->selector);
    source->request = request;
    compare_with_shown(source, chosen);
    if (has_records(source))
        plan_records(source, chosen);
    for (int i = 0; !has_records(source) && !source->settings.clips && i < chosen->count; i++)
        actor_watch(chosen->items[i].actor, source->settings.interval);
    source->tick = source->pool->world->tick;
}

static void write_hair(FrameSource *source, Actor *const *actors, int count, Arena *scratch)
{
    EncoderPool *pool = source->pool;
    bool delta = source->request.delta && source->hair, key = source->request.key || !delta;
    if (!source->hair)
        source->hair = hair_encoder_new(source->settings.share, source->settings.precision);
    if (key)
        frame_write_world(&pool->key, pool->world_name, pool->world->definition->tick_rate,
                          source->settings.interval);
    hair_encoder_write(source->hair, actors, count, delta ? &pool->delta : NULL,
                       key ? &pool->key : NULL, scratch);
}

static void write_json(FrameSource *source, Actor *const *actors, int count)
{
    RecordSettings settings = record_settings(&source->settings);
    if (!source->subsets)
        source->subsets = record_subsets(&settings, source->pool->world, &source->arena);
    json_frame_release(source->json);
    source->json = json_frame_new(source->pool->world, source->subsets, actors, count);
}

static void write_without_records(FrameSource *source)
{
    const SelectedActors *chosen = selector_update(source->selector);
    Arena *scratch = world_scratch(source->pool->world);
    ArenaMark mark = arena_mark(scratch);
    Actor **actors = ARENA_TAKE(scratch, Actor *, chosen->count);
    for (int i = 0; i < chosen->count; i++)
        actors[i] = chosen->items[i].actor;
    if (source->settings.format == FORMAT_HAIR)
        write_hair(source, actors, chosen->count, scratch);
    else
        write_json(source, actors, chosen->count);
    arena_rewind(scratch, mark);
}

FrameBodies frame_source_write(FrameSource *source)
{
    EncoderPool *pool = source->pool;
    pool->delta.size = pool->key.size = 0;
    for (int i = 0; i < source->tier_count; i++)
        encoder_run(source->encoders[i]->encoder);
    if (has_records(source))
        frame_writer_write(&source->writer, &pool->delta, &pool->key);
    else
        write_without_records(source);
    return (FrameBodies){buffer_bytes(&pool->delta), buffer_bytes(&pool->key), &source->entered,
                         &source->left, source->json};
}
