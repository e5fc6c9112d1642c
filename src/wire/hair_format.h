/* What the encoder and decoder of hair frames agree on. protocol/hair.md specifies it. */
#pragma once
#include <stdint.h>

enum { HEAD_WHOLE = 1 };
enum { HEAD_MAX_POINTS = 64, HEAD_MAX_STRANDS = 1 << 20, HEAD_NEIGHBOURS = 2 };

/* No coordinate is more steps than this from the joint. */
enum { HEAD_FARTHEST = 1 << 22 };

/* What a strand's points are predicted to do. */
typedef enum { MOTION_NONE, MOTION_HOLD, MOTION_COAST } StrandMotion;

enum { MOTION_BITS = 2, ORDER_BITS = 3, ROOT_ORDER = 8 };

/* Heads are listed in ascending order of this. */
static inline uint64_t head_key(uint32_t actor_id, uint32_t number)
{
    return (uint64_t)actor_id << 32 | number;
}
