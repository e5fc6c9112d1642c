/* The last request of each of a world's recent clients, and its reply. A client that cannot tell
 * whether a request arrived sends it again, and it still runs once. Thread-safe. */
#pragma once
#include <uv.h>

#include "fleet/subjects.h"

typedef struct {
    uint64_t client, number;
    Buffer reply;
} CachedReply;

typedef struct {
    uv_mutex_t lock;
    LIST(CachedReply) clients; /* the latest is last */
    size_t bytes;
} ReplyCache;

void reply_cache_init(ReplyCache *cache);
void reply_cache_free(ReplyCache *cache);

/* Returns whether the request is new, and notes it. If not, adds its reply to `reply`, if there is
 * one yet. */
bool reply_cache_admit(ReplyCache *cache, const RequestTag *tag, Buffer *reply);

void reply_cache_put(ReplyCache *cache, const RequestTag *tag, Bytes reply);
