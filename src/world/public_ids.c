#include "world/public_ids.h"

#include <string.h>

#include "base/hash.h"

/* A spawn that has been forgotten gets a new id if it happens again. */
enum { MAX_REMEMBERED = 1 << 15 };

uint64_t spawn_key(int64_t tick, const char *character, const char *name)
{
    return hash_text(hash_text(hash_word(0, (uint64_t)tick), character), name);
}

static void remove_records(SpawnList *list, int first, int count)
{
    list->count -= count;
    memmove(list->items + first, list->items + first + count,
            sizeof(SpawnRecord) * (size_t)(list->count - first));
}

static void remember(SpawnList *list, SpawnRecord record)
{
    if (list->count == MAX_REMEMBERED)
        remove_records(list, 0, MAX_REMEMBERED / 2);
    LIST_PUSH(*list, record);
}

/* The spawn that was undone last comes again first, so the search is short. */
static uint32_t claim(PublicIds *ids, uint64_t key)
{
    for (int i = ids->undone.count - 1; i >= 0; i--) {
        SpawnRecord found = ids->undone.items[i];
        if (found.key == key) {
            remove_records(&ids->undone, i, 1);
            return found.public_id;
        }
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
    remember(&ids->undone, (SpawnRecord){key, 0, public_id});
    return public_id;
}

void public_ids_rewind(PublicIds *ids, uint32_t last_id)
{
    while (ids->done.count && ids->done.items[ids->done.count - 1].id > last_id)
        remember(&ids->undone, ids->done.items[--ids->done.count]);
}

PublicIds public_ids_copy(const PublicIds *ids)
{
    PublicIds copy = {.last = ids->last};
    LIST_COPY(copy.done, ids->done);
    LIST_COPY(copy.undone, ids->undone);
    return copy;
}

void public_ids_free(PublicIds *ids)
{
    free(ids->done.items);
    free(ids->undone.items);
    free(ids->sorted.items);
}
