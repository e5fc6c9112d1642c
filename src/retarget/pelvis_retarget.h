/* Retargets the pelvis. Horizontal travel is scaled by leg length, and height by hip height. All in
 * body space, where `placed` is the transforms of an avatar's joints. */
#pragma once
#include "pose/clip.h"
#include "retarget/soles.h"

typedef struct {
    const Avatar *avatar;
    Soles soles;
    int hips;    /* what the parts hang from, or -1 */
    Vec3 origin; /* where the pelvis is when the body has not moved */
} RetargetBody;

typedef struct {
    RetargetBody source, target;
    bool on_feet;
    float stride, stature; /* the target's lengths over the source's: along the ground, and up */
    float floor;           /* the source's; the target's is 0 */
    int traveller;         /* the joint of the source whose motion is root motion, or -1 */
    bool steers;           /* and so is its yaw */
} PelvisRetarget;

/* Studies a clip of the source, for where its floor is and whether it goes anywhere. `hulls` are
 * the target's. */
PelvisRetarget pelvis_retarget_measure(Arena *arena, const Avatar *source, const Avatar *target,
                                       const Hull *hulls, const Clip *clip);

/* Between the hips' sockets, since rigs put the hips' own joint anywhere near. */
Vec3 pelvis_retarget_pelvis(const RetargetBody *body, const Transform *placed);

/* Where the target's pelvis belongs, before its feet are considered. */
Vec3 pelvis_retarget_target_pelvis(const PelvisRetarget *pelvis_retarget,
                                   const Transform *source_placed);

/* The move along the ground and the yaw that belong on the target's root. */
Placement pelvis_retarget_travel(const PelvisRetarget *pelvis_retarget,
                                 const Transform *source_placed);
