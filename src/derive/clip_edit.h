/* Edits a clip as a script asks: trims it, converts its units and up axis, or closes its loop.
 * Results live in `arena`, and may share memory with their inputs. */
#pragma once
#include "model/model.h"

/* The part from `start` to `end`, moved to begin at 0. */
ModelAnimation clip_trim(Arena *arena, const ModelAnimation *clip, float start, float end);

/* A model with the same nodes and `clip` as its one animation, all its lengths times `unit`, and
 * with `z_up` stood up so that its +Z is +Y. */
const Model *clip_convert(Arena *arena, const Model *model, const ModelAnimation *clip, float unit,
                          bool z_up);

/* Makes a clip of `model` end as it starts, by spreading the difference over its last `seconds`.
 * The node `root_node`, unless it is -1, keeps its horizontal travel, with `keep_yaw` its yaw, and
 * with `keep_height` its rise. */
ModelAnimation clip_close_loop(Arena *arena, const Model *model, const ModelAnimation *clip,
                               float seconds, int root_node, bool keep_yaw, bool keep_height);

/* For a joint's channel: the same motion with `before` applied outside it and `after` inside. Both
 * have an even scale, and `after` no position. */
Channel channel_reframe(Arena *arena, const Channel *channel, Transform before, Transform after);
Transform transform_reframe(Transform transform, Transform before, Transform after);

/* The floats of a transform that a joint's channel sets. */
float *transform_part(Transform *transform, ChannelKind kind);
