#include "load/meshes.h"

#include <string.h>

#include "asset/model_file.h"
#include "load/loader.h"
#include "script/watchdog.h"

const Model *script_open_meshes(Script *script, const char *path, Error *err)
{
    for (int i = 0; i < script->loader->models.count; i++) {
        const OpenModel *open = &script->loader->models.items[i];
        if (open->model->wants_meshes && strcmp(open->path, path) == 0)
            return open->model;
    }
    Model *model = model_load_meshes(script->loader->access, path, err);
    watchdog_charge_outer();
    if (model)
        LIST_PUSH(script->loader->models,
                  (OpenModel){.path = memory_copy_text(path), .model = model});
    return model;
}
