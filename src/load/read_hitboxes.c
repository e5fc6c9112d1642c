/* A character's hitboxes and weapons, from the compiler's tables. */
#include "character/hitboxes_prepare.h"
#include "history/bounds.h"
#include "load/table_reader.h"

Names read_texts(const TableReader *reader, const char *key)
{
    int count;
    const char **texts = READ_LIST(reader, key, const char *, item_text, &count);
    return names_build(reader->arena, texts, count);
}

static void item_activation(const TableReader *reader, void *item)
{
    *(Activation *)item = (Activation){read_int(reader, "layer"), read_int(reader, "state"),
                                       read_int(reader, "slot")};
}

static Activations read_activations(const TableReader *reader, const char *key)
{
    Activations activations;
    activations.items = READ_LIST(reader, key, Activation, item_activation, &activations.count);
    return activations;
}

static void item_hitbox(const TableReader *reader, void *item)
{
    Hitbox *hitbox = item;
    *hitbox = (Hitbox){.tags = read_texts(reader, "tags"),
                       .enabled = read_value(reader, "enabled"),
                       .states = read_activations(reader, "states"),
                       .during = read_activations(reader, "during"),
                       .except = read_activations(reader, "except")};
    item_shape(reader, &hitbox->shape);
}

static void item_weapon(const TableReader *reader, void *item)
{
    Weapon *weapon = item;
    *weapon = (Weapon){.against = read_texts(reader, "against"),
                       .events = read_texts(reader, "events"),
                       .during = read_activations(reader, "during"),
                       .holder_events = read_texts(reader, "holder_events"),
                       .enabled = read_value(reader, "enabled"),
                       .friendly_fire = read_value(reader, "friendly_fire"),
                       .max_targets = read_int(reader, "max_targets")};
    weapon->levels = READ_LIST(reader, "levels", int, item_int, &weapon->level_count);
    item_shape(reader, &weapon->shape);
}

static void item_is_additive(const TableReader *reader, void *item)
{
    *(bool *)item = read_flag(reader, "additive");
}

void read_hitboxes(const TableReader *reader, Character *character)
{
    character->hitboxes =
        (Hitboxes){.items = READ_LIST(reader, "hitboxes", Hitbox, item_hitbox, NULL),
                   .weapons = READ_LIST(reader, "weapons", Weapon, item_weapon, NULL),
                   .names = read_names(reader, "hitboxes", "name"),
                   .weapon_names = read_names(reader, "weapons", "name"),
                   .team = read_value(reader, "team")};
    hitboxes_prepare(reader->arena, &character->hitboxes, character->skeleton, character->scale);
    int clip_count;
    const bool *additive = READ_LIST(reader, "variants", bool, item_is_additive, &clip_count);
    bounds_prepare(reader->arena, character, additive, clip_count);
}
