#include "character/moving_joints.h"

/* Blending in model space rotates a joint against its parent, whether or not a clip does. */
static bool blends_in_model_space(const Character *character)
{
    bool any = false;
    for (int i = 0; i < character->graph.layer_names.count; i++)
        any |= character->library.layers[i].model_space;
    return any;
}

static bool is_moved(const Character *character, int group)
{
    bool moved = blends_in_model_space(character);
    for (int i = 0; i < character->clip_count; i++)
        moved |= !character->library.clips[i]->still_groups[group];
    for (int i = 0; i < character->rigging.stage_count; i++)
        moved |= character->rigging.stages[i].writes[group];
    return moved;
}

const bool *character_moving_groups(Arena *arena, const Character *character, int sets)
{
    bool *moving = ARENA_NEW(arena, bool, character->skeleton->group_count + 1);
    for (int group = 0; group < character->skeleton->group_count; group++)
        moving[group] = is_moved(character, group);
    for (const Physics *set = character->physics; set < character->physics + sets; set++) {
        for (int i = 0; i < set->result_count; i++)
            moving[set->results[i].joint / LANES] = true;
    }
    return moving;
}
