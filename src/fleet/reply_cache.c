#include "fleet/reply_cache.h"

#include <string.h>

#include "base/memory.h"

enum { MAX_CLIENTS = 4096, MAX_BYTES = 4 << 20 };

void reply_cache_init(ReplyCache *cache)
{
    *cache = (ReplyCache){0};
    uv_mutex_init(&cache->lock);
}

static void drop_reply(ReplyCache *cache, CachedReply *entry)
{
    cache->bytes -= entry->reply.size;
    buffer_free(&entry->reply);
    entry->has_reply = false;
}

void reply_cache_free(ReplyCache *cache)
{
    for (int i = 0; i < cache->clients.count; i++)
        drop_reply(cache, &cache->clients.items[i]);
    free(cache->clients.items);
    uv_mutex_destroy(&cache->lock);
}

static CachedReply *find(ReplyCache *cache, uint64_t client)
{
    for (int i = cache->clients.count - 1; i >= 0; i--) {
        if (cache->clients.items[i].client == client)
            return &cache->clients.items[i];
    }
    return NULL;
}

static void remove_client(ReplyCache *cache, CachedReply *entry)
{
    drop_reply(cache, entry);
    const CachedReply *last = &cache->clients.items[--cache->clients.count];
    memmove(entry, entry + 1, sizeof *entry * (size_t)(last - entry));
}

RequestState reply_cache_admit(ReplyCache *cache, const RequestTag *tag, Buffer *reply)
{
    uv_mutex_lock(&cache->lock);
    CachedReply *entry = find(cache, tag->client);
    RequestState state = REQUEST_SEEN;
    if (!entry || tag->number > entry->number) {
        state = REQUEST_NEW;
        if (entry || cache->clients.count == MAX_CLIENTS)
            remove_client(cache, entry ? entry : cache->clients.items);
        LIST_PUSH(cache->clients, (CachedReply){tag->client, .number = tag->number});
    } else if (tag->number == entry->number && entry->has_reply) {
        state = REQUEST_ANSWERED;
        buffer_add(reply, entry->reply.data, entry->reply.size);
    }
    uv_mutex_unlock(&cache->lock);
    return state;
}

/* The oldest replies make room. Their requests are still not run again. */
void reply_cache_put(ReplyCache *cache, const RequestTag *tag, Bytes reply)
{
    uv_mutex_lock(&cache->lock);
    CachedReply *entry = find(cache, tag->client);
    if (entry && entry->number == tag->number && !entry->has_reply) {
        for (int i = 0; i < cache->clients.count && cache->bytes > MAX_BYTES; i++)
            drop_reply(cache, &cache->clients.items[i]);
        buffer_add(&entry->reply, reply.data, reply.size);
        entry->has_reply = true;
        cache->bytes += reply.size;
    }
    uv_mutex_unlock(&cache->lock);
}
