/* Packs each clip, and measures it by reading it back and playing it beside the original. */
#include "base/memory.h"
#include "gltf/glb_copy.h"
#include "math/exact.h"
#include "pack/pack.h"
#include "pack/pack_clip.h"
#include "pose/kernels.h"
#include "pose/quantize.h"

/* The part of the error that is left for rounding keys to 16 bits when the pack is loaded. */
static const float SPARE = 0.15f;

/* A skull or a sword reaches well past the shell, so rotations are also bounded as if they swung
 * something this many metres long: 1 mm allows half a degree. */
static const float TURN_LEVER = 0.115f;

/* Bounds are met at frames and half way. If a time between those is out of bounds, they are
 * narrowed. */
static const float NARROWING = 0.8f;
enum { MAX_TRIES = 4, PROBES_PER_FRAME = 4 };

typedef struct {
    const Model *model;
    const PackOptions *options;
    const Skeleton *skeleton;
    float error; /* in the file's units */
    int index;   /* of the animation being packed */
    Arena scratch;
} Packer;

static void report_progress(void *context, double part_of_clip)
{
    const Packer *packer = context;
    const Model *model = packer->model;
    packer->options->progress(packer->options->context,
                              (packer->index + part_of_clip) / model->animation_count,
                              model->animations[packer->index].name);
}

static PoseError measure(Packer *packer, const Clip *source, const Clip *packed)
{
    const Skeleton *skeleton = packer->skeleton;
    Arena *scratch = &packer->scratch;
    ErrorMeter gauge =
        error_meter_start(scratch, skeleton, POSE_ERROR_SHELL / packer->options->scale);
    const Clip *clips[] = {source, packed};
    Row *poses[] = {arena_take(scratch, pose_size(skeleton)),
                    arena_take(scratch, pose_size(skeleton))};
    for (int probe = 0; probe <= PROBES_PER_FRAME * (source->frame_count - 1); probe++) {
        const float *times = source->times + probe / PROBES_PER_FRAME;
        float part = (float)(probe % PROBES_PER_FRAME) / PROBES_PER_FRAME;
        float time = part > 0 ? times[0] + (times[1] - times[0]) * part : times[0];
        for (int i = 0; i < COUNT_OF(clips); i++)
            SIMD_PICK(SIMD_SCALAR, pose_kernels)
                ->blend(skeleton, NULL, &(BlendTerm){clips[i], NULL, time, 1}, 1, poses[i]);
        error_meter_compare(&gauge, poses[0], poses[1]);
    }
    gauge.worst.distance *= packer->options->scale;
    return gauge.worst;
}

static const Clip *load_as_played(Packer *packer, Bytes stream, Error *err)
{
    Model loaded = *packer->model;
    ModelAnimation animation = {0};
    loaded.animations = &animation;
    if (!packed_clip_read(&packer->scratch, &loaded, loaded.node_names.count, stream,
                          &(size_t){SIZE_MAX}, &animation, err))
        return NULL;
    const Clip *clip =
        model_bake_clip(&packer->scratch, &loaded, 0, packer->skeleton, NULL, 0, err);
    return clip ? clip_quantize(&packer->scratch, packer->skeleton, clip, SPARE * packer->error)
                : NULL;
}

static bool pack_clip(Packer *packer, int index, Buffer *stream, ClipReport *report, Error *err)
{
    const Model *model = packer->model;
    const PackOptions *options = packer->options;
    const Clip *source =
        model_bake_clip(&packer->scratch, model, index, packer->skeleton, NULL, 0, err);
    if (!source)
        return false;
    ArenaMark mark = arena_mark(&packer->scratch);
    float part = 1 - SPARE;
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        PackBounds bounds = {part * packer->error,
                             POSE_ERROR_SHELL / options->scale,
                             part * options->error / TURN_LEVER,
                             part * options->error,
                             options->splines,
                             report_progress,
                             packer};
        arena_rewind(&packer->scratch, mark);
        stream->size = 0;
        packed_clip_write(
            stream, model, model->node_names.count,
            packed_clip_fit(&packer->scratch, model, index, packer->skeleton, source, bounds));
        const Clip *played = load_as_played(packer, buffer_bytes(stream), err);
        if (!played)
            return false;
        *report = (ClipReport){stream->size, played->size, source->frame_count,
                               measure(packer, source, played)};
        if (report->worst.distance <= options->error && report->worst.scalar <= options->error &&
            report->worst.turn <= options->error / TURN_LEVER)
            return true;
        part *= NARROWING;
    }
    return FAIL(err,
                "%.300s: animations[%d]: cannot be kept within %g m, only %.2g m and %.2g degrees; "
                "raise --error, or give --scale if the file is not in metres",
                model->files[0], index, options->error, report->worst.distance,
                report->worst.turn * 180 / PI);
}

static bool pack_clips(Packer *packer, Buffer *streams, ClipReport *reports, Error *err)
{
    const Model *model = packer->model;
    ArenaMark mark = arena_mark(&packer->scratch);
    for (int i = 0; i < model->animation_count; i++) {
        packer->index = i;
        report_progress(packer, 0);
        if (!pack_clip(packer, i, &streams[i], &reports[i], err))
            return false;
        arena_rewind(&packer->scratch, mark);
    }
    return true;
}

/* A file that would be refused is better refused now. */
static bool reads_back(const Model *model, Bytes file, Error *err)
{
    Model *loaded = memory_new(sizeof *loaded);
    loaded->access = model->access;
    bool done = pack_read(loaded, model->files[0], file, err);
    model_free(loaded);
    return done || FAIL_IN(err, "its pack would not load: %.300s: ", model->files[0]);
}

bool pack_model(const Model *model, const PackOptions *options, Pack *pack, Error *err)
{
    size_t count = (size_t)model->animation_count;
    *pack = (Pack){.clips = memory_new(sizeof *pack->clips * count)};
    Packer packer = {model, options, .error = options->error / options->scale};
    Buffer *streams = ARENA_NEW(&packer.scratch, Buffer, count);
    packer.skeleton = model_build_skeleton(&packer.scratch, model, (SkeletonExtras){0}, err);
    bool done =
        packer.skeleton &&
        glb_copy(&pack->file, model,
                 &(GlbChanges){PACK_GENERATOR, options->meshes_name, .meshes = &pack->meshes},
                 err) &&
        pack_clips(&packer, streams, pack->clips, err);
    if (done)
        pack_add_clips(&pack->file, model, SPARE * packer.error, streams);
    done = done && reads_back(model, buffer_bytes(&pack->file), err);
    for (size_t i = 0; i < count; i++)
        buffer_free(&streams[i]);
    arena_free(&packer.scratch);
    if (!done)
        pack_free(pack);
    return done;
}

void pack_free(Pack *pack)
{
    buffer_free(&pack->file);
    buffer_free(&pack->meshes);
    free(pack->clips);
    pack->clips = NULL;
}
