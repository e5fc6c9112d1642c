/* The world's definition and its characters' physics, from the compiler's tables. */
#include <string.h>

#include "base/hash.h"
#include "script/reader.h"

static int read_joint(const Reader *reader)
{
    int node = read_int(reader, "node");
    return node < 0 ? -1 : reader->joint_of_node[node];
}

static void item_collider(const Reader *reader, void *item)
{
    *(Collider *)item =
        (Collider){read_joint(reader), read_vec3(reader, "offset"), read_value(reader, "radius")};
}

static void item_chain(const Reader *reader, void *item)
{
    Chain *chain = item;
    chain->root = read_joint(reader);
    chain->settle = read_number(reader, "settle");
    chain->colliders = READ_LIST(reader, "colliders", int, item_int, &chain->collider_count);
    memcpy(chain->at_root, READ_LIST(reader, "at_root", Value, item_value, NULL),
           sizeof chain->at_root);
    memcpy(chain->at_tip, READ_LIST(reader, "at_tip", Value, item_value, NULL),
           sizeof chain->at_tip);
}

static void read_physics(const Reader *reader, Physics *physics)
{
    Chain *chains = READ_LIST(reader, "chains", Chain, item_chain, NULL);
    physics->skeleton = reader->skeleton;
    physics->chains = chains;
    physics->chain_names = read_names(reader, "chains", "name");
    physics->colliders = READ_LIST(reader, "colliders", Collider, item_collider, NULL);
    physics->collider_names = read_names(reader, "colliders", "name");
    physics_prepare(reader->arena, physics, chains);
}

static void item_character(const Reader *outer, void *item)
{
    static const char *const modes[] = {"off", "report", "apply", NULL};
    Reader reader = *outer;
    reader.model = script_of(reader.lua)->models.items[read_int(&reader, "model")].model;
    Character *character = item;
    *character = (Character){.name = read_string(&reader, "name"),
                             .model_path = arena_text(reader.arena, reader.model->files[0]),
                             .model_references = names_build(reader.arena, reader.model->references,
                                                             reader.model->reference_count),
                             .scale = (float)read_number(&reader, "scale"),
                             .root_motion = read_choice(&reader, "root_motion", modes),
                             .on_tick = read_int(&reader, "on_tick"),
                             .on_event = read_int(&reader, "on_event"),
                             .vars = read_bytes(&reader, "vars"),
                             .description = read_bytes(&reader, "description")};
    character->live_values =
        READ_LIST(&reader, "live_values", Value, item_value, &character->live_value_count);
    read_clips(&reader, character);
    read_graph(&reader, character);
    read_physics(&reader, &character->physics);
}

void define_world(Script *script)
{
    Reader reader = {.lua = script->lua, .arena = &script->arena};
    WorldDefinition *world = &script->definition;
    world->tick_rate = reader.tick_rate = read_number(&reader, "tick_rate");
    world->physics_rate = read_number(&reader, "physics_rate");
    world->gravity = read_vec3(&reader, "gravity");
    world->random = hash_word(world->random, (uint64_t)(int64_t)read_number(&reader, "seed"));
    world->on_start = read_int(&reader, "on_start");
    world->on_tick = read_int(&reader, "on_tick");
    world->on_reload = read_int(&reader, "on_reload");
    world->characters = READ_LIST(&reader, "characters", Character, item_character, NULL);
    world->character_names = read_names(&reader, "characters", "name");
    script->world_vars = read_bytes(&reader, "vars");
    script->warn_of_hidden_state = read_int(&reader, "warn_of_hidden_state");
}
