#include "load/meshes.h"

#include <string.h>

#include "script/interpreter.h"

const Model *script_open_meshes(Script *script, const char *path, Error *err)
{
    for (int i = 0; i < script->models.count; i++) {
        const OpenModel *open = &script->models.items[i];
        if (open->model->wants_meshes && strcmp(open->path, path) == 0)
            return open->model;
    }
    /* The fence is up while the script loads, and must go up again for a later read. */
    bool loading = !script->world;
    allowed_roots_raise(&script->fence);
    Model *model = model_load_meshes(path, err);
    watchdog_excuse();
    allowed_roots_raise(loading ? &script->fence : NULL);
    if (model)
        LIST_PUSH(script->models, (OpenModel){.path = memory_copy_text(path), .model = model});
    return model;
}
