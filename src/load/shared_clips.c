#include "load/shared_clips.h"

#include <assert.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>

#include "base/memory.h"
#include "os/mutex.h"

/* Scripts need not trust each other, so this is a cryptographic hash. */
typedef struct {
    unsigned char bytes[SHA256_DIGEST_LENGTH];
} Fingerprint;

typedef struct Shared Shared;
struct Shared {
    ClipSet set;
    Fingerprint fingerprint;
    Arena arena;
    int references;
    Shared *next;
};

static Mutex lock = MUTEX_INITIALIZER;
static Shared *all;

static void add_bytes(EVP_MD_CTX *digest, const void *data, size_t size)
{
    if (!EVP_DigestUpdate(digest, &size, sizeof size) || !EVP_DigestUpdate(digest, data, size))
        abort();
}

static void add_names(EVP_MD_CTX *digest, const Names *names)
{
    add_bytes(digest, &names->count, sizeof names->count);
    for (int i = 0; i < names->count; i++)
        add_bytes(digest, names->items[i], strlen(names->items[i]));
}

static void add_skeleton(EVP_MD_CTX *digest, const Skeleton *skeleton)
{
    add_names(digest, &skeleton->joints);
    add_names(digest, &skeleton->morphs);
    add_names(digest, &skeleton->curves);
    add_bytes(digest, skeleton->parents, sizeof(int) * (size_t)skeleton->joint_count);
    add_bytes(digest, skeleton->nodes, sizeof(int) * (size_t)skeleton->joint_count);
    add_bytes(digest, skeleton->rest, pose_size(skeleton));
}

static void add_clip(EVP_MD_CTX *digest, const Skeleton *skeleton, const Clip *clip)
{
    bool is_additive = clip->neutral == skeleton->identity;
    add_bytes(digest, &is_additive, sizeof is_additive);
    add_bytes(digest, clip->times, sizeof(float) * (size_t)clip->frame_count);
    Arena scratch = {0};
    Row *pose = arena_take(&scratch, pose_size(skeleton));
    for (int frame = 0; frame < clip->frame_count; frame++) {
        clip_unpack_frame(clip, skeleton, frame, pose);
        add_bytes(digest, pose, pose_size(skeleton));
    }
    arena_free(&scratch);
}

/* Of all that make_copy reads. */
static Fingerprint fingerprint_of(const ClipSet *set)
{
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    if (!digest || !EVP_DigestInit_ex(digest, EVP_sha256(), NULL))
        abort();
    add_skeleton(digest, set->skeleton);
    add_bytes(digest, &set->max_error, sizeof set->max_error);
    for (int i = 0; i < set->count; i++)
        add_clip(digest, set->skeleton, set->clips[i]);
    Fingerprint fingerprint;
    if (!EVP_DigestFinal_ex(digest, fingerprint.bytes, NULL))
        abort();
    EVP_MD_CTX_free(digest);
    return fingerprint;
}

static Shared *make_copy(const ClipSet *original, Fingerprint fingerprint)
{
    Shared *shared = memory_new(sizeof *shared);
    shared->set = clip_set_quantize(&shared->arena, original);
    shared->fingerprint = fingerprint;
    shared->references = 1;
    return shared;
}

static void free_copy(Shared *shared)
{
    arena_free(&shared->arena);
    free(shared);
}

/* Adds a reference to the one with that fingerprint. If there is none it adds `fresh`, unless NULL.
 */
static Shared *find_or_add(const Fingerprint *fingerprint, Shared *fresh)
{
    mutex_lock(&lock);
    Shared *found = all;
    while (found && memcmp(&found->fingerprint, fingerprint, sizeof *fingerprint) != 0)
        found = found->next;
    if (found) {
        found->references++;
    } else if (fresh) {
        fresh->next = all;
        all = found = fresh;
    }
    mutex_unlock(&lock);
    return found;
}

const ClipSet *clip_set_share(const ClipSet *original)
{
    Fingerprint fingerprint = fingerprint_of(original);
    Shared *found = find_or_add(&fingerprint, NULL);
    if (found)
        return &found->set;
    /* This takes a while, so another thread may get there first. */
    Shared *fresh = make_copy(original, fingerprint);
    found = find_or_add(&fingerprint, fresh);
    if (found != fresh)
        free_copy(fresh);
    return &found->set;
}

void clip_set_release(const ClipSet *set)
{
    mutex_lock(&lock);
    Shared **link = &all;
    while (&(*link)->set != set)
        link = &(*link)->next;
    Shared *shared = *link;
    assert(shared->references > 0);
    bool is_last = --shared->references == 0;
    if (is_last)
        *link = shared->next;
    mutex_unlock(&lock);
    if (is_last)
        free_copy(shared);
}
