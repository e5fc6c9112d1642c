/* A character's bones for VMC, which are worked out only if the daemon sends that. */
#include "derive/model_vmc_skeleton.h"
#include "load/native.h"

void read_vmc_skeleton(const TableReader *reader, Character *character)
{
    if (!script_of(reader->lua)->options.vmc_skeletons)
        return;
    const AvatarEntries overrides = read_avatar_entries(reader, "avatar_entries");
    Arena scratch = {0};
    Error err;
    const Avatar *avatar = model_avatar(&scratch, reader->model, overrides, &err);
    if (avatar)
        character->vmc_skeleton = model_vmc_skeleton(reader->arena, reader->model, avatar,
                                                     reader->skeleton, character->scale);
    arena_free(&scratch);
}
