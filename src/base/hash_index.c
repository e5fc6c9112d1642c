#include "base/hash_index.h"

enum { MIN_BUCKETS = 16, GROWTH = 4 };

static int *bucket_of(const HashIndex *index, uint32_t hash)
{
    return &index->buckets.items[hash & (uint32_t)(index->buckets.count - 1)];
}

void hash_index_add(HashIndex *index, uint64_t hash)
{
    int first = index->links.count;
    LIST_PUSH(index->links, (HashLink){.hash = (uint32_t)hash});
    if (index->links.count > index->buckets.count) {
        int count = MAX(GROWTH * index->buckets.count, MIN_BUCKETS);
        for (index->buckets.count = 0; index->buckets.count < count;)
            LIST_PUSH(index->buckets, -1);
        first = 0;
    }
    for (int item = first; item < index->links.count; item++) {
        int *bucket = bucket_of(index, index->links.items[item].hash);
        index->links.items[item].earlier = *bucket;
        *bucket = item;
    }
}

static int search_from(const HashIndex *index, int item, uint32_t hash)
{
    while (item >= 0 && index->links.items[item].hash != hash)
        item = index->links.items[item].earlier;
    return item;
}

int hash_index_find(const HashIndex *index, uint64_t hash)
{
    return index->links.count
               ? search_from(index, *bucket_of(index, (uint32_t)hash), (uint32_t)hash)
               : -1;
}

int hash_index_next(const HashIndex *index, int item)
{
    return search_from(index, index->links.items[item].earlier, index->links.items[item].hash);
}

void hash_index_remove(HashIndex *index, int item)
{
    int count = index->links.count;
    hash_index_clear(index);
    for (int i = 0; i < count; i++) {
        if (i != item)
            hash_index_add(index, index->links.items[i].hash);
    }
}

void hash_index_copy(HashIndex *to, const HashIndex *from)
{
    LIST_COPY(to->links, from->links);
    LIST_COPY(to->buckets, from->buckets);
}

void hash_index_clear(HashIndex *index)
{
    index->links.count = index->buckets.count = 0;
}

void hash_index_free(HashIndex *index)
{
    free(index->links.items);
    free(index->buckets.items);
}
