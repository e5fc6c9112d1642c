/* Encodes each frame once, for all the subscriptions that have the same settings. */
#pragma once
#include "wire/frame.h"
#include "world/world.h"

typedef enum { FORMAT_RAW, FORMAT_PACKED, FORMAT_JSON, FORMAT_HAIR } Format;

static inline Encoding format_encoding(Format binary)
{
    return binary == FORMAT_RAW    ? ENCODING_RAW
           : binary == FORMAT_HAIR ? ENCODING_HAIR
                                   : ENCODING_PACKED;
}

typedef struct {
    double position[3], radius;
} Sphere;

typedef struct {
    Format format;
    uint32_t interval; /* ticks from one frame to the next */
    double precision;
    double share;                 /* of the strands, for hair */
    const Names *actors, *joints; /* sorted, without repeats; NULL for all */
    bool morphs, clips;
    bool has_near;
    Sphere near;
} FrameSettings;

typedef struct FrameSource FrameSource;

/* A frame without what differs between subscribers: the header, or for JSON everything up to the
 * member `tick`. Valid until the source next makes one. */
typedef struct {
    Bytes delta, key;
} FrameBodies;

/* Copies the settings. `world_name` must outlive the source. */
FrameSource *frame_source_new(const char *world_name, World *world, const FrameSettings *settings);
void frame_source_free(FrameSource *source);

const FrameSettings *frame_source_settings(const FrameSource *source);

/* One with `near` serves nobody else, since its subscriber moves it. */
bool frame_source_serves(const FrameSource *source, const FrameSettings *settings);
void frame_source_move(FrameSource *source, Sphere near);

/* Forgets the frames so far, and all it knew of the world's definition. */
void frame_source_restart(FrameSource *source);

/* The world as it is now, for those who had the last frame (`delta`) and those who did not (`key`).
 * All of them can then take the next delta. */
FrameBodies frame_source_advance(FrameSource *source, bool delta, bool key);
