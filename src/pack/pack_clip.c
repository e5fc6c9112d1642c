/* The bits of a packed clip, and the channels that they stand for. */
#include "pack/pack_clip.h"

#include <string.h>

#include "base/memory.h"
#include "pack/pack_coder.h"

enum { KINDS = CHANNEL_SCALARS + 1, LEVELS = 14, MAX_FRAMES = 1 << 24 };

typedef struct {
    Coder coder;
    Arena *arena; /* for the parts that a clip lacks, since it is being read */
    size_t allowance;
    int frame_count;
    int last_shape, last_step[KINDS];
    struct {
        BitModel present[KINDS][2], sign[HIGHEST_ORDER][3];
        NumberModel count, time, shape[4], step[KINDS], order, first[2], surprise[LEVELS];
    } odds;
} Stream;

static bool spend(Stream *stream, size_t floats, Error *err)
{
    if (floats > stream->allowance)
        return FAIL(err, "has far more keys than the file can hold");
    stream->allowance -= floats;
    return true;
}

static int64_t bits_of(float time)
{
    int32_t bits;
    memcpy(&bits, &time, sizeof bits);
    return bits;
}

/* Times are exact. Those at a steady rate are a float or two from where the last gap leads. */
static bool code_times(Stream *stream, float *times, Error *err)
{
    for (int frame = 1; frame < stream->frame_count; frame++) {
        float last = times[frame - 1], gap = frame > 1 ? last - times[frame - 2] : 0;
        int64_t bits = bits_of(last + gap);
        bits += code_number(&stream->coder, &stream->odds.time, NULL, bits_of(times[frame]) - bits);
        if (bits < bits_of(last) || bits > bits_of((float)MAX_MODEL_NUMBER))
            return FAIL(err, "frame %d has a time that is out of order or too large", frame);
        memcpy(&times[frame], &(int32_t){(int32_t)bits}, sizeof *times);
    }
    return true;
}

/* Each point is coded as its difference from the prediction, with a probability model chosen by how
 * large the last few differences were. */
static bool code_points(Stream *stream, Curve *curve, int count, Error *err)
{
    uint64_t unrest = 0;
    int64_t surprise = 0;
    for (int i = 0; i < count; i++) {
        int64_t point = curve_predict(curve->points, i, curve->order);
        NumberModel *odds = i < 2 ? &stream->odds.first[i]
                                  : &stream->odds.surprise[MIN(bit_length(unrest), LEVELS - 1)];
        BitModel *sign = &stream->odds.sign[curve->order - 1][1 + (surprise > 0) - (surprise < 0)];
        surprise = code_number(&stream->coder, odds, i < 2 ? NULL : sign, curve->points[i] - point);
        point += surprise;
        if (llabs(point) > MAX_POINT)
            return FAIL(err, "point %d is too large", i);
        curve->points[i] = (int32_t)point;
        unrest = i ? unrest / 2 + (uint64_t)llabs(surprise) * (i == 1 ? 1 : 2) : 0;
    }
    return true;
}

static bool code_in_range(Stream *stream, NumberModel *odds, int guess, int low, int high,
                          int *value)
{
    int64_t coded = guess + code_number(&stream->coder, odds, NULL, *value - guess);
    *value = (int)CLAMP(coded, low, high);
    return *value == coded;
}

static bool code_curve(Stream *stream, ChannelKind kind, Curve *curve, Error *err)
{
    NumberModel *shape_odds = &stream->odds.shape[MIN(stream->last_shape, CURVE_FIRST_SPLINE)];
    if (!code_in_range(stream, shape_odds, 0, 0, CURVE_SHAPES - 1, &curve->shape))
        return FAIL(err, "its shape is unknown");
    stream->last_shape = curve->shape;
    int count = curve_point_count(curve->shape, stream->frame_count);
    if (!count)
        return true;
    if (!code_in_range(stream, &stream->odds.step[kind], stream->last_step[kind], FINEST_STEP,
                       COARSEST_STEP, &curve->step))
        return FAIL(err, "its step is out of range");
    stream->last_step[kind] = curve->step;
    if (count == 1)
        curve->order = 1;
    else if (!code_in_range(stream, &stream->odds.order, 2, 1, HIGHEST_ORDER, &curve->order))
        return FAIL(err, "its order is out of range");
    if (!curve->points) {
        if (!spend(stream, (size_t)count, err))
            return false;
        curve->points = ARENA_NEW(stream->arena, int32_t, count);
    }
    return code_points(stream, curve, count, err);
}

static bool code_track(Stream *stream, PackedTrack *track, Error *err)
{
    if (!track->curves)
        track->curves = ARENA_NEW(stream->arena, Curve, track->curve_count);
    for (int i = 0; i < track->curve_count; i++) {
        if (!code_curve(stream, track->kind, &track->curves[i], err))
            return FAIL_IN(err, "nodes[%d]: a curve: ", track->node);
    }
    return true;
}

/* Each track that the model could have gets a bit, which says whether it follows. */
static bool code_tracks(Stream *stream, const Model *model, int node_count, PackedClip *clip,
                        Error *err)
{
    int done = 0;
    bool present[KINDS] = {0};
    for (int place = 0; place < node_count * KINDS; place++) {
        int node = place / KINDS;
        ChannelKind kind = (ChannelKind)(place % KINDS);
        if (kind == CHANNEL_SCALARS ? !model->nodes[node].morph_count
                                    : !model->nodes[node].is_animated)
            continue;
        PackedTrack *track = clip->tracks + done;
        bool next = done < clip->track_count && track->node == node && track->kind == kind;
        present[kind] = code_bit(&stream->coder, &stream->odds.present[kind][present[kind]], next);
        if (!present[kind])
            continue;
        *track =
            (PackedTrack){kind, node, packed_curve_count(&model->nodes[node], kind), track->curves};
        if (!code_track(stream, track, err))
            return false;
        done++;
    }
    clip->track_count = done;
    return true;
}

static bool code_clip(Stream *stream, const Model *model, int node_count, PackedClip *clip,
                      Error *err)
{
    if (!code_in_range(stream, &stream->odds.count, 0, 2, MAX_FRAMES, &clip->frame_count))
        return FAIL(err, "its number of frames is out of range");
    stream->frame_count = clip->frame_count;
    if (!clip->times) {
        if (!spend(stream, (size_t)clip->frame_count + (size_t)node_count, err))
            return false;
        clip->times = ARENA_NEW(stream->arena, float, clip->frame_count);
        clip->tracks = ARENA_NEW(stream->arena, PackedTrack, node_count * KINDS);
    }
    return code_times(stream, clip->times, err) &&
           code_tracks(stream, model, node_count, clip, err);
}

void packed_clip_write(Buffer *out, const Model *model, int node_count, PackedClip clip)
{
    Stream stream = {.coder = coder_start_writing(out)};
    Error never;
    code_clip(&stream, model, node_count, &clip, &never);
    coder_finish_writing(&stream.coder);
}

void packed_track_value(const Model *model, const PackedTrack *track, int frame, int frame_count,
                        float *value)
{
    const ModelNode *node = &model->nodes[track->node];
    const float *rest = track->kind == CHANNEL_SCALARS    ? model->morph_weights + node->first_morph
                        : track->kind == CHANNEL_POSITION ? node->rest.position.raw
                        : track->kind == CHANNEL_SCALE    ? node->rest.scale.raw
                                                          : (const float[3]){0};
    for (int i = 0; i < track->curve_count; i++) {
        double sum = rest[i] + curve_value(&track->curves[i], frame, frame_count);
        value[i] = (float)CLAMP(sum, -MAX_MODEL_NUMBER, MAX_MODEL_NUMBER);
    }
    if (track->kind != CHANNEL_ROTATION)
        return;
    float scale = 2 / (1 + (value[0] * value[0] + value[1] * value[1] + value[2] * value[2]));
    Quat turn = {{value[0] * scale, value[1] * scale, value[2] * scale, scale - 1}};
    memcpy(value, quat_mul(node->rest.rotation, turn).raw, sizeof turn.raw);
}

static bool expand_track(Stream *stream, Arena *arena, const Model *model, const PackedTrack *track,
                         Channel *channel, Error *err)
{
    channel->kind = track->kind;
    channel->target =
        track->kind == CHANNEL_SCALARS ? model->nodes[track->node].first_morph : track->node;
    channel->width = track->curve_count + (track->kind == CHANNEL_ROTATION);
    for (int i = 0; i < track->curve_count; i++) {
        if (track->curves[i].shape > CURVE_CONSTANT)
            channel->key_count = stream->frame_count;
    }
    size_t width = (size_t)channel->width, floats = width * (size_t)channel->key_count;
    if (!spend(stream, floats + sizeof *channel / sizeof(float), err))
        return false;
    float *values = ARENA_TAKE(arena, float, floats);
    for (int key = 0; key < channel->key_count; key++)
        packed_track_value(model, track, key, stream->frame_count, values + width * (size_t)key);
    channel->values = values;
    return true;
}

static bool expand_clip(Stream *stream, Arena *arena, const Model *model, PackedClip clip,
                        ModelAnimation *animation, Error *err)
{
    const float *times = arena_copy(arena, clip.times, sizeof *times * (size_t)clip.frame_count);
    Channel *channels = ARENA_NEW(arena, Channel, clip.track_count);
    animation->duration = times[clip.frame_count - 1];
    animation->channels = channels;
    animation->channel_count = clip.track_count;
    for (int i = 0; i < clip.track_count; i++) {
        channels[i] =
            (Channel){.interpolation = INTERPOLATE_LINEAR, .key_count = 1, .times = times};
        if (!expand_track(stream, arena, model, &clip.tracks[i], &channels[i], err))
            return false;
    }
    return true;
}

bool packed_clip_read(Arena *arena, const Model *model, int node_count, Bytes bytes,
                      size_t *allowance, ModelAnimation *animation, Error *err)
{
    Arena scratch = {0};
    Stream stream = {.coder = coder_start_reading(bytes), .arena = &scratch};
    stream.allowance = *allowance;
    PackedClip clip = {0};
    bool done = code_clip(&stream, model, node_count, &clip, err);
    if (stream.coder.overran)
        done = FAIL(err, "is cut short");
    done = done && expand_clip(&stream, arena, model, clip, animation, err);
    *allowance = stream.allowance;
    arena_free(&scratch);
    return done;
}
