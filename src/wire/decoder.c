#include "wire/decoder.h"

#include <math.h>

#include "wire/recipe_reader.h"
#include "wire/unpack.h"

/* A few bytes can announce a large actor, so their sum is bounded. It allows 170,000 of 41 joints.
 */
enum { MAX_CHANNELS = 1 << 26 };

static void actor_free(DecodedActor *actor)
{
    free(actor->name);
    free(actor->pose);
    free(actor->channels);
    recipe_record_free(&actor->recipe);
    *actor = (DecodedActor){.id = actor->id};
}

void decoder_free(Decoder *decoder)
{
    for (int i = 0; i < decoder->actors.count; i++)
        actor_free(&decoder->actors.items[i]);
    free(decoder->actors.items);
    free(decoder->rigs.items);
    heads_free(&decoder->heads);
    arena_free(&decoder->arena);
    *decoder = (Decoder){0};
}

static const char *const *keep_texts(Decoder *decoder, ByteReader *reader, int count)
{
    const char **texts = ARENA_TAKE(&decoder->arena, const char *, count);
    for (int i = 0; i < count; i++)
        texts[i] = read_text_into(reader, &decoder->arena);
    return texts;
}

static bool read_world(Decoder *decoder, ByteReader *reader, Error *err)
{
    decoder->world = read_text_into(reader, &decoder->arena);
    decoder->tick_rate = read_f64(reader);
    decoder->interval = read_u32(reader);
    return (isfinite(decoder->tick_rate) && decoder->tick_rate > 0 && decoder->interval) ||
           FAIL(err, "the frame's tick rate or interval is not a positive number");
}

static bool read_parents(Decoder *decoder, ByteReader *reader, DecodedRig *rig, Error *err)
{
    int32_t *parents = ARENA_TAKE(&decoder->arena, int32_t, rig->joint_count);
    rig->parents = parents;
    for (int joint = 0; joint < rig->joint_count; joint++) {
        uint32_t parent_from_one = read_varint(reader);
        if (parent_from_one > (uint32_t)joint)
            return FAIL(err, "a joint's parent does not come before it");
        parents[joint] = (int32_t)parent_from_one - 1;
    }
    return true;
}

static bool read_rest(Decoder *decoder, ByteReader *reader, DecodedRig *rig, Error *err)
{
    int count = rig->channel_count - ACTOR_CHANNELS;
    float *rest = ARENA_TAKE(&decoder->arena, float, count);
    read_into(reader, rest, sizeof *rest * (size_t)count);
    rig->rest = rest;
    for (int i = 0; i < count; i++) {
        if (!isfinite(rest[i]))
            return FAIL(err, "a rig's rest value is not finite");
    }
    return true;
}

static bool read_character(Decoder *decoder, ByteReader *reader, DecodedRig *rig, Error *err)
{
    rig->hash = read_text_into(reader, &decoder->arena);
    uint32_t inputs = read_varint(reader);
    if (inputs > MAX_RECORD_INPUTS)
        return FAIL(err, "a rig has too many inputs");
    rig->input_count = (int)inputs;
    rig->channel_count += rig->input_count;
    return true;
}

static bool read_rig(Decoder *decoder, ByteReader *reader, Error *err)
{
    DecodedRig rig = {.character = read_text_into(reader, &decoder->arena)};
    rig.scale = read_f32(reader);
    uint8_t flags = read_u8(reader);
    rig.has_root_motion = flags & RIG_ROOT_MOTION;
    rig.joint_count = read_count(reader, 2);
    rig.morph_count = read_count(reader, 1);
    rig.curve_count = read_count(reader, 1);
    if (flags > RIG_ROOT_MOTION || !isfinite(rig.scale) || rig.joint_count > RIG_MAX_JOINTS ||
        rig.morph_count > RIG_MAX_SCALARS - rig.curve_count)
        return FAIL(err, "a rig's flags, scale or counts are out of range");
    int scalars = rig.morph_count + rig.curve_count;
    rig.float_count = PLACEMENT_FLOATS + JOINT_FLOATS * rig.joint_count + scalars;
    rig.channel_count = ACTOR_CHANNELS + JOINT_CHANNELS * rig.joint_count + scalars;
    rig.joints = keep_texts(decoder, reader, rig.joint_count);
    rig.morphs = keep_texts(decoder, reader, rig.morph_count);
    rig.curves = keep_texts(decoder, reader, rig.curve_count);
    if (!read_parents(decoder, reader, &rig, err) ||
        (decoder->header.encoding == ENCODING_PACKED && !read_rest(decoder, reader, &rig, err)) ||
        (decoder->header.encoding == ENCODING_RECIPE &&
         !read_character(decoder, reader, &rig, err)))
        return false;
    LIST_PUSH(decoder->rigs, rig);
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    const DecodedActor *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static DecodedActor *read_known_actor(Decoder *decoder, ByteReader *reader, Error *err)
{
    DecodedActor key = {.id = read_varint(reader)}, *actor = NULL;
    if (decoder->actors.count)
        actor = bsearch(&key, decoder->actors.items, (size_t)decoder->actors.count, sizeof key,
                        compare_ids);
    if (actor && actor->name)
        return actor;
    error_format(err, "the frame refers to actor %u, which is not in the stream", key.id);
    return NULL;
}

static bool read_departures(Decoder *decoder, ByteReader *reader, Error *err)
{
    for (int left = read_count(reader, 1); left > 0; left--) {
        DecodedActor *actor = read_known_actor(decoder, reader, err);
        if (!actor)
            return false;
        decoder->channel_total -= (size_t)decoder->rigs.items[actor->rig].channel_count;
        actor_free(actor);
    }
    int kept = 0;
    for (int i = 0; i < decoder->actors.count; i++) {
        decoder->actors.items[i].is_new = false;
        if (decoder->actors.items[i].name)
            decoder->actors.items[kept++] = decoder->actors.items[i];
    }
    decoder->actors.count = kept;
    return true;
}

static bool read_arrival(Decoder *decoder, ByteReader *reader, Error *err)
{
    DecodedActor actor = {.id = read_varint(reader), .is_new = true};
    uint32_t rig_index = read_varint(reader);
    actor.teleports = read_varint(reader);
    Bytes name = read_text(reader);
    if (reader->failed || rig_index >= (uint32_t)decoder->rigs.count)
        return FAIL(err, "actor %u has a rig that is not in the stream", actor.id);
    actor.rig = (int)rig_index;
    const DecodedRig *rig = &decoder->rigs.items[actor.rig];
    decoder->channel_total += (size_t)rig->channel_count;
    if (decoder->channel_total > MAX_CHANNELS)
        return FAIL(err, "the stream has more actors and joints than this decoder holds");
    actor.name = memcpy(memory_new(name.size + 1), name.data, name.size);
    actor.pose = memory_new(sizeof(float) * (size_t)rig->float_count);
    LIST_PUSH(decoder->actors, actor);
    return true;
}

static bool read_arrivals(Decoder *decoder, ByteReader *reader, Error *err)
{
    int count = read_count(reader, 4);
    for (int i = 0; i < count; i++) {
        if (!read_arrival(decoder, reader, err))
            return false;
    }
    DecodedActor *actors = decoder->actors.items;
    if (count)
        qsort(actors, (size_t)decoder->actors.count, sizeof *actors, compare_ids);
    for (int i = 1; count && i < decoder->actors.count; i++) {
        if (actors[i].id == actors[i - 1].id)
            return FAIL(err, "actor %u is in the stream twice", actors[i].id);
    }
    return true;
}

static bool read_roster(Decoder *decoder, ByteReader *reader, Error *err)
{
    for (int left = read_count(reader, 9); left > 0 && !reader->failed; left--) {
        if (!read_rig(decoder, reader, err))
            return false;
    }
    if (!read_departures(decoder, reader, err) || !read_arrivals(decoder, reader, err))
        return false;
    for (int left = read_count(reader, 2); left > 0; left--) {
        DecodedActor *actor = read_known_actor(decoder, reader, err);
        if (!actor)
            return false;
        actor->teleports = read_varint(reader);
    }
    return !reader->failed;
}

static bool read_weather(Decoder *decoder, ByteReader *reader, Error *err)
{
    float numbers[WEATHER_FLOATS];
    _Static_assert(sizeof numbers == sizeof(Weather), "as in a frame");
    uint8_t has_weather = decoder->header.key ? 1 : read_u8(reader);
    if (!has_weather)
        return true;
    read_into(reader, numbers, sizeof numbers);
    memcpy(&decoder->weather, numbers, sizeof numbers);
    bool is_valid = has_weather == 1 && decoder->weather.gust_period > 0;
    for (int i = 0; i < WEATHER_FLOATS; i++)
        is_valid &= isfinite(numbers[i]) != 0;
    return is_valid || FAIL(err, "the frame's weather is malformed");
}

static bool read_recipe(Bytes *bytes, const DecodedRig *rig, DecodedActor *actor, bool whole)
{
    if (!recipe_record_read(&actor->recipe, bytes, rig->input_count, whole))
        return false;
    Placement placement = record_placement(&actor->recipe);
    memcpy(actor->pose, &placement, sizeof placement);
    record_root_motion(&actor->recipe, actor->root_motion);
    return true;
}

static bool read_poses(Decoder *decoder, ByteReader *reader, Error *err)
{
    Encoding encoding = decoder->header.encoding;
    if (encoding == ENCODING_RECIPE && !read_weather(decoder, reader, err))
        return false;
    for (int i = 0; i < decoder->actors.count && !reader->failed; i++) {
        DecodedActor *actor = &decoder->actors.items[i];
        const DecodedRig *rig = &decoder->rigs.items[actor->rig];
        uint32_t prefix = decoder->header.mixed_rates ? read_varint(reader) : 2u + actor->is_new;
        uint32_t period = prefix >> 1;
        bool whole = prefix & 1;
        if ((actor->is_new && !whole) || (whole && !period) || period > MAX_RECORD_PERIOD)
            return FAIL(err, "the record of actor %u has a prefix that it cannot have", actor->id);
        if (!period)
            continue;
        actor->tick = decoder->header.tick;
        actor->interval = (int64_t)period * decoder->interval;
        if (encoding != ENCODING_RAW) {
            if (!(encoding == ENCODING_PACKED ? unpack_actor : read_recipe)(&reader->rest, rig,
                                                                            actor, whole))
                return FAIL(err, "the pose of actor %u is cut short or malformed", actor->id);
            continue;
        }
        read_into(reader, actor->pose, sizeof(float) * (size_t)rig->float_count);
        if (rig->has_root_motion)
            read_into(reader, actor->root_motion, sizeof actor->root_motion);
    }
    return !reader->rest.size || FAIL(err, "the frame goes on after its last actor");
}

static bool check_follows(const Decoder *decoder, const FrameHeader *next, Error *err)
{
    const FrameHeader *last = &decoder->header;
    if (!decoder->in_step)
        return FAIL(err, "frame %u is out of sequence: a key frame must come first",
                    next->sequence);
    if (next->sequence != last->sequence + 1 || next->epoch != last->epoch ||
        next->subscription != last->subscription || next->encoding != last->encoding ||
        next->mixed_rates != last->mixed_rates)
        return FAIL(err, "frame %u is out of sequence: it does not follow frame %u of epoch %u",
                    next->sequence, last->sequence, last->epoch);
    return true;
}

static bool read_frame(Decoder *decoder, Bytes message, Error *err)
{
    ByteReader reader = {.rest = message};
    FrameHeader header;
    if (!frame_read_header(&reader, &header, err) ||
        (!header.key && !check_follows(decoder, &header, err)))
        return false;
    if (header.key)
        decoder_free(decoder);
    decoder->header = header;
    bool valid = (!header.key || read_world(decoder, &reader, err)) &&
                 (header.encoding == ENCODING_HAIR
                      ? heads_read(&decoder->heads, &reader, err)
                      : read_roster(decoder, &reader, err) && read_poses(decoder, &reader, err));
    return reader.failed ? FAIL(err, "the frame is cut short or malformed") : valid;
}

bool decoder_read(Decoder *decoder, Bytes message, Error *err)
{
    decoder->in_step = read_frame(decoder, message, err);
    if (!decoder->in_step)
        decoder_free(decoder);
    return decoder->in_step;
}
