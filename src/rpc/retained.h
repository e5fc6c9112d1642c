/* What a long read takes from its world, so that it can finish while the world runs on. */
#pragma once
#include "history/history_time.h"
#include "rpc/method.h"

typedef struct {
    Arena arena;
    Script *script; /* the version that was running */
    HistoryTime when;
    const void *data; /* the handler's own, in `arena` or the script */
} Retained;

/* Keeps the script, and the frames of `when` unless it is NULL, until the request ends. If the
 * handler then succeeds, `rest` is called with no session. */
Retained *call_go_on_unlocked(Call *call, MethodHandler *rest, const HistoryTime *when);

static inline Retained *call_retained(const Call *call)
{
    return call->continuation->kept;
}
