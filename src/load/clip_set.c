#include "load/clip_set.h"

#include "pose/quantize.h"

ClipSet clip_set_quantize(Arena *arena, const ClipSet *original)
{
    const Skeleton *skeleton = skeleton_copy(arena, original->skeleton);
    const Clip **clips = ARENA_NEW(arena, const Clip *, original->count);
    for (int i = 0; i < original->count; i++) {
        Clip clip = *original->clips[i];
        clip.neutral =
            clip.neutral == original->skeleton->identity ? skeleton->identity : skeleton->rest;
        clips[i] = clip_quantize(arena, skeleton, &clip, original->max_error);
    }
    return (ClipSet){skeleton, clips, original->count, original->max_error};
}
