#include "load/meshes.h"

#include <string.h>

#include "asset/model_file.h"
#include "load/loader.h"
#include "script/watchdog.h"

const Model *script_open_meshes(Script *script, const char *path, Error *err)
{
    for (int i = 0; i < script->loader->models.count; i++) {
        const OpenModel *open = &script->loader->models.items[i];
        if ((open->model->wants_meshes || !*path) && strcmp(open->path, path) == 0)
            return open->model;
    }
    FileAccess files = script->loader->access;
    Model *model = *path ? model_load_meshes(files, path, err) : model_new_empty(files);
    watchdog_charge_outer();
    if (model)
        LIST_PUSH(script->loader->models,
                  (OpenModel){.path = memory_copy_text(path), .model = model});
    return model;
}
