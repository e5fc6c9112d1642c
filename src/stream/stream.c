/* Who is subscribed. stream_frames.c and stream_events.c do the sending. */
#include <string.h>

#include "base/json_write.h"
#include "stream/subscription.h"

Stream *stream_new(const char *world_name, World *world)
{
    Stream *stream = memory_new(sizeof *stream);
    stream->world_name = world_name;
    stream->world = world;
    return stream;
}

static SubscriberGroup *audience_for(Stream *stream, const FrameSettings *settings)
{
    for (int i = 0; i < stream->audiences.count; i++) {
        if (frame_source_serves(stream->audiences.items[i].feed, settings))
            return &stream->audiences.items[i];
    }
    LIST_PUSH(
        stream->audiences,
        (SubscriberGroup){.feed = frame_source_new(stream->world_name, stream->world, settings)});
    return &stream->audiences.items[stream->audiences.count - 1];
}

void stream_subscribe(Stream *stream, Subscription subscription, const FrameSettings *settings)
{
    SubscriberGroup *audience = audience_for(stream, settings);
    subscription.peer->retain(subscription.peer);
    LIST_PUSH(audience->members, subscription);
    if (subscription.frames != FRAMES_OFF)
        audience_send_key(stream, audience, &audience->members.items[audience->members.count - 1]);
}

SubscriberGroup *stream_find(Stream *stream, const Peer *peer, int64_t id, int *member)
{
    for (int i = 0; i < stream->audiences.count; i++) {
        SubscriberGroup *audience = &stream->audiences.items[i];
        for (*member = 0; *member < audience->members.count; ++*member) {
            const Subscription *subscription = &audience->members.items[*member];
            if (subscription->peer == peer && subscription->id == id)
                return audience;
        }
    }
    return NULL;
}

int stream_count_subscriptions(const Stream *stream, const Peer *peer)
{
    int count = 0;
    for (int i = 0; i < stream->audiences.count; i++) {
        const SubscriberGroup *audience = &stream->audiences.items[i];
        for (int member = 0; member < audience->members.count; member++)
            count += audience->members.items[member].peer == peer;
    }
    return count;
}

/* An audience goes with its last member. */
void stream_unsubscribe(Stream *stream, SubscriberGroup *audience, int member)
{
    Subscription *leaving = &audience->members.items[member];
    subscription_report_loss(stream, leaving, true);
    leaving->peer->release(leaving->peer);
    memmove(leaving, leaving + 1, sizeof *leaving * (size_t)(--audience->members.count - member));
    if (audience->members.count)
        return;
    frame_source_free(audience->feed);
    free(audience->members.items);
    const SubscriberGroup *last = &stream->audiences.items[--stream->audiences.count];
    memmove(audience, audience + 1, sizeof *audience * (size_t)(last - audience));
}

static void drop_subscriptions(Stream *stream, bool closed_only)
{
    for (int i = stream->audiences.count - 1; i >= 0; i--) {
        SubscriberGroup *audience = &stream->audiences.items[i];
        for (int member = audience->members.count - 1; member >= 0; member--) {
            Peer *peer = audience->members.items[member].peer;
            if (!closed_only || peer->is_closed(peer))
                stream_unsubscribe(stream, audience, member);
        }
    }
}

static Buffer *open_notification(Stream *stream, const char *method)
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
    Buffer *head = open_notification(stream, method);
    json_open_object(head, NULL);
    json_text(head, "world", stream->world_name);
    json_integer(head, "subscription", subscription->id);
    return head;
}

void stream_notify(Stream *stream, const char *method, Bytes params)
{
    Buffer *message = open_notification(stream, method);
    json_verbatim(message, NULL, params);
    json_close_object(message);
    LIST(Peer *) told = {0};
    for (int i = 0; i < stream->audiences.count; i++) {
        const SubscriberGroup *audience = &stream->audiences.items[i];
        for (int member = 0; member < audience->members.count; member++) {
            Peer *peer = audience->members.items[member].peer;
            int at = 0;
            while (at < told.count && told.items[at] != peer)
                at++;
            if (at < told.count)
                continue;
            LIST_PUSH(told, peer);
            peer->send(peer, MESSAGE_TEXT, buffer_bytes(message), (Bytes){0});
        }
    }
    free(told.items);
}

static void report_losses(Stream *stream, bool now)
{
    for (int i = 0; i < stream->audiences.count; i++) {
        SubscriberGroup *audience = &stream->audiences.items[i];
        for (int member = 0; member < audience->members.count; member++)
            subscription_report_loss(stream, &audience->members.items[member], now);
    }
}

void stream_free(Stream *stream)
{
    Buffer params = {0};
    json_open_object(&params, NULL);
    json_text(&params, "world", stream->world_name);
    json_close_object(&params);
    report_losses(stream, true);
    stream_notify(stream, "world.destroyed", buffer_bytes(&params));
    buffer_free(&params);
    drop_subscriptions(stream, false);
    free(stream->audiences.items);
    free(stream->event_ends.items);
    buffer_free(&stream->head);
    buffer_free(&stream->event_texts);
    free(stream);
}

void stream_publish(Stream *stream, bool stepped)
{
    drop_subscriptions(stream, true);
    report_losses(stream, false);
    stream_send_events(stream);
    for (int i = 0; i < stream->audiences.count; i++) {
        SubscriberGroup *audience = &stream->audiences.items[i];
        if (stream->world->tick % frame_source_settings(audience->feed)->interval == 0)
            audience_send_frame(stream, audience, stepped);
    }
}

void stream_restart(Stream *stream)
{
    stream->epoch++;
    for (int i = 0; i < stream->audiences.count; i++)
        audience_restart(stream, &stream->audiences.items[i]);
}

bool stream_tend(Stream *stream)
{
    drop_subscriptions(stream, true);
    report_losses(stream, false);
    for (int i = 0; i < stream->audiences.count; i++) {
        SubscriberGroup *audience = &stream->audiences.items[i];
        for (int member = 0; member < audience->members.count; member++) {
            if (subscription_has_caught_up(&audience->members.items[member]))
                audience_send_key(stream, audience, &audience->members.items[member]);
        }
    }
    return stream->audiences.count > 0;
}
