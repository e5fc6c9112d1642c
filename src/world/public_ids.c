#include "world/public_ids.h"

#include <string.h>

#include "base/hash.h"

/* A spawn that has been forgotten gets a new id if it happens again. */
enum { MAX_REMEMBERED = 1 << 15 };

uint64_t spawn_key(int64_t tick, const char *character, const char *name)
{
    return hash_text(hash_text(hash_word(0, (uint64_t)tick), character), name);
}

static void remember(SpawnList *done, SpawnRecord record)
{
    if (done->count == MAX_REMEMBERED) {
        done->count /= 2;
        memcpy(done->items, done->items + done->count, sizeof record * (size_t)done->count);
    }
    LIST_PUSH(*done, record);
}

SpawnList public_ids_promised(const PublicIds *ids)
{
    SpawnList promised = {0};
    for (int i = 0; i < ids->undone.count; i++) {
        if (ids->undone.items[i].public_id)
            LIST_PUSH(promised, ids->undone.items[i]);
    }
    return promised;
}

static void add_undone(PublicIds *ids, SpawnRecord record)
{
    LIST_PUSH(ids->undone, record);
    hash_index_add(&ids->undone_keys, record.key);
}

/* Drops those that have been claimed, and the oldest `forgotten` of the others. */
static void compact_undone(PublicIds *ids, int forgotten)
{
    SpawnList promised = public_ids_promised(ids);
    ids->undone.count = ids->claimed = 0;
    hash_index_clear(&ids->undone_keys);
    for (int i = forgotten; i < promised.count; i++)
        add_undone(ids, promised.items[i]);
    free(promised.items);
}

void public_ids_promise(PublicIds *ids, SpawnRecord record)
{
    if (ids->undone.count - ids->claimed == MAX_REMEMBERED)
        compact_undone(ids, MAX_REMEMBERED / 2);
    add_undone(ids, record);
}

static uint32_t claim(PublicIds *ids, uint64_t key)
{
    for (int i = hash_index_find(&ids->undone_keys, key); i >= 0;
         i = hash_index_next(&ids->undone_keys, i)) {
        SpawnRecord found = ids->undone.items[i];
        if (found.key != key || !found.public_id)
            continue;
        ids->undone.items[i].public_id = 0;
        if (2 * ++ids->claimed > ids->undone.count)
            compact_undone(ids, 0);
        return found.public_id;
    }
    return ++ids->last;
}

uint32_t public_ids_issue(PublicIds *ids, uint64_t key, uint32_t id)
{
    uint32_t public_id = claim(ids, key);
    remember(&ids->done, (SpawnRecord){key, id, public_id});
    return public_id;
}

uint32_t public_ids_reserve(PublicIds *ids, uint64_t key)
{
    uint32_t public_id = claim(ids, key);
    public_ids_promise(ids, (SpawnRecord){key, 0, public_id});
    return public_id;
}

void public_ids_rewind(PublicIds *ids, uint32_t last_id)
{
    while (ids->done.count && ids->done.items[ids->done.count - 1].id > last_id)
        public_ids_promise(ids, ids->done.items[--ids->done.count]);
}

PublicIds public_ids_copy(const PublicIds *ids)
{
    PublicIds copy = {.last = ids->last, .claimed = ids->claimed};
    hash_index_copy(&copy.undone_keys, &ids->undone_keys);
    LIST_COPY(copy.done, ids->done);
    LIST_COPY(copy.undone, ids->undone);
    return copy;
}

void public_ids_free(PublicIds *ids)
{
    free(ids->done.items);
    free(ids->undone.items);
    hash_index_free(&ids->undone_keys);
    free(ids->sorted.items);
}
