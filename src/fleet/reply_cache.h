/* The last request of each of a world's recent clients, and its reply. A client that cannot tell
 * whether a request arrived sends it again, and it still runs once. Thread-safe. */
#pragma once
#include <uv.h>

#include "fleet/subjects.h"

typedef struct {
    uint64_t client, number;
    bool has_reply; /* a notification's is empty */
    Buffer reply;
} CachedReply;

typedef struct {
    uv_mutex_t lock;
    LIST(CachedReply) clients; /* the latest is last */
    size_t bytes;
} ReplyCache;

void reply_cache_init(ReplyCache *cache);
void reply_cache_free(ReplyCache *cache);

typedef enum { REQUEST_NEW, REQUEST_ANSWERED, REQUEST_SEEN } RequestState;

/* Notes a new request. For one that is answered, adds its reply to `reply`. */
RequestState reply_cache_admit(ReplyCache *cache, const RequestTag *tag, Buffer *reply);

void reply_cache_put(ReplyCache *cache, const RequestTag *tag, Bytes reply);
