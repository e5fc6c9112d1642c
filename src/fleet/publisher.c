/* The publisher thread: sends replies and frames. What NATS cannot take now is dropped. */
#include <string.h>

#include "fleet/node.h"

struct OutgoingMessage {
    OutgoingMessage *next;
    OwnedWorld *owned;
    MessageHeaders headers;
    size_t size;
    uint8_t body[]; /* followed by the strings of `headers` */
};

static const char *copy_string(char **room, const char *text)
{
    if (!text)
        return NULL;
    char *kept = *room;
    *room = stpcpy(kept, text) + 1;
    return kept;
}

OutgoingMessage *outgoing_new(OwnedWorld *owned, MessageHeaders headers, Bytes head, Bytes body)
{
    size_t size = head.size + body.size;
    size_t texts = strlen(headers.subject) + (headers.reply ? strlen(headers.reply) : 0) + 2;
    OutgoingMessage *outgoing = memory_resize(NULL, sizeof *outgoing + size + texts);
    *outgoing = (OutgoingMessage){.owned = owned_retain(owned), .headers = headers, .size = size};
    if (head.size)
        memcpy(outgoing->body, head.data, head.size);
    if (body.size)
        memcpy(outgoing->body + head.size, body.data, body.size);
    char *room = (char *)outgoing->body + size;
    outgoing->headers.subject = copy_string(&room, headers.subject);
    outgoing->headers.reply = copy_string(&room, headers.reply);
    outgoing->headers.term = owned->term;
    return outgoing;
}

void outgoing_free(OutgoingMessage *outgoing)
{
    owned_release(outgoing->owned);
    free(outgoing);
}

void outgoing_post(OutgoingMessage *outgoing)
{
    FleetNode *node = outgoing->owned->node;
    RequestTag tag;
    if (request_tag_parse(outgoing->headers.subject, &tag) && tag.term == outgoing->owned->term)
        reply_cache_put(&outgoing->owned->replies, &tag, (Bytes){outgoing->body, outgoing->size});
    uv_mutex_lock(&node->lock);
    bool taken = !node->output_stopped;
    if (taken) {
        outgoing->owned->queued += sizeof *outgoing + outgoing->size;
        *node->outgoing_messages_end = outgoing;
        node->outgoing_messages_end = &outgoing->next;
        uv_cond_signal(&node->has_outgoing_messages);
    }
    uv_mutex_unlock(&node->lock);
    if (!taken)
        outgoing_free(outgoing);
}

/* NULL once `output_stopped` is set. */
static OutgoingMessage *take_outgoing_messages(FleetNode *node)
{
    uv_mutex_lock(&node->lock);
    while (!node->outgoing_messages && !node->output_stopped)
        uv_cond_wait(&node->has_outgoing_messages, &node->lock);
    OutgoingMessage *outgoing_messages = node->outgoing_messages;
    node->outgoing_messages = NULL;
    node->outgoing_messages_end = &node->outgoing_messages;
    uv_mutex_unlock(&node->lock);
    return outgoing_messages;
}

void publisher_run(void *context)
{
    FleetNode *node = context;
    for (OutgoingMessage *outgoing, *next; (outgoing = take_outgoing_messages(node));) {
        for (; outgoing; outgoing = next) {
            next = outgoing->next;
            if (owned_may_publish(outgoing->owned) &&
                link_publish(&node->traffic, &outgoing->headers,
                             (Bytes){outgoing->body, outgoing->size}))
                traffic_count(&node->connections->traffic, TRAFFIC_BYTES_SENT, outgoing->size);
            outgoing->owned->queued -= sizeof *outgoing + outgoing->size;
            outgoing_free(outgoing);
        }
    }
    nats_ReleaseThreadMemory();
}
