#include "wire/recipe_encoder_error.h"

#include "math/exact.h"
#include "pose/batch.h"
#include "pose/pose_error.h"

/* As protocol/binary.md has them for packed records. */
static const double MAX_SCALAR_ERROR = 1.0 / 255, MAX_TURN_ERROR = 0.5 / 180 * PI;

static double scalar_error(const Skeleton *skeleton, double precision, const Row *wanted,
                           const Row *got)
{
    double worst = 0;
    for (int i = 0; i < skeleton->morphs.count + skeleton->curves.count; i++) {
        double error = fabsf(pose_scalar(skeleton, wanted, i) - pose_scalar(skeleton, got, i));
        double most =
            i < skeleton->morphs.count ? MAX_SCALAR_ERROR : MIN(MAX_SCALAR_ERROR, precision);
        worst = MAX(worst, error / most);
    }
    return worst;
}

/* Both are squared, and `sum` is not a number if anything was not. */
typedef struct {
    float distance, turn, sum;
} JointErrors;

/* Between the first two lanes. The placement's error is small, so it is a shift and a rotation
 * vector. */
static JointErrors joint_errors(const Row *rows, int count, Vec3 shift, Vec3 spin)
{
    JointErrors worst = {0};
    for (; count; count--, rows += MATRIX_ROWS) {
        float x = rows[9].lane[0], y = rows[10].lane[0], z = rows[11].lane[0];
        float dx = rows[9].lane[1] - x + shift.x + spin.y * z - spin.z * y;
        float dy = rows[10].lane[1] - y + shift.y + spin.z * x - spin.x * z;
        float dz = rows[11].lane[1] - z + shift.z + spin.x * y - spin.y * x;
        /* Two axes tell of any rotation. */
        float moved = dx * dx + dy * dy + dz * dz, bent = 0, size = 1e-12f;
#pragma GCC unroll 6
        for (int i = 0; i < 6; i++) {
            float apart = rows[i].lane[1] - rows[i].lane[0];
            bent += apart * apart;
            size += rows[i].lane[0] * rows[i].lane[0];
        }
        float turn = 2 * bent / size;
        worst = (JointErrors){MAX(worst.distance, moved), MAX(worst.turn, turn),
                              worst.sum + moved + turn};
    }
    return worst;
}

double recipe_error(const RecipeLayout *layout, double precision, const Row *wanted, const Row *got,
                    Placement off, Arena *scratch)
{
    const Skeleton *skeleton = layout->character->skeleton;
    const Row *poses[LANES];
    for (int lane = 0; lane < LANES; lane++)
        poses[lane] = lane ? got : wanted;
    PoseBatch batch = batch_new(scratch, skeleton);
    layout->kernels->to_model(skeleton, NULL, poses, layout->character->scale, batch);
    Quat turn = quat_align(off.rotation, QUAT_IDENTITY);
    Vec3 spin = VEC3(2 * turn.x, 2 * turn.y, 2 * turn.z);
    JointErrors joints = joint_errors(batch.model, skeleton->joint_count, off.position, spin);
    float distance = sqrtf(MAX(joints.distance, glms_vec3_norm2(off.position)));
    double angle = sqrtf(joints.turn) + glms_vec3_norm(spin);
    double error = MAX((distance + POSE_ERROR_SHELL * angle) / precision, angle / MAX_TURN_ERROR);
    double scalars = scalar_error(skeleton, precision, wanted, got);
    return isnan(joints.sum) ? INFINITY : MAX(error, scalars);
}
