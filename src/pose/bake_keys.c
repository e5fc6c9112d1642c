/* The union of the channels' key times. */
#include "pose/bake.h"

#include <string.h>

#include "math/exact.h"

/* Exporters round the same time differently from channel to channel. A key may use a frame that is
 * early by this many seconds, and by this part of the gap to its neighbours, whichever is less. */
static const float SLACK_SECONDS = 4e-6f, SLACK_OF_GAP = 5e-5f;

/* The sampler's errors add up along a chain, so chains longer than this get narrower rotations. */
enum { LONG_CHAIN = 16 };

typedef struct {
    float time, slack;
    bool jumps;
} Mark;

typedef LIST(Mark) Marks;

static double max_rotation_step(const Bake *bake)
{
    const Skeleton *skeleton = bake->skeleton;
    int *lengths = ARENA_TAKE(bake->scratch, int, skeleton->joint_count), longest = 0;
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        int parent = skeleton->parents[joint];
        lengths[joint] = parent < 0 ? 1 : lengths[parent] + 1;
        longest = MAX(longest, lengths[joint]);
    }
    return CLIP_MAX_ROTATION_DEGREES * PI / (longest > LONG_CHAIN ? 360 : 180);
}

static Mark mark_key(const Channel *channel, int key)
{
    const float *times = channel->times;
    float slack = SLACK_SECONDS;
    if (key + 1 < channel->key_count)
        slack = MIN(slack, SLACK_OF_GAP * (times[key + 1] - times[key]));
    if (key == 0)
        return (Mark){times[key], slack, false};
    float gap = times[key] - times[key - 1];
    bool sudden = channel->interpolation == INTERPOLATE_STEP || gap == 0;
    if (sudden && channel_keys_differ(channel, key - 1, key))
        return (Mark){times[key], 0, true};
    return (Mark){times[key], MIN(slack, SLACK_OF_GAP * gap), false};
}

/* Cuts by halving, so that channels with the same keys share the new frames. */
static void mark_rotation_before(Marks *marks, const Channel *channel, int key, double widest)
{
    Quat from, to;
    memcpy(from.raw, channel_key(channel, key - 1), sizeof from.raw);
    memcpy(to.raw, channel_key(channel, key), sizeof to.raw);
    double rotation = quat_angle_between(quat_normalize(from), quat_normalize(to));
    int pieces = 1;
    while (rotation > widest * pieces)
        pieces *= 2;
    double start = channel->times[key - 1], span = channel->times[key] - start;
    for (int piece = 1; piece < pieces; piece++)
        LIST_PUSH(*marks, (Mark){.time = (float)(start + span * piece / pieces)});
}

static bool mark_channel(const Bake *bake, Marks *marks, const Channel *channel, double widest)
{
    bool turns = channel->kind == CHANNEL_ROTATION && channel->interpolation == INTERPOLATE_LINEAR;
    for (int key = 0; key < channel->key_count; key++) {
        if (key == bake->frame_limit)
            return false;
        LIST_PUSH(*marks, mark_key(channel, key));
        if (turns && key > 0)
            mark_rotation_before(marks, channel, key, widest);
        if (channel->times[key] > bake->duration)
            break;
    }
    return true;
}

/* A total order, so that the result does not depend on how the C library sorts. */
static int compare_marks(const void *first, const void *second)
{
    const Mark *a = first, *b = second;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->jumps != b->jumps)
        return a->jumps ? -1 : 1;
    return (a->slack > b->slack) - (a->slack < b->slack);
}

/* No time comes before 0, so a jump there needs only the frame after it. */
static void merge_marks(const Bake *bake, Marks *marks, BakeTimes *timeline)
{
    LIST_PUSH(*marks, (Mark){.time = bake->duration});
    qsort(marks->items, (size_t)marks->count, sizeof *marks->items, compare_marks);
    LIST_PUSH(*timeline, (BakeTime){0});
    for (int i = 0; i < marks->count && marks->items[i].time <= bake->duration; i++) {
        Mark mark = marks->items[i];
        if (mark.time - timeline->items[timeline->count - 1].time <= mark.slack)
            continue;
        if (mark.jumps)
            LIST_PUSH(*timeline, (BakeTime){mark.time, true});
        LIST_PUSH(*timeline, (BakeTime){mark.time, false});
    }
}

bool bake_list_keys(const Bake *bake, BakeTimes *timeline)
{
    Marks marks = {0};
    double widest = max_rotation_step(bake);
    bool fits = true;
    for (int i = 0; i < bake->moving_count && fits; i++)
        fits = mark_channel(bake, &marks, &bake->moving[i], widest);
    if (fits)
        merge_marks(bake, &marks, timeline);
    free(marks.items);
    return fits && timeline->count <= bake->frame_limit;
}
