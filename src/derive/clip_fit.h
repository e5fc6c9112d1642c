/* Fits a clip to a model: retargets it if it is another skeleton's, mirrors it, and corrects it.
 * Scripts and `animd retarget` both use this. */
#pragma once
#include "model/model.h"
#include "retarget/joint_offsets.h"
#include "retarget/soles.h"

typedef enum { RETARGET_IF_DIFFERENT, RETARGET_ALWAYS, RETARGET_NEVER } RetargetWhen;

typedef struct {
    RetargetWhen retarget;
    AvatarEntries source_map, model_map;
    float unit;         /* from the source's lengths to the model's, where names are matched */
    bool z_up;          /* of the source */
    int root_node;      /* the model's node that root motion is taken from, or -1 */
    bool floats;        /* the feet are not held to the floor */
    const Hull **hulls; /* where the model's are kept from clip to clip, in the results' arena */
    bool mirror;
    const JointOffset *corrections;
    int correction_count;
} FitSettings;

/* Replaces `clip`, an animation of `source`, with one of `model` that lives in `arena` and may
 * share the original's keys. The two models may be one. */
bool clip_fit(Arena *arena, const Model *model, const Model *source, const FitSettings *settings,
              ModelAnimation *clip, Error *err);
