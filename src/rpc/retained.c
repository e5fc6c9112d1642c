#include "rpc/retained.h"

#include <assert.h>

static void release(void *kept)
{
    Retained *retained = kept;
    if (retained->when.from)
        history_frame_release((HistoryFrame *)retained->when.from);
    if (retained->when.to)
        history_frame_release((HistoryFrame *)retained->when.to);
    script_free(retained->script);
    arena_free(&retained->arena);
    free(retained);
}

Retained *call_go_on_unlocked(Call *call, MethodHandler *rest, const HistoryTime *when)
{
    assert(!call->continuation->kept);
    Retained *retained = memory_new(sizeof *retained);
    *retained =
        (Retained){.script = call->session->script, .when = when ? *when : (HistoryTime){0}};
    script_hooks(retained->script).retain(retained->script);
    if (retained->when.from)
        ((HistoryFrame *)retained->when.from)->references++;
    if (retained->when.to)
        ((HistoryFrame *)retained->when.to)->references++;
    *call->continuation =
        (Continuation){.unfinished = true, .rest = rest, .kept = retained, .release = release};
    return retained;
}
