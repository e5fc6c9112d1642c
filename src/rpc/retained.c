#include "rpc/retained.h"

#include <assert.h>

#include "load/meshes.h"

static void release(void *kept)
{
    Retained *retained = kept;
    if (retained->when.from)
        history_frame_release((HistoryFrame *)retained->when.from);
    if (retained->when.to)
        history_frame_release((HistoryFrame *)retained->when.to);
    for (int i = 0; i < COUNT_OF(retained->when.beside); i++) {
        if (retained->when.beside[i])
            history_frame_release((HistoryFrame *)retained->when.beside[i]);
    }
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
    for (int i = 0; i < COUNT_OF(retained->when.beside); i++) {
        if (retained->when.beside[i])
            ((HistoryFrame *)retained->when.beside[i])->references++;
    }
    *call->continuation =
        (Continuation){.unfinished = true, .rest = rest, .kept = retained, .release = release};
    return retained;
}

static void with_models_lock(const Call *call, void (*operation)(Mutex *mutex))
{
    if (call->models_lock)
        operation(call->models_lock);
}

const Model *call_open_meshes(Call *call, const Character *character)
{
    with_models_lock(call, mutex_lock);
    const Model *model =
        script_open_meshes(call_retained(call)->script, character->model_path, &call->err);
    with_models_lock(call, mutex_unlock);
    return model;
}

CacheEntry call_share_cached(Call *call, CacheEntry entry)
{
    with_models_lock(call, mutex_lock);
    CacheEntry *kept = script_cache_entry(call_retained(call)->script, entry.key);
    if (kept->bytes.size)
        buffer_free(&entry.bytes);
    else
        *kept = entry;
    entry = *kept;
    with_models_lock(call, mutex_unlock);
    return entry;
}
