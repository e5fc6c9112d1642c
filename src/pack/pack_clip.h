/* A clip as a pack stores it: tracks of curves on one time line, each measured from the rest pose.
 */
#pragma once
#include "model/model.h"
#include "pack/pack_curve.h"

/* A rotation is three curves: the modified Rodrigues parameters of the rotation from rest. */
typedef struct {
    ChannelKind kind;
    int node;
    int curve_count;
    Curve *curves;
} PackedTrack;

typedef struct {
    int frame_count; /* at least 2 */
    float *times;
    PackedTrack *tracks; /* in order of node, then kind */
    int track_count;
} PackedClip;

static inline int packed_curve_count(const ModelNode *node, ChannelKind kind)
{
    return kind == CHANNEL_SCALARS ? node->morph_count : 3;
}

/* Writes the floats that a channel holds at `frame`. */
void packed_track_value(const Model *model, const PackedTrack *track, int frame, int frame_count,
                        float *value);

/* In metres, or rather the file's units. */
typedef struct {
    float distance; /* of a point `shell` out from any joint, in model space */
    float shell;
    float turn, morph;
    bool splines;
    void (*progress)(void *context, double part_done);
    void *context;
} PackBounds;

/* Compresses one of the model's animations, which `clip` is baked from. The result is in `arena`.
 * It meets the bounds at each frame and half way between them, unless floats cannot. */
PackedClip packed_clip_fit(Arena *arena, const Model *model, int animation,
                           const Skeleton *skeleton, const Clip *clip, PackBounds bounds);

void packed_clip_write(Buffer *out, const Model *model, int node_count, PackedClip clip);

/* Sets the channels and duration of `animation`, in `arena`. `*allowance` is how many more floats
 * the file's size justifies. */
bool packed_clip_read(Arena *arena, const Model *model, int node_count, Bytes bytes,
                      size_t *allowance, ModelAnimation *animation, Error *err);
