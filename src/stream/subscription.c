/* stream_frames.c and stream_events.c have the rest of subscription.h. */
#include "stream/subscription.h"

#include <string.h>

#include "base/json_write.h"

Buffer *stream_open_notification(Stream *stream, const char *method)
{
    Buffer *head = &stream->head;
    head->size = 0;
    buffer_add_text(head, "{\"jsonrpc\":\"2.0\"");
    json_text(head, "method", method);
    json_key(head, "params");
    return head;
}

Buffer *subscription_open_notification(Stream *stream, const Subscription *subscription,
                                       const char *method)
{
    Buffer *head = stream_open_notification(stream, method);
    json_open_object(head, NULL);
    json_text(head, "world", stream->world_name);
    json_integer(head, "subscription", subscription->id);
    return head;
}

SubscriberGroup *subscriber_group_isolate(Stream *stream, SubscriberGroup *group, int member)
{
    if (group->members.count == 1)
        return group;
    Subscription *leaving = &group->members.items[member];
    SubscriberGroup own = {.source = frame_source_split(group->source)};
    LIST_PUSH(own.members, *leaving);
    memmove(leaving, leaving + 1, sizeof *leaving * (size_t)(--group->members.count - member));
    LIST_PUSH(stream->groups, own);
    return &stream->groups.items[stream->groups.count - 1];
}

size_t selected_actors_memory(const SelectedActors *actors)
{
    enum { FOR_A_JOINT = 800 };
    size_t joints = 0;
    for (int i = 0; i < actors->count; i++)
        joints += (size_t)actors->items[i].actor->character->skeleton->joint_count;
    return FOR_A_JOINT * joints;
}
