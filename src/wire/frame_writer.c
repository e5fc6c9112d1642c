#include "wire/frame_writer.h"

#include <assert.h>

_Static_assert((int)MAX_JOINTS <= RIG_MAX_JOINTS && (int)MAX_SCALARS <= RIG_MAX_SCALARS,
               "every skeleton must fit a frame");

void frame_writer_free(FrameWriter *writer)
{
    free(writer->rigs.items);
    free(writer->rig_numbers.items);
    free(writer->actors.items);
    free(writer->departed.items);
    *writer = (FrameWriter){0};
}

FrameWriter frame_writer_copy(const FrameWriter *writer)
{
    FrameWriter copy = {.has_frame = writer->has_frame, .weather = writer->weather};
    LIST_COPY(copy.rigs, writer->rigs);
    LIST_COPY(copy.rig_numbers, writer->rig_numbers);
    LIST_COPY(copy.actors, writer->actors);
    return copy;
}

static void announce_rig(FrameWriter *writer, int rig)
{
    while (writer->rig_numbers.count <= rig)
        LIST_PUSH(writer->rig_numbers, 0);
    if (writer->rig_numbers.items[rig])
        return;
    LIST_PUSH(writer->rigs, rig);
    writer->rig_numbers.items[rig] = writer->rigs.count;
}

/* `old` is NULL for an actor that arrives. */
static void plan_actor(const FramePlan *plan, const FrameActor *actor, const KnownActor *old,
                       KnownActor *known)
{
    /* It changes tier when the new one is due, so that no record comes later than promised. */
    int number = old && !plan->tiers[actor->tier].is_due ? old->tier : actor->tier;
    const FrameTier *tier = &plan->tiers[number];
    if (old && !tier->is_due && !plan->key) {
        *known = (KnownActor){old->id, old->teleports, old->state, .tier = number};
        return;
    }
    ActorTrack *track = encoder_request(tier->encoder, actor->id, actor->source);
    uint32_t teleports = track_actor(track)->teleports;
    bool is_whole = !old || old->tier != number || !track_follows(tier->encoder, track, old->state);
    if (is_whole || plan->key)
        track_request_whole(track);
    *known = (KnownActor){actor->id,
                          teleports,
                          .track = track,
                          number,
                          !old,
                          is_whole,
                          old && old->teleports != teleports};
}

/* Leaves a known actor for each of the plan's. Returns whether a delta can say all that changed. */
static bool plan_actors(FrameWriter *writer, Arena *scratch)
{
    const FramePlan *plan = &writer->plan;
    if (!plan->delta)
        writer->actors.count = writer->rigs.count = writer->rig_numbers.count = 0;
    KnownActors before = writer->actors;
    KnownActors after = {.items = ARENA_TAKE(scratch, KnownActor, plan->count)};
    int old = 0;
    bool follows = true;
    writer->known_rigs = writer->rigs.count;
    writer->departed.count = 0;
    writer->arrivals = writer->teleports = 0;
    for (const FrameActor *actor = plan->actors; actor < plan->actors + plan->count; actor++) {
        assert(actor == plan->actors || actor[-1].id < actor->id);
        while (old < before.count && before.items[old].id < actor->id)
            LIST_PUSH(writer->departed, before.items[old++].id);
        bool is_known = old < before.count && before.items[old].id == actor->id;
        KnownActor *known = &after.items[after.count++];
        plan_actor(plan, actor, is_known ? &before.items[old++] : NULL, known);
        follows &= !is_known || !known->is_whole;
        writer->arrivals += !is_known;
        writer->teleports += known->teleported;
        if (!is_known)
            announce_rig(writer, track_actor(known->track)->rig);
    }
    while (old < before.count)
        LIST_PUSH(writer->departed, before.items[old++].id);
    LIST_COPY(writer->actors, after);
    return follows || plan->mixed_rates;
}

void frame_writer_plan(FrameWriter *writer, const FramePlan *plan, Arena *scratch)
{
    assert(plan->tiers[0].is_due && (plan->delta || plan->key));
    ArenaMark mark = arena_mark(scratch);
    writer->plan = *plan;
    if (!writer->has_frame || !plan_actors(writer, scratch)) {
        writer->plan.delta = false;
        writer->plan.key = writer->has_frame = true;
        plan_actors(writer, scratch);
    }
    writer->plan.actors = NULL;
    arena_rewind(scratch, mark);
}

static void write_names(Buffer *out, const Names *names)
{
    for (int i = 0; i < names->count; i++)
        write_text(out, names->items[i]);
}

static void write_rig(Buffer *out, Encoder *encoder, int index)
{
    const EncoderRig *rig = &encoder_settings(encoder)->rigs[index];
    const Skeleton *skeleton = rig->skeleton;
    write_text(out, rig->character);
    buffer_add(out, &rig->scale, sizeof rig->scale);
    buffer_add_byte(out, rig->has_root_motion ? RIG_ROOT_MOTION : 0);
    write_varint(out, (uint32_t)skeleton->joint_count);
    write_varint(out, (uint32_t)skeleton->morphs.count);
    write_varint(out, (uint32_t)skeleton->curves.count);
    write_names(out, &skeleton->joints);
    write_names(out, &skeleton->morphs);
    write_names(out, &skeleton->curves);
    for (int joint = 0; joint < skeleton->joint_count; joint++)
        write_varint(out, (uint32_t)(skeleton->parents[joint] + 1));
    const Layout *layout = encoder_layout(encoder, index);
    if (layout)
        buffer_add(out, layout->rest + ACTOR_CHANNELS,
                   sizeof(float) * (size_t)(layout->channel_count - ACTOR_CHANNELS));
    const RecipeLayout *recipe = encoder_recipe_layout(encoder, index);
    if (recipe) {
        write_text(out, rig->hash);
        write_varint(out, (uint32_t)recipe->input_count);
    }
}

static void write_arrivals(Buffer *out, const FrameWriter *writer, bool key)
{
    uint32_t left = key ? (uint32_t)writer->actors.count : writer->arrivals;
    write_varint(out, left);
    for (const KnownActor *known = writer->actors.items; left; known++) {
        if (!key && !known->is_new)
            continue;
        const EncodedActor *actor = track_actor(known->track);
        write_varint(out, actor->id);
        write_varint(out, (uint32_t)writer->rig_numbers.items[actor->rig] - 1);
        write_varint(out, actor->teleports);
        write_text(out, actor->name);
        left--;
    }
}

static void write_teleports(Buffer *out, const FrameWriter *writer, bool key)
{
    uint32_t left = key ? 0 : writer->teleports;
    write_varint(out, left);
    for (const KnownActor *known = writer->actors.items; left; known++) {
        if (!known->teleported)
            continue;
        write_varint(out, known->id);
        write_varint(out, known->teleports);
        left--;
    }
}

static void write_roster(Buffer *out, const FrameWriter *writer, bool key)
{
    int first_rig = key ? 0 : writer->known_rigs, departures = key ? 0 : writer->departed.count;
    write_varint(out, (uint32_t)(writer->rigs.count - first_rig));
    for (int i = first_rig; i < writer->rigs.count; i++)
        write_rig(out, writer->plan.tiers[0].encoder, writer->rigs.items[i]);
    write_varint(out, (uint32_t)departures);
    for (int i = 0; i < departures; i++)
        write_varint(out, writer->departed.items[i]);
    write_arrivals(out, writer, key);
    write_teleports(out, writer, key);
}

static void write_mixed_prefix(Buffer *out, const FramePlan *plan, const KnownActor *known,
                               bool whole)
{
    uint32_t period = encoder_settings(plan->tiers[known->tier].encoder)->interval /
                      encoder_settings(plan->tiers[0].encoder)->interval;
    assert(period >= 1 && period <= MAX_RECORD_PERIOD);
    write_varint(out, known->track ? period << 1 | whole : 0);
}

static void write_weather(Buffer *out, FrameWriter *writer, bool key)
{
    const EncoderSettings *settings = encoder_settings(writer->plan.tiers[0].encoder);
    if (settings->encoding != ENCODING_RECIPE)
        return;
    bool has_changed = memcmp(&writer->weather, settings->weather, sizeof(Weather)) != 0;
    if (!key)
        buffer_add_byte(out, has_changed);
    if (key || has_changed)
        buffer_add(out, settings->weather, sizeof(Weather));
    writer->weather = *settings->weather;
}

static void write_poses(Buffer *out, FrameWriter *writer, bool key)
{
    const FramePlan *plan = &writer->plan;
    write_weather(out, writer, key);
    Bytes run = {0}; /* records that lie side by side are copied at once */
    for (int i = 0; i < writer->actors.count; i++) {
        KnownActor *known = &writer->actors.items[i];
        bool whole = key || known->is_whole;
        if (plan->mixed_rates) {
            buffer_add(out, run.data, run.size);
            run = (Bytes){0};
            write_mixed_prefix(out, plan, known, whole);
        }
        if (!known->track)
            continue;
        PoseRecord record = track_record(plan->tiers[known->tier].encoder, known->track, whole);
        known->state = record.state;
        if (run.size && run.data + run.size == record.bytes.data) {
            run.size += record.bytes.size;
            continue;
        }
        buffer_add(out, run.data, run.size);
        run = record.bytes;
    }
    buffer_add(out, run.data, run.size);
}

void frame_writer_write(FrameWriter *writer, Buffer *delta, Buffer *key)
{
    const FramePlan *plan = &writer->plan;
    if (plan->delta) {
        write_roster(delta, writer, false);
        write_poses(delta, writer, false);
    }
    if (plan->key) {
        const EncoderSettings *settings = encoder_settings(plan->tiers[0].encoder);
        frame_write_world(key, settings->world, settings->tick_rate, settings->interval);
        write_roster(key, writer, true);
        write_poses(key, writer, true);
    }
}
