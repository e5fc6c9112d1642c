#include "scheduler/world_files.h"

#include <string.h>

#include "base/path.h"
#include "rpc/model_url.h"
#include "session/replay.h"

static void list_model_files(WorldFiles *files, const Session *session, ServedModel served)
{
    const ServedModel *model = &served;
    const char *folder = path_folder(&files->arena, model->path);
    for (int i = -1; i < model->references->count; i++) {
        const char *reference = i < 0 ? NULL : model->references->items[i];
        const char *route = model_route(&files->arena, session->name, model, reference);
        const char *path = reference ? path_join(&files->arena, folder, reference)
                                     : arena_text(&files->arena, model->path);
        Bytes contents = reference ? (Bytes){0} : bytes_copy(&files->arena, model->glb);
        /* A recording may name any path, so a replay never reads the disk. */
        const Replay *replay = session->replay;
        if (replay && !contents.size)
            contents = replay_file(replay, path);
        if (route && (contents.size || !replay))
            LIST_PUSH(files->models, (ModelFile){route, path, contents});
    }
}

WorldFiles world_files_of(const Session *session)
{
    const WorldDefinition *definition = session->world->definition;
    WorldFiles files = {0};
    for (int i = 0; i < session->files.count; i++)
        LIST_PUSH(files.sources, arena_text(&files.arena, session->files.items[i]));
    for (int i = 0; i < definition->character_names.count; i++)
        list_model_files(&files, session, character_model(&definition->characters[i]));
    for (int i = 0; i < definition->levels.names.count; i++) {
        if (definition->levels.items[i].first_with_model == i)
            list_model_files(&files, session, level_model(&definition->levels, i));
    }
    return files;
}

void world_files_free(WorldFiles *files)
{
    arena_free(&files->arena);
    free(files->sources.items);
    free(files->models.items);
}

/* A model may spell + and ; unescaped, and libwebsockets reads those as a space and as &. */
static bool is_misread_as(const char *route, const char *asked)
{
    for (; *route; route++, asked++) {
        if (*asked != *route && !(*route == '+' && *asked == ' ') &&
            !(*route == ';' && *asked == '&'))
            return false;
    }
    return !*asked;
}

const ModelFile *world_files_find(const WorldFiles *files, const char *route,
                                  const ModelFile *found)
{
    for (int i = 0; i < files->models.count; i++) {
        const ModelFile *file = &files->models.items[i];
        if (found ? strcmp(file->route, route) == 0 : is_misread_as(file->route, route))
            found = file;
    }
    return found;
}
