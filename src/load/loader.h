/* The state of loading a Script: its file access, its open models and its clips. The models and
 * clips are kept afterwards. */
#pragma once
#include "compiled/table_record.h"
#include "load/shared_clips.h"
#include "load/shared_files.h"
#include "model/model.h"
#include "retarget/soles.h"
#include "script/interpreter.h"

typedef struct {
    char *path;
    Model *model;
    const Hull *hulls; /* NULL until a clip is retargeted to it */
} OpenModel;

struct Loader {
    AllowedRoots roots;
    FileAccess access; /* with those roots */
    SharedFiles shared;
    LIST(const ClipSet *) clip_sets; /* that the definition points into */
    LIST(const LevelTree *) trees;   /* likewise */
    LIST(OpenModel) models; /* while loading, and later those whose meshes a client asks for */
    PathList *paths;        /* while loading: those that were read or looked for; may be NULL */
    Arena load_arena;       /* while loading: clips that are not yet quantized */
    TableRecord record;     /* while loading: of the character being read */
};

static inline Loader *loader_of(lua_State *lua)
{
    return script_of(lua)->loader;
}
