/* A world's encoders. Frame sources that agree on what an actor's record holds share one, whichever
 * actors they are sent. Guarded by the world's lock. */
#pragma once
#include "stream/joint_subset.h"
#include "wire/encoder.h"

typedef struct {
    Encoding encoding;
    uint32_t interval;
    double precision;
    const Names *joints; /* sorted, without repeats; NULL for all */
    bool morphs, clips;
} RecordSettings;

typedef struct {
    RecordSettings settings;
    const JointSubset *subsets; /* one for each character */
    Encoder *encoder;
    int users;
    bool is_private; /* it has one user, who begins its rounds */
    Arena arena;
} PooledEncoder;

typedef struct {
    const char *world_name;
    World *world;
    LIST(PooledEncoder *) encoders;
    Buffer delta, key; /* the bodies of the last frame that any source wrote */
} EncoderPool;

/* Every encoder must have been released. */
void encoder_pool_free(EncoderPool *pool);

/* Copies the settings. An encoder must be released when the world's definition changes. */
PooledEncoder *encoder_pool_acquire(EncoderPool *pool, const RecordSettings *settings,
                                    bool is_private);
void encoder_pool_release(EncoderPool *pool, PooledEncoder *pooled);

/* Begins a round of each shared encoder, which advances if the world's tick is one of its frames.
 */
void encoder_pool_begin_tick(EncoderPool *pool);

/* Encodes all that has been requested. */
void encoder_pool_run(EncoderPool *pool);

/* Whether recipes are sent at that interval, and joints are not. */
bool encoder_pool_sends_recipes(const EncoderPool *pool, double interval);

bool same_record_settings(const RecordSettings *a, const RecordSettings *b);

/* One for each of the world's characters, in `arena`. */
const JointSubset *record_subsets(const RecordSettings *settings, const World *world, Arena *arena);
