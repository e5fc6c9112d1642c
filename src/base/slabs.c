#include "base/slabs.h"

#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

/* AddressSanitizer sees the misuse only of blocks that malloc gave. */
#ifdef __SANITIZE_ADDRESS__
enum { MAX_SMALL = 0 };
#else
enum { MAX_SMALL = SLAB_SIZES * SLAB_ALIGNMENT };
#endif

enum { SLAB_BYTES = 8192 };

/* Comes before each block. */
typedef union Header Header;
union Header {
    _Alignas(SLAB_ALIGNMENT) Slab *slab;
    uintptr_t odd_size; /* of a large block: one more than its size, and so never a slab */
    Header *next_free;
};

struct Slab {
    Slab *next, **link; /* while it has room */
    Header *free;
    size_t block_size, used;
    Header slots[];
};

static size_t rounded(size_t size)
{
    return (size + SLAB_ALIGNMENT - 1) & ~(size_t)(SLAB_ALIGNMENT - 1);
}

static Slab **list_for(Slabs *slabs, size_t size)
{
    return &slabs->with_room[(size - 1) / SLAB_ALIGNMENT];
}

static void link_slab(Slab **list, Slab *slab)
{
    slab->next = *list;
    slab->link = list;
    if (slab->next)
        slab->next->link = &slab->next;
    *list = slab;
}

static void unlink_slab(const Slab *slab)
{
    *slab->link = slab->next;
    if (slab->next)
        slab->next->link = slab->link;
}

__attribute__((noinline)) static Slab *add_slab(Slab **list, size_t size)
{
    Slab *slab = malloc(sizeof *slab + SLAB_BYTES);
    if (!slab)
        return NULL;
    *slab = (Slab){.block_size = size};
    size_t stride = 1 + size / sizeof(Header);
    for (size_t slot = SLAB_BYTES / sizeof(Header) / stride; slot--;) {
        slab->slots[slot * stride].next_free = slab->free;
        slab->free = &slab->slots[slot * stride];
    }
    link_slab(list, slab);
    return slab;
}

/* `header` may be NULL. */
static void *resize_large(Header *header, size_t size)
{
    header = size < PTRDIFF_MAX / 2 ? realloc(header, sizeof *header + rounded(size)) : NULL;
    if (!header)
        return NULL;
    header->odd_size = rounded(size) + 1;
    return header + 1;
}

void *slabs_take(Slabs *slabs, size_t size)
{
    if (size > MAX_SMALL)
        return resize_large(NULL, size);
    Slab **list = list_for(slabs, size), *slab = *list ? *list : add_slab(list, rounded(size));
    if (!slab)
        return NULL;
    Header *header = slab->free;
    assert(header);
    slab->free = header->next_free;
    slab->used++;
    if (!slab->free)
        unlink_slab(slab);
    header->slab = slab;
    return header + 1;
}

void slabs_give_back(Slabs *slabs, void *block)
{
    Header *header = (Header *)block - 1;
    if (header->odd_size & 1) {
        free(header);
        return;
    }
    Slab *slab = header->slab;
    if (!slab->free)
        link_slab(list_for(slabs, slab->block_size), slab);
    header->next_free = slab->free;
    slab->free = header;
    /* A size's last slab is kept, or one block could make and free a slab again and again. */
    if (!--slab->used && (slab->next || slab->link != list_for(slabs, slab->block_size))) {
        unlink_slab(slab);
        free(slab);
    }
}

size_t slabs_block_size(const void *block)
{
    const Header *header = (const Header *)block - 1;
    return header->odd_size & 1 ? header->odd_size - 1 : header->slab->block_size;
}

void *slabs_resize(Slabs *slabs, void *block, size_t size)
{
    size_t held = slabs_block_size(block);
    if (held > MAX_SMALL && size > MAX_SMALL)
        return resize_large((Header *)block - 1, size);
    void *moved = slabs_take(slabs, size);
    if (moved) {
        memcpy(moved, block, MIN(held, size));
        slabs_give_back(slabs, block);
    }
    return moved;
}

void slabs_free(Slabs *slabs)
{
    for (int i = 0; i < SLAB_SIZES; i++) {
        assert(!slabs->with_room[i] || (!slabs->with_room[i]->used && !slabs->with_room[i]->next));
        free(slabs->with_room[i]);
    }
    *slabs = (Slabs){0};
}
