#include "rollback/input_list.h"

#include <string.h>

#include "rollback/input_fields.h"
#include "step/spawn.h"

/* A deep copy takes two passes. The first has no block, and only measures. */
typedef struct {
    char *block;
    size_t size;
} Copier;

static const void *copy(Copier *copier, const void *data, size_t size)
{
    size_t at = copier->size;
    if (!data)
        return NULL;
    copier->size += (size + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    return copier->block ? memcpy(copier->block + at, data, size) : data;
}

static void copy_string(Copier *copier, const char **string)
{
    *string = copy(copier, *string, *string ? strlen(*string) + 1 : 0);
}

static void copy_bytes(Copier *copier, Bytes *bytes)
{
    bytes->data = copy(copier, bytes->data, bytes->size);
}

static void copy_params(Copier *copier, NamedParams *params)
{
    size_t at = copier->size;
    params->items = copy(copier, params->items, sizeof(NamedParam) * (size_t)params->count);
    for (int i = 0; params->items && i < params->count; i++) {
        const char *name = params->items[i].name;
        copy_string(copier, &name);
        if (copier->block)
            ((NamedParam *)(void *)(copier->block + at))[i].name = name;
    }
}

static void copy_field(Copier *copier, const InputField *field, void *member)
{
    const double **numbers = member;
    switch (field->type) {
    case INPUT_FIELD_STRING:
        copy_string(copier, member);
        break;
    case INPUT_FIELD_BOOL:
        break;
    case INPUT_FIELD_NUMBER:
    case INPUT_FIELD_VECTOR:
    case INPUT_FIELD_QUATERNION:
        *numbers = copy(copier, *numbers, sizeof(double) * (size_t)input_field_width(field));
        break;
    case INPUT_FIELD_PARAMS:
        copy_params(copier, member);
        break;
    case INPUT_FIELD_VARS:
    case INPUT_FIELD_DATUM:
    case INPUT_FIELD_BYTES:
        copy_bytes(copier, member);
        break;
    }
}

static Input copy_members(Copier *copier, Input input)
{
    copy_bytes(copier, &input.encoded);
    if (input.kind == INPUT_BULK) {
        BulkInput *bulk = &input.bulk;
        copy_bytes(copier, &bulk->types);
        copy_bytes(copier, &bulk->names);
        bulk->entries.data = input.encoded.data + input.encoded.size - bulk->entries.size;
    } else if (input.kind == INPUT_UNREADABLE) {
        copy_string(copier, &input.unreadable.method);
        copy_string(copier, &input.unreadable.reason);
    } else {
        for (const InputField *field = input_methods[input.kind].fields; field->name; field++)
            copy_field(copier, field, input_member(&input, field));
    }
    return input;
}

KeptInput input_keep(const Input *input)
{
    Copier measured = {.size = sizeof *input};
    copy_members(&measured, *input);
    Input *kept = memory_resize(NULL, measured.size);
    *kept = copy_members(&(Copier){(char *)kept, sizeof *kept}, *input);
    return (KeptInput){sizeof(KeptInput) + measured.size, kept};
}

void input_list_add(InputList *list, KeptInput kept)
{
    LIST_PUSH(list->kept, kept);
    list->bytes += kept.size;
}

static bool is_for_subset(const Input *input, const World *world)
{
    const Actor *actor = input->actor ? world_actor_named(world, input->actor) : NULL;
    return input->kind == INPUT_BULK || (actor && subset_has(world->subset, actor->id));
}

void input_list_apply(const InputList *list, World *world)
{
    interactions_clear(&world->interactions);
    for (int i = 0; i < list->kept.count; i++) {
        const Input *input = list->kept.items[i].input;
        if (world->subset && !is_for_subset(input, world))
            continue;
        Error err;
        world->step = STEP_INPUTS + (uint32_t)i;
        if (input_apply(input, world, &err))
            continue;
        const Actor *actor = input->actor ? world_actor_named(world, input->actor) : NULL;
        if (actor)
            world_interact(world, actor->id, PARTY_WORLD);
        input_raise_failure(world, input_name(input), &err, NULL);
    }
    world_drop_despawned(world);
    world_check_event_load(world, world_event_load(world, false));
}

void input_list_free(InputList *list)
{
    for (int i = 0; i < list->kept.count; i++)
        free(list->kept.items[i].input);
    free(list->kept.items);
    *list = (InputList){0};
}
