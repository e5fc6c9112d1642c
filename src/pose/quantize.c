#include "pose/quantize.h"

#include "math/exact.h"
#include "pose/pose_error.h"

static const float PART_OF_SIZE = 1e-4f, TURN_TOLERANCE = (float)(0.02 * PI / 180);
static const float SCALAR_TOLERANCE = 5e-5f;

/* Keys that take less than this are left exact. */
enum { SMALL_KEYS = 4096 };

static bool is_within_error(const Skeleton *skeleton, const Clip *clip, float max_error)
{
    Arena scratch = {0};
    const Clip *halved = clip_copy(&scratch, skeleton, clip, true);
    ErrorMeter meter = error_meter_start(&scratch, skeleton, 0);
    float size = error_meter_size(&meter), tolerance = PART_OF_SIZE * size;
    meter.shell = POSE_ERROR_SHELL * size / 2; /* in any units, as if it were two metres tall */
    Row *wanted = arena_take(&scratch, pose_size(skeleton));
    Row *got = arena_take(&scratch, pose_size(skeleton));
    for (int frame = 0; frame < clip->frame_count; frame++) {
        clip_unpack_frame(clip, skeleton, frame, wanted);
        clip_unpack_frame(halved, skeleton, frame, got);
        error_meter_compare(&meter, wanted, got);
    }
    arena_free(&scratch);
    return meter.worst.distance <= tolerance && meter.worst.turn <= TURN_TOLERANCE &&
           meter.worst.scalar <= SCALAR_TOLERANCE &&
           (max_error == 0 ||
            (meter.worst.distance <= max_error && meter.worst.scalar <= max_error));
}

const Clip *clip_quantize(Arena *arena, const Skeleton *skeleton, const Clip *clip, float max_error)
{
    bool large = clip->frame_size * (size_t)clip->frame_count >= SMALL_KEYS;
    return clip_copy(arena, skeleton, clip, large && is_within_error(skeleton, clip, max_error));
}
