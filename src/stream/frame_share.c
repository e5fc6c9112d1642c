#include "stream/frame_share.h"

#include "os/threads.h"

/* The unit of cost is a byte of a group's last key frame. */
enum { LEAST_COST = 256 };

static double cost_of(const SubscriberGroup *group)
{
    return (double)MAX(group->members.items[0].key_size, (size_t)LEAST_COST);
}

static bool is_sent_now(const Stream *stream, const SubscriberGroup *group, bool *has_controller)
{
    bool takes_frames = false;
    *has_controller = false;
    for (int i = 0; i < group->members.count; i++) {
        const Subscription *member = &group->members.items[i];
        if (member->frames == FRAMES_OFF || member->frames == FRAMES_BEHIND)
            continue;
        takes_frames = true;
        *has_controller |= !member->is_rationed;
    }
    return takes_frames &&
           stream->world->tick % frame_source_settings(group->source)->interval == 0;
}

/* A debt is paid off by the following ticks, so that a frame of any cost is sent some time. */
static void take_turns(Stream *stream, double allowed, int count)
{
    FrameShare *share = &stream->share;
    double equal_part = allowed / count, left = allowed;
    for (int i = 0; i < stream->groups.count; i++) {
        SubscriberGroup *group = &stream->groups.items[i];
        if (group->sits_out && cost_of(group) <= equal_part) {
            group->sits_out = false;
            left -= cost_of(group);
        }
    }
    share->credit = MIN(share->credit, 0) + left;
    for (int i = 0; i < stream->groups.count && share->credit > 0; i++) {
        share->last_served = (share->last_served + 1) % stream->groups.count;
        SubscriberGroup *group = &stream->groups.items[share->last_served];
        share->credit -= group->sits_out ? cost_of(group) : 0;
        group->sits_out = false;
    }
}

void frame_share_begin(Stream *stream)
{
    FrameShare *share = &stream->share;
    double wanted = 0;
    int count = 0;
    for (int i = 0; i < stream->groups.count; i++) {
        SubscriberGroup *group = &stream->groups.items[i];
        bool has_controller;
        group->sits_out = is_sent_now(stream, group, &has_controller) && !has_controller;
        wanted += group->sits_out ? cost_of(group) : 0;
        count += group->sits_out;
    }
    share->began_at = count ? clock_now() : 0;
    double nanoseconds = 0.5e9 / stream->world->definition->tick_rate;
    share->is_short = wanted * share->unit_time > nanoseconds;
    if (share->is_short) {
        take_turns(stream, nanoseconds / share->unit_time, count);
        return;
    }
    for (int i = 0; count && i < stream->groups.count; i++)
        stream->groups.items[i].sits_out = false;
}

void frame_share_count(Stream *stream)
{
    stream->share.planned = 0;
    for (int i = 0; stream->share.began_at && i < stream->groups.count; i++)
        stream->share.planned +=
            stream->groups.items[i].is_planned ? cost_of(&stream->groups.items[i]) : 0;
}

/* The estimate rises slowly, since a tick that the system interrupted says nothing of its cost. */
void frame_share_end(Stream *stream)
{
    FrameShare *share = &stream->share;
    if (!share->began_at || share->planned <= 0)
        return;
    double sample = (double)(clock_now() - share->began_at) / share->planned;
    /* While groups take turns, what the estimate fell short by is made up for. */
    if (share->is_short && sample > share->unit_time)
        share->credit -= share->planned * MIN(sample / share->unit_time - 1, 4);
    share->unit_time = MIN(sample, MAX(1.5 * share->unit_time, 1));
}
