#include "stream/clip_curves.h"

#include "base/memory.h"
#include "pose/dominant_clips.h"

/* Times are in milliseconds, since a packed curve is only good to a thousandth. */
static const char *const FIELDS[] = {"clip", "ms", "length", "weight"};

enum { FIELD_COUNT = COUNT_OF(FIELDS), CURVE_COUNT = FIELD_COUNT * MAX_DOMINANT_CLIPS };

const Skeleton *clip_curves_skeleton(Arena *arena)
{
    const char *names[CURVE_COUNT];
    for (int i = 0; i < CURVE_COUNT; i++)
        names[i] = arena_format(arena, "%s.%d", FIELDS[i % FIELD_COUNT], i / FIELD_COUNT);
    return skeleton_build(arena, &(SkeletonSpec){.curve_names = names, .curve_count = CURVE_COUNT});
}

const Row *clip_curves_pose(const Skeleton *skeleton, const Actor *actor, Arena *scratch)
{
    const PoseLibrary *library = &actor->character->library;
    DominantClips clips =
        recipe_dominant_clips(library, (Recipe){actor->ops, actor->op_count}, scratch);
    Row *pose = pose_copy(scratch, skeleton, skeleton->rest);
    for (int slot = 0; slot < clips.count; slot++) {
        DominantClip playing = clips.items[slot];
        const float values[FIELD_COUNT] = {(float)playing.clip, 1000 * playing.time,
                                           1000 * library->clips[playing.clip]->duration,
                                           playing.weight};
        for (int i = 0; i < FIELD_COUNT; i++)
            pose_set_scalar(skeleton, pose, slot * FIELD_COUNT + i, values[i]);
    }
    return pose;
}
