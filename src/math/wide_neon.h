/* The NEON back end of math/wide.h, for ARM64. */
#pragma once
#include <arm_neon.h>

typedef float32x4_t Wide;
#define WIDE_LANES 4
#define WIDE_NAME(name) name##_neon

WIDE_INLINE Wide wide(float x)
{
    return vdupq_n_f32(x);
}

WIDE_INLINE Wide wide_load(const Row *row, int lane)
{
    return vld1q_f32(row->lane + lane);
}

WIDE_INLINE Wide wide_load_integers(const uint8_t *at, int lane)
{
    return vcvtq_f32_s32(vreinterpretq_s32_u8(vld1q_u8(at + sizeof(int32_t) * lane)));
}

WIDE_INLINE void wide_store(Row *row, int lane, Wide x)
{
    vst1q_f32(row->lane + lane, x);
}

WIDE_INLINE Wide wide_sqrt(Wide x)
{
    return vsqrtq_f32(x);
}

WIDE_INLINE Wide wide_flip(Wide x, Wide by)
{
    uint32x4_t sign = vandq_u32(vreinterpretq_u32_f32(by), vdupq_n_u32(0x80000000u));
    return vreinterpretq_f32_u32(veorq_u32(vreinterpretq_u32_f32(x), sign));
}

WIDE_INLINE Wide wide_if_less(Wide a, Wide b, Wide x, Wide y)
{
    return vbslq_f32(vcltq_f32(a, b), x, y);
}

/* NEON's own minimum and maximum treat zeros and NaNs unlike the other sets'. */
WIDE_INLINE Wide wide_min(Wide a, Wide b)
{
    return wide_if_less(a, b, a, b);
}

WIDE_INLINE Wide wide_max(Wide a, Wide b)
{
    return wide_if_less(b, a, a, b);
}

WIDE_INLINE bool wide_any_less(Wide a, Wide b)
{
    return vmaxvq_u32(vcltq_f32(a, b)) != 0;
}

WIDE_INLINE void transpose_block(Wide block[4])
{
    float32x4x2_t ac = vzipq_f32(block[0], block[2]), bd = vzipq_f32(block[1], block[3]);
    block[0] = vzip1q_f32(ac.val[0], bd.val[0]);
    block[1] = vzip2q_f32(ac.val[0], bd.val[0]);
    block[2] = vzip1q_f32(ac.val[1], bd.val[1]);
    block[3] = vzip2q_f32(ac.val[1], bd.val[1]);
}
