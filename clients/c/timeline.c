/* The jitter buffer: recent frames, and which moment of the world to show when. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "decode.h"
#include "frames.h"

/* Seconds of frames that are kept beyond the delay, and the most frames in all. */
static const double SPARE_TIME = 0.25, DEFAULT_JITTER = 0.05;
enum { MAX_FRAMES = 256 };

/* The fraction of its error that the clock corrects with each frame. Delays only ever make a frame
 * late, so an early one carries more information. */
static const double EARLY_PULL = 0.1, LATE_PULL = 0.02;

/* Seconds in which it corrects an error that every kept frame shows: a change of latency. */
static const double SETTLING_TIME = 0.2;

typedef struct {
    Arena arena;
    AnimdFrame frame;
    double lead;   /* as estimated from this frame alone */
    bool follows;  /* the frame before it, so that the two may be blended */
    bool has_held; /* actors, whose poses are those of earlier frames */
} Kept;

struct AnimdTimeline {
    double asked_delay, delay;
    double lead;      /* of the world's clock over the caller's, for a frame that is on time */
    double shown;     /* the latest world time that was sampled */
    uint32_t slowest; /* the longest interval that any actor has had */
    LIST(Kept) frames;
    Arena spare, scratch;
    AnimdFrame result;
};

AnimdTimeline *animd_timeline_new(double delay)
{
    AnimdTimeline *timeline = memory_new(sizeof *timeline);
    timeline->asked_delay = delay;
    return timeline;
}

/* Its memory serves the next frame. */
static void drop_frame(AnimdTimeline *timeline, int index)
{
    Kept *kept = &timeline->frames.items[index];
    if (kept->frame.recipes)
        playback_release(kept->frame.recipes->playback);
    arena_free(&timeline->spare);
    timeline->spare = kept->arena;
    memmove(kept, kept + 1, sizeof *kept * (size_t)(--timeline->frames.count - index));
}

static void drop_all(AnimdTimeline *timeline)
{
    while (timeline->frames.count)
        drop_frame(timeline, timeline->frames.count - 1);
}

void animd_timeline_free(AnimdTimeline *timeline)
{
    if (!timeline)
        return;
    drop_all(timeline);
    arena_free(&timeline->spare);
    arena_free(&timeline->scratch);
    free(timeline->frames.items);
    free(timeline);
}

/* There must be one. */
static const AnimdFrame *newest(const AnimdTimeline *timeline)
{
    return &timeline->frames.items[timeline->frames.count - 1].frame;
}

static void settle(AnimdTimeline *timeline, double lead, double elapsed)
{
    double least = lead, most = lead;
    for (int i = 0; i < timeline->frames.count; i++) {
        least = MIN(least, timeline->frames.items[i].lead);
        most = MAX(most, timeline->frames.items[i].lead);
    }
    double error = CLAMP(timeline->lead, least, most) - timeline->lead;
    timeline->lead += error * MIN(elapsed / SETTLING_TIME, 1);
}

static void follow_clock(AnimdTimeline *timeline, double time, double lead)
{
    double error = lead - timeline->lead;
    if (!timeline->frames.count || error > SPARE_TIME) {
        timeline->lead = lead;
        return;
    }
    if (error < -timeline->delay) /* The world paused: show this frame now, and fall back. */
        timeline->lead = lead + timeline->delay;
    else
        timeline->lead += error * (error > 0 ? EARLY_PULL : LATE_PULL);
    settle(timeline, lead, time - newest(timeline)->time);
}

/* The sequence starts again with a new subscription, which may be to a new daemon. */
static bool continues(const AnimdFrame *last, const AnimdFrame *next)
{
    return last->epoch == next->epoch && next->sequence > last->sequence;
}

void animd_timeline_add(AnimdTimeline *timeline, const AnimdFrame *frame, double now)
{
    bool follows = timeline->frames.count && continues(newest(timeline), frame);
    if (timeline->frames.count && frame->time < newest(timeline)->time)
        drop_all(timeline);
    if (!timeline->frames.count)
        timeline->shown = -INFINITY;
    bool has_held = false;
    for (int i = 0; i < frame->actor_count; i++) {
        has_held |= frame->actors[i].age != 0;
        timeline->slowest = MAX(timeline->slowest, frame->actors[i].interval);
    }
    double ticks = (double)frame->interval + MAX(frame->interval, timeline->slowest);
    double usual = ticks / frame->tick_rate + DEFAULT_JITTER;
    timeline->delay = timeline->asked_delay >= 0 ? timeline->asked_delay : usual;
    follow_clock(timeline, frame->time, frame->time - now);
    if (frame->recipes)
        playback_keep(playback_retain(frame->recipes->playback), timeline->delay + SPARE_TIME);
    double oldest = frame->time - timeline->delay - SPARE_TIME;
    while (timeline->frames.count >= MAX_FRAMES ||
           (timeline->frames.count > 1 && timeline->frames.items[1].frame.time <= oldest))
        drop_frame(timeline, 0);
    Kept kept = {.arena = timeline->spare,
                 .lead = frame->time - now,
                 .follows = follows,
                 .has_held = has_held};
    timeline->spare = (Arena){0};
    arena_rewind(&kept.arena, (ArenaMark){0});
    kept.frame = frame_copy(&kept.arena, frame);
    LIST_PUSH(timeline->frames, kept);
}

const AnimdFrame *animd_timeline_at(AnimdTimeline *timeline, double time)
{
    if (!timeline->frames.count)
        return NULL;
    const Kept *first = timeline->frames.items, *last = first + timeline->frames.count - 1;
    const Kept *from = last;
    while (from > first && from->frame.time > time)
        from--;
    if (from == last || !(time > from->frame.time || (time == from->frame.time && from->has_held)))
        return &from->frame;
    arena_rewind(&timeline->scratch, (ArenaMark){0});
    const AnimdFrame *frames[MAX_FRAMES] = {&from->frame};
    int count = 1;
    for (; from + count <= last && from[count].follows; count++)
        frames[count] = &from[count].frame;
    timeline->result =
        count > 1 ? frame_blend(&timeline->scratch, frames, count, time) : from->frame;
    timeline->result.time = time;
    return &timeline->result;
}

const AnimdFrame *animd_timeline_sample(AnimdTimeline *timeline, double now)
{
    if (!timeline->frames.count)
        return NULL;
    double time = MIN(now + timeline->lead - timeline->delay, newest(timeline)->time);
    timeline->shown = MAX(timeline->shown, time);
    return animd_timeline_at(timeline, timeline->shown);
}
