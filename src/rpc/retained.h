/* What a long read takes from its world, so that it can finish while the world runs on. */
#pragma once
#include "history/history_time.h"
#include "model/model.h"
#include "rpc/method.h"
#include "script/script.h"

typedef struct {
    Arena arena;
    Script *script; /* the version that was running */
    HistoryTime when;
    const void *data; /* the handler's own, in `arena` or the script */
} Retained;

/* Keeps the script, and the frames of `when` unless it is NULL, until the request ends. If the
 * handler then succeeds, `rest` is called with no session. */
Retained *call_go_on_unlocked(Call *call, MethodHandler *rest, const HistoryTime *when);

/* For a `rest`, and others may run meanwhile. The result lasts as long as the script. */
const Model *call_open_meshes(Call *call, const Character *character);

/* Returns the entry that the script's cache has for that key, whose bytes then never change. If it
 * has none, this one takes that place, unless it is empty. Takes over its bytes. */
CacheEntry call_share_cached(Call *call, CacheEntry entry);

static inline Retained *call_retained(const Call *call)
{
    return call->continuation->kept;
}
