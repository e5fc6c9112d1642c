/* The world's definition and its characters, from the compiler's tables. */
#include "base/hash.h"
#include "compiled/character_bytes.h"
#include "load/native.h"
#include "world/gaits.h"

static double *starting_cells(Arena *arena, const Graph *graph)
{
    double *cells =
        arena_copy(arena, graph->initial_cells, sizeof(double) * (size_t)graph->cell_count);
    for (int i = 0; i < graph->param_names.count; i++)
        param_reset(&graph->params[i], cells);
    return cells;
}

/* The rigging and the physics, with a record of what clients need of them. */
static void read_parts(TableReader reader, Character *character)
{
    Loader *loader = loader_of(reader.lua);
    double *cells = starting_cells(reader.arena, &character->graph);
    reader.cells = cells;
    reader.cell_count = character->graph.cell_count;
    reader.constraints = model_joint_constraints(reader.arena, reader.model, reader.skeleton);
    TableReader recording = reader;
    recording.record = &loader->record;
    recording.cells_read = ARENA_NEW(&loader->load_arena, bool, reader.cell_count);
    read_rigging(&recording, character);
    character->stage_inputs = READ_LIST(&reader, "stage_inputs", Value, item_value, NULL);
    read_physics(&reader, character, PHYSICS_AUTHORITATIVE);
    read_physics(&recording, character, PHYSICS_COSMETIC);
    record_leave(&loader->record);
    for (int i = 0; i < reader.cell_count; i++)
        cells[i] = recording.cells_read[i] ? cells[i] : 0;
    character->compiled = ARENA_NEW(reader.arena, CompiledCharacter, 1);
    *character->compiled = (CompiledCharacter){
        .physics_rate = script_of(reader.lua)->definition.physics_rate,
        .joint_of_node = reader.joint_of_node,
        .node_count = reader.node_count,
        .constraints = reader.constraints,
        .cells = cells,
        .levels = &script_of(reader.lua)->definition.levels,
        .tables = bytes_copy(reader.arena, buffer_bytes(&loader->record.bytes))};
    record_free(&loader->record);
}

static void item_leg_bone(const TableReader *reader, void *item)
{
    LegBone *bone = item;
    bone->share = read_number(reader, "share");
    bone->factors = READ_LIST(reader, "factors", Value, item_value, &bone->factor_count);
}

static void item_character(const TableReader *outer, void *item)
{
    static const char *const modes[] = {"off", "report", "apply", NULL};
    TableReader reader = *outer;
    reader.model = loader_of(reader.lua)->models.items[read_int(&reader, "model")].model;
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
    character->model_glb = bytes_copy(reader.arena, reader.model->as_glb);
    character->live_values =
        READ_LIST(&reader, "live_values", Value, item_value, &character->live_value_count);
    character->leg_bones =
        READ_LIST(&reader, "leg_bones", LegBone, item_leg_bone, &character->leg_bone_count);
    character->shaping_stage_count = read_int(&reader, "shaping_stage_count");
    reader.scale = character->scale;
    read_clips(&reader, character);
    Error err;
    if (!limit_allows(&script_of(reader.lua)->options.limits, LIMIT_JOINTS,
                      character->skeleton->joint_count, &err))
        script_fail(reader.lua, "%s: character '%s' has %d joints, but %s", character->model_path,
                    character->name, character->skeleton->joint_count, err.message);
    read_surface(&reader, character);
    read_vmc_skeleton(&reader, character);
    read_graph(&reader, character);
    read_parts(reader, character);
    character_measure_gaits(reader.arena, character);
    read_hitboxes(&reader, character);
    read_sequences(&reader, character);
    read_mover(&reader, character);
}

static void mark_teleport_users(Character *characters, int count)
{
    bool weapons = false;
    for (int i = 0; i < count; i++)
        weapons |= characters[i].hitboxes.weapon_names.count > 0;
    for (Character *each = characters; each < characters + count; each++)
        each->tracks_jumps = character_has_physics(each) || each->hitboxes.weapon_names.count ||
                             (weapons && each->hitboxes.names.count);
}

void define_world(Script *script)
{
    TableReader reader = table_reader(script->lua);
    WorldDefinition *world = &script->definition;
    world->tick_rate = reader.tick_rate = read_number(&reader, "tick_rate");
    world->physics_rate = read_number(&reader, "physics_rate");
    world->history = read_number(&reader, "history");
    world->weather =
        (Weather){read_vec3(&reader, "gravity"), read_vec3(&reader, "wind"),
                  (float)read_number(&reader, "gusts"), (float)read_number(&reader, "gust_period")};
    world->random = hash_word(world->random, (uint64_t)(int64_t)read_number(&reader, "seed"));
    world->rollback = read_number(&reader, "rollback");
    world->predicting = read_flag(&reader, "predicting");
    world->on_start = read_int(&reader, "on_start");
    world->on_tick = read_int(&reader, "on_tick");
    world->on_reload = read_int(&reader, "on_reload");
    world->levels = read_levels(&reader);
    world->characters = READ_LIST(&reader, "characters", Character, item_character, NULL);
    world->character_names = read_names(&reader, "characters", "name");
    mark_teleport_users((Character *)world->characters, world->character_names.count);
    script->world_vars = read_bytes(&reader, "vars");
}
