#include "rollback/input_list.h"

#include <string.h>

#include "base/datum.h"
#include "rollback/input_fields.h"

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
        copy_bytes(copier, member);
        break;
    }
}

static Input copy_members(Copier *copier, Input input)
{
    copy_bytes(copier, &input.encoded);
    if (input.kind == INPUT_BULK) {
        BulkInput *bulk = &input.bulk;
        copy_params(copier, &bulk->params);
        bulk->actors = copy(copier, bulk->actors, sizeof(BulkActor) * (size_t)bulk->actor_count);
        bulk->columns = copy(copier, bulk->columns, (size_t)bulk->column_count);
        bulk->numbers = copy(copier, bulk->numbers, sizeof(double) * (size_t)bulk->number_count);
    } else if (input.kind == INPUT_UNREADABLE) {
        copy_string(copier, &input.unreadable.method);
        copy_string(copier, &input.unreadable.reason);
    } else {
        for (const InputField *field = input_methods[input.kind].fields; field->name; field++)
            copy_field(copier, field, input_member(&input, field));
    }
    return input;
}

static void push(InputList *list, KeptInput kept)
{
    LIST_PUSH(list->kept, kept);
    list->bytes += kept.size;
}

/* A bulk input counts as its message, which is the size that a client can plan with. Values take
 * less than MAX_GROWTH times that when decoded, but a long list of params can take more. */
static size_t counted_size(const Input *input, size_t allocated)
{
    enum { MAX_GROWTH = 10 };
    if (input->kind != INPUT_BULK)
        return allocated;
    return MAX(sizeof *input + input->encoded.size, allocated / MAX_GROWTH);
}

void input_list_add(InputList *list, int64_t tick, const Input *input)
{
    Copier measured = {.size = sizeof *input};
    copy_members(&measured, *input);
    Input *kept = memory_resize(NULL, measured.size);
    *kept = copy_members(&(Copier){(char *)kept, sizeof *kept}, *input);
    push(list, (KeptInput){tick, counted_size(input, measured.size), kept});
}

void input_list_copy(InputList *to, const InputList *from)
{
    input_list_free(to);
    for (int i = 0; i < from->kept.count; i++)
        input_list_add(to, from->kept.items[i].tick, from->kept.items[i].input);
}

void input_list_move(InputList *list, int64_t tick, InputList *to)
{
    int count = 0;
    for (int i = 0; i < list->kept.count; i++) {
        KeptInput kept = list->kept.items[i];
        if (kept.tick == tick) {
            push(to, kept);
            list->bytes -= kept.size;
        } else {
            list->kept.items[count++] = kept;
        }
    }
    list->kept.count = count;
}

static void raise_failure(World *world, const Input *input, const Error *err)
{
    const char *const entries[] = {"method", input_name(input), "message", err->message};
    Buffer data = {0};
    datum_add_text_map(&data, entries, COUNT_OF(entries));
    world_raise(world, NULL, EVENT_ERROR, "input.failed", buffer_bytes(&data));
    buffer_free(&data);
}

void input_list_apply(const InputList *list, World *world)
{
    for (int i = 0; i < list->kept.count; i++) {
        const KeptInput *kept = &list->kept.items[i];
        Error err;
        if (kept->tick == world->tick && !input_apply(kept->input, world, &err))
            raise_failure(world, kept->input, &err);
    }
}

void input_list_free(InputList *list)
{
    for (int i = 0; i < list->kept.count; i++)
        free(list->kept.items[i].input);
    free(list->kept.items);
    *list = (InputList){0};
}
