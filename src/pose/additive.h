/* Differences between poses: additive clips, and the offsets that decay during inertialization.
 */
#pragma once
#include "pose/clip.h"

/* The clip as changes from the pose `reference`, in `arena`. Its rotations are
 * inverse(reference) * sample in each joint's own space, or with `model_space` the rotation from
 * one to the other in the model's. */
const Clip *clip_make_additive(Arena *arena, const Skeleton *skeleton, const Clip *clip,
                               const Row *reference, bool model_space);

/* What the offset kernel must add to `from` to give `to`, in `arena`. Offsets are vectors: they
 * can be scaled and subtracted row by row. */
Row *pose_measure_offset(Arena *arena, const Skeleton *skeleton, const Row *from, const Row *to);

void pose_subtract_rows(const Skeleton *skeleton, Row *pose, const Row *other);
void pose_scale_offset(const Skeleton *skeleton, Row *offset, float factor);

/* Whether an offset is no more than rounding noise. */
bool pose_offset_is_nil(const Skeleton *skeleton, const Row *offset);
