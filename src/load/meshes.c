#include "load/meshes.h"

#include <string.h>

#include "asset/model_file.h"
#include "script/interpreter.h"

const Model *script_open_meshes(Script *script, const char *path, Error *err)
{
    for (int i = 0; i < script->models.count; i++) {
        const OpenModel *open = &script->models.items[i];
        if (open->model->wants_meshes && strcmp(open->path, path) == 0)
            return open->model;
    }
    Model *model = model_load_meshes(script->access, path, err);
    watchdog_excuse();
    if (model)
        LIST_PUSH(script->models, (OpenModel){.path = memory_copy_text(path), .model = model});
    return model;
}
