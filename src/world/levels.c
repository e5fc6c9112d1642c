#include "world/levels.h"

#include "world/actor_table.h"

void world_interact_with_level(World *world, uint32_t party, int level)
{
    const char *actor = world->definition->levels.items[level].actor;
    if (actor)
        world_seek_actor(world, party, actor);
}

bool actor_carries(const Actor *actor, uint32_t id)
{
    while (id && id != actor->id) {
        const Actor *carried = world_actor_with_id(actor->world, id);
        id = carried ? carried->rig->attachment.parent : 0;
    }
    return id != 0;
}

static LevelSet place_levels(const World *world, const Actor *left_out, Arena *scratch)
{
    const Levels *levels = &world->definition->levels;
    if (!levels_ride(levels))
        return levels->fixed;
    PlacedLevel *placed = ARENA_TAKE(scratch, PlacedLevel, levels->names.count);
    const PlacedLevel *fixed = levels->fixed.items;
    int count = 0;
    for (int i = 0; i < levels->names.count; i++) {
        const char *name = levels->items[i].actor;
        const Actor *carrier = name ? world_actor_named(world, name) : NULL;
        if (!name)
            placed[count++] = *fixed++;
        else if (carrier && carrier->started && !(left_out && actor_carries(left_out, carrier->id)))
            placed[count++] = level_place_on(levels, i, carrier->placement, carrier->id);
    }
    return (LevelSet){placed, count};
}

LevelSet world_placed_levels(const World *world, Arena *scratch)
{
    return place_levels(world, NULL, scratch);
}

LevelSet world_levels(World *world, const Actor *reader, Arena *scratch)
{
    const Levels *levels = &world->definition->levels;
    if (!levels_ride(levels))
        return levels->fixed;
    for (int i = 0; i < levels->names.count; i++)
        world_interact_with_level(world, reader ? reader->id : world_caller(world), i);
    return place_levels(world, reader, scratch);
}
