#include "world/levels.h"

#include "world/actor_table.h"

LevelSet world_levels(World *world, const Actor *reader, Arena *scratch)
{
    const Levels *levels = &world->definition->levels;
    if (levels->fixed.count == levels->names.count)
        return levels->fixed;
    PlacedLevel *placed = ARENA_TAKE(scratch, PlacedLevel, levels->names.count);
    const PlacedLevel *fixed = levels->fixed.items;
    int count = 0;
    for (int i = 0; i < levels->names.count; i++) {
        const Level *level = &levels->items[i];
        if (!level->actor) {
            placed[count++] = *fixed++;
            continue;
        }
        const Actor *carrier =
            world_seek_actor(world, reader ? reader->id : world_caller(world), level->actor);
        if (carrier && carrier->started && carrier != reader)
            placed[count++] = level_place(
                level->tree, placement_compose(carrier->placement, level->placement), i, carrier->id);
    }
    return (LevelSet){placed, count};
}
