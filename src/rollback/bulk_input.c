#include "rollback/bulk_input.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "world/prefetch.h"

typedef struct {
    uint32_t public_id;
    ActorChange change; /* points to the members below */
    double position[3], rotation[4], move[3];
    ParamWrite writes[MAX_BULK_PARAMS]; /* each `param` is one of the message's, until resolved */
} BulkEntry;

/* A pass over the entries, for a world. */
typedef struct {
    const BulkInput *bulk;
    Bytes rest;
    const char *names[MAX_BULK_PARAMS];
    int *indexes; /* for each character and name, the param's index plus one, once it is known */
    Actor *const *likely, *const *end; /* the actors by public id that no entry has yet matched */
    BulkEntry entry;
} BulkCursor;

static bool cut_short(Error *err)
{
    return FAIL(err, "the bulk message is cut short or malformed");
}

__attribute__((always_inline)) static inline bool take_floats(Bytes *rest, double *numbers,
                                                              size_t count)
{
    if (rest->size < sizeof(float) * count)
        return false;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        float number;
        memcpy(&number, rest->data + sizeof number * i, sizeof number);
        numbers[i] = number;
    }
    *rest = (Bytes){rest->data + sizeof(float) * count, rest->size - sizeof(float) * count};
    return true;
}

static bool take_value(Bytes *rest, BulkType type, ParamValue *value)
{
    uint8_t byte = 0;
    *value = (ParamValue){.kind = type == BULK_VECTOR ? GIVEN_VECTOR : GIVEN_NUMBER};
    if (type == BULK_F64)
        return bytes_take(rest, value->numbers, sizeof(double));
    if (type == BULK_VECTOR)
        return take_floats(rest, value->numbers, 3);
    if (type != BULK_BOOL)
        return take_floats(rest, value->numbers, 1);
    bool taken = bytes_take(rest, &byte, 1);
    *value = (ParamValue){GIVEN_BOOL, {byte != 0}};
    return taken;
}

static bool take_params(Bytes *rest, Bytes types, BulkEntry *entry, Error *err)
{
    const uint8_t *present = rest->data;
    int count = (int)types.size, bytes = (count + 7) / 8;
    if (rest->size < (size_t)bytes)
        return cut_short(err);
    *rest = (Bytes){present + bytes, rest->size - (size_t)bytes};
    for (int byte = 0; byte < bytes; byte++) {
        for (unsigned bits = present[byte]; bits; bits &= bits - 1) {
            int column = 8 * byte + __builtin_ctz(bits);
            if (column >= count)
                return FAIL(err, "it sets param number %d of %d", column + 1, count);
            ParamWrite *write = &entry->writes[entry->change.param_count++];
            write->param = column;
            if (!take_value(rest, (BulkType)types.data[column], &write->value))
                return cut_short(err);
        }
    }
    return true;
}

/* All of an entry after its id. */
static bool take_change(Bytes *rest, Bytes types, BulkEntry *entry, Error *err)
{
    uint8_t flags;
    if (!bytes_take(rest, &flags, 1))
        return cut_short(err);
    if (flags & ~(BULK_POSITION | BULK_ROTATION | BULK_TELEPORT | BULK_MOVE))
        return FAIL(err, "it has unknown flags, 0x%02x", flags);
    ActorChange *change = &entry->change;
    *change = (ActorChange){
        entry->writes, .position = flags & BULK_POSITION ? entry->position : NULL,
        .rotation = flags & BULK_ROTATION ? entry->rotation : NULL,
        .teleport = flags & BULK_TELEPORT, .move = flags & BULK_MOVE ? entry->move : NULL};
    if ((change->position && !take_floats(rest, entry->position, 3)) ||
        (change->rotation && !take_floats(rest, entry->rotation, 4)) ||
        (change->move && !take_floats(rest, entry->move, 3)))
        return cut_short(err);
    return take_params(rest, types, entry, err);
}

static bool fail_at(World *world, uint32_t public_id, Error *err)
{
    const Actor *actor = world ? world_actor_with_public_id(world, public_id) : NULL;
    return actor ? FAIL_IN(err, "actor '%s' (id %u): ", actor->name, public_id)
                 : FAIL_IN(err, "the entry for the id %u: ", public_id);
}

bool bulk_input_check_layout(const BulkInput *bulk, int entry_count, World *world, Error *err)
{
    Bytes rest = bulk->entries;
    BulkEntry entry;
    for (int i = 0; i < entry_count; i++) {
        if (!bytes_take(&rest, &entry.public_id, sizeof entry.public_id))
            return cut_short(err);
        if (!take_change(&rest, bulk->types, &entry, err))
            return fail_at(world, entry.public_id, err);
    }
    return !rest.size ||
           FAIL(err, "the bulk message has %zu bytes after its last actor", rest.size);
}

static void open_cursor(BulkCursor *cursor, const BulkInput *bulk, World *world)
{
    cursor->bulk = bulk;
    cursor->rest = bulk->entries;
    cursor->indexes = ARENA_NEW(world_scratch(world), int,
                                world->definition->character_names.count * bulk->types.size);
    int count;
    cursor->likely = world_actors_by_public_id(world, &count);
    cursor->end = count ? cursor->likely + count : cursor->likely;
    const char *name = (const char *)bulk->names.data;
    for (size_t i = 0; i < bulk->types.size; i++, name += strlen(name) + 1)
        cursor->names[i] = name;
}

static bool next_entry(BulkCursor *cursor)
{
    if (!bytes_take(&cursor->rest, &cursor->entry.public_id, sizeof cursor->entry.public_id))
        return false;
    Error err;
    bool whole = take_change(&cursor->rest, cursor->bulk->types, &cursor->entry, &err);
    assert(whole);
    return true;
}

/* Of the entry at the start of checked ones. */
static size_t entry_size(const uint8_t *entry, Bytes types)
{
    static const uint8_t sizes[] = {
        [BULK_F32] = 4, [BULK_F64] = 8, [BULK_BOOL] = 1, [BULK_VECTOR] = 12};
    unsigned flags = entry[sizeof(uint32_t)];
    size_t size = MIN_BULK_ENTRY +
                  sizeof(float) * ((flags & BULK_POSITION ? 3 : 0) +
                                   (flags & BULK_ROTATION ? 4 : 0) + (flags & BULK_MOVE ? 3 : 0));
    const uint8_t *present = entry + size;
    for (size_t byte = 0; 8 * byte < types.size; byte++, size++) {
        for (unsigned bits = present[byte]; bits; bits &= bits - 1)
            size += sizes[types.data[8 * byte + (size_t)__builtin_ctz(bits)]];
    }
    return size;
}

/* The entries of the world's subset, in its scratch memory. */
static Bytes entries_of_subset(const BulkInput *bulk, World *world)
{
    Subset wanted = {0};
    uint64_t filter = 0; /* a bit for each id's low six, which rules out most entries at once */
    for (int i = 0; i < world->actors.count; i++) {
        subset_add(&wanted, world->actors.items[i]->public_id);
        filter |= 1ull << world->actors.items[i]->public_id % 64;
    }
    uint8_t *kept = ARENA_TAKE(world_scratch(world), uint8_t, bulk->entries.size);
    size_t kept_size = 0;
    for (size_t at = 0, size; at < bulk->entries.size; at += size) {
        uint32_t id;
        memcpy(&id, bulk->entries.data + at, sizeof id);
        size = entry_size(bulk->entries.data + at, bulk->types);
        if (filter >> id % 64 & 1 && subset_has(&wanted, id)) {
            memcpy(kept + kept_size, bulk->entries.data + at, size);
            kept_size += size;
        }
    }
    free(wanted.items);
    return (Bytes){kept, kept_size};
}

/* Most messages have every actor, in the order of their ids. */
static Actor *find_actor(BulkCursor *cursor, World *world)
{
    uint32_t id = cursor->entry.public_id;
    prefetch_for_change(cursor->likely, cursor->end - cursor->likely);
    return cursor->likely != cursor->end && (*cursor->likely)->public_id == id
               ? *cursor->likely++
               : world_actor_with_public_id(world, id);
}

static bool resolve_params(BulkCursor *cursor, const Actor *actor, Error *err)
{
    size_t character = (size_t)(actor->character - actor->world->definition->characters);
    int *indexes = cursor->indexes + character * cursor->bulk->types.size;
    for (int i = 0; i < cursor->entry.change.param_count; i++) {
        int *param = &cursor->entry.writes[i].param;
        if (!indexes[*param])
            indexes[*param] = 1 + names_require(&actor->character->graph.param_names, "param",
                                                cursor->names[*param], err);
        *param = indexes[*param] - 1;
        if (*param < 0)
            return false;
    }
    return true;
}

/* What is wrong for an actor of any character. */
static bool check_values(const BulkCursor *cursor, Error *err)
{
    const ActorChange *change = &cursor->entry.change;
    for (const ParamWrite *write = change->params; write < change->params + change->param_count;
         write++) {
        const double *numbers = write->value.numbers;
        if (!isfinite(numbers[0]) || !isfinite(numbers[1]) || !isfinite(numbers[2]))
            return FAIL(err, "param '%.255s' needs a finite number", cursor->names[write->param]);
    }
    return actor_check_placing(change, err);
}

static bool check_entry(BulkCursor *cursor, World *world, Error *err)
{
    uint32_t id = cursor->entry.public_id;
    const ActorChange *change = &cursor->entry.change;
    const Actor *actor = find_actor(cursor, world);
    bool strict = cursor->bulk->all_or_nothing;
    if (!actor && (strict || !id || id > world->public_ids.last))
        return FAIL(err, "no actor has the id %u", id);
    bool valid = actor ? resolve_params(cursor, actor, err) &&
                             (strict ? actor_can_change(actor, change, err)
                                     : actor_check_change(actor->character, change, err))
                       : check_values(cursor, err);
    return valid || fail_at(world, id, err);
}

bool bulk_input_check(const BulkInput *bulk, World *world, Error *err)
{
    ArenaMark mark = arena_mark(world_scratch(world));
    BulkCursor cursor;
    open_cursor(&cursor, bulk, world);
    bool valid = true;
    while (valid && next_entry(&cursor))
        valid = check_entry(&cursor, world, err);
    arena_rewind(world_scratch(world), mark);
    return valid;
}

/* `why` is NULL if there is no actor. */
static void skip_entry(const BulkCursor *cursor, World *world, const Error *why,
                       SkippedEntries *skipped)
{
    uint32_t id = cursor->entry.public_id;
    if (!skipped->count) {
        skipped->ids =
            ARENA_TAKE(world_scratch(world), uint32_t, 1 + cursor->rest.size / MIN_BULK_ENTRY);
        error_format(&skipped->first, "%s",
                     why ? why->message : "there is no such actor at this tick");
        fail_at(world, id, &skipped->first);
    }
    skipped->ids[skipped->count++] = id;
}

void bulk_input_apply(const BulkInput *bulk, World *world, SkippedEntries *skipped)
{
    BulkCursor cursor;
    open_cursor(&cursor, bulk, world);
    if (world->subset)
        cursor.rest = entries_of_subset(bulk, world);
    skipped->count = 0;
    for (Error why; next_entry(&cursor);) {
        Actor *actor = find_actor(&cursor, world);
        if (actor && resolve_params(&cursor, actor, &why) &&
            actor_change(actor, &cursor.entry.change, &why))
            continue;
        if (actor)
            world_interact(world, actor->id, PARTY_WORLD);
        skip_entry(&cursor, world, actor ? &why : NULL, skipped);
    }
}

void bulk_input_add_parties(const BulkInput *bulk, World *world, Subset *subset, int most)
{
    ArenaMark mark = arena_mark(world_scratch(world));
    BulkCursor cursor;
    open_cursor(&cursor, bulk, world);
    while (subset->count < most && next_entry(&cursor)) {
        const Actor *actor = find_actor(&cursor, world);
        subset_add(subset, actor && !bulk->all_or_nothing ? actor->id : PARTY_WORLD);
    }
    arena_rewind(world_scratch(world), mark);
}
