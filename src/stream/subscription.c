/* stream_frames.c and stream_events.c have the rest of subscription.h. */
#include "stream/subscription.h"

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
