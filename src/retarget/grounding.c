#include "retarget/grounding.h"

#include "base/memory.h"
#include "retarget/foot_pitch.h"
#include "retarget/limb_lift.h"

/* All are parts of a body's height. Feet set its height below the first, and the hips do above the
 * second. */
static const float PLANTED = 0.05f, AIRBORNE = 0.3f;
/* Feet deeper than this are under the floor on purpose, as a swimmer's are. */
static const float SUNK = 0.15f;
/* The source's soles are known only so well. One within these of the floor is on it. */
static const float MAX_CONTACT_HEIGHT = 0.008f, MAX_CONTACT_DEPTH = 0.06f;
/* A sole that is this high has left the floor. */
static const float MIN_SWING_HEIGHT = 0.05f;
/* The weight passes to an ankle that is this much lower than the other. */
static const float WEIGHT_SHIFT = 0.04f;
/* A long foot raises its heel by at most this much more than the source's does. */
static const float MAX_EXTRA_HEEL = 0.02f;
/* The body rises by up to this much, so that a straight knee starts to bend gently. */
static const float MAX_HOVER = 0.0025f;
/* Joints other than the feet's are kept this high, if the source's are. */
static const float MIN_JOINT_HEIGHT = 0.03f;

/* What the source asks of one foot. Heights are the target's. */
typedef struct {
    PitchedFoot foot;
    float wanted;    /* the height of its sole */
    float snap;      /* how much lower it is put, if it is all but on the floor */
    float allowed;   /* the least, below which its leg bends */
    float least;     /* below which the body rises */
    float max_ankle; /* over the sole */
    float contact;   /* 1 on the floor, and 0 off it */
    float weight;    /* its share of the body's */
} FootGoal;

typedef struct {
    const PelvisRetarget *pelvis_retarget;
    const Transform *source;
    BodyPose body;
    float height;
    FootGoal goals[2];
} Grounding;

/* 0 down to `depth`, and `clearance` itself from twice that. */
static float ignoring_depth(float clearance, float depth)
{
    return fminf(fmaxf(2 * (clearance + depth), clearance), 0);
}

static FootGoal goal_of(const Grounding *work, int side, Transform *spare)
{
    const RetargetBody *from = &work->pelvis_retarget->source;
    const int *bones = from->avatar->bones;
    float clearance =
        (sole_lowest(&from->soles, side, work->source) - work->pelvis_retarget->floor) /
        from->soles.height;
    float least = ignoring_depth(clearance, SUNK), above = fmaxf(clearance, 0);
    float snapped = CLAMP(1.25f * (clearance - MAX_CONTACT_HEIGHT), 0, above);
    float ankle = work->source[bones[bone_on(side, BONE_FOOT)]].position.y;
    float step = work->source[bones[bone_on(!side, BONE_FOOT)]].position.y - ankle;
    float heel =
        (ankle - work->pelvis_retarget->floor - from->soles.ankle_height) / from->soles.height -
        clearance;
    const Soles *soles = &work->pelvis_retarget->target.soles;
    return (FootGoal){
        .foot = {work->body, soles, side, spare},
        .wanted = (least + above) * soles->height,
        .snap = (above - snapped) * soles->height,
        .allowed = 2 * ignoring_depth(clearance, MAX_CONTACT_DEPTH) * soles->height,
        .least = least * soles->height,
        .max_ankle = soles->ankle_height + (fmaxf(heel, 0) + MAX_EXTRA_HEEL) * soles->height,
        .contact = CLAMP(1 - (snapped - least) / MIN_SWING_HEIGHT, 0, 1),
        .weight = CLAMP(0.5f + step / (2 * WEIGHT_SHIFT * from->soles.height), 0, 1),
    };
}

static float sole_height(const FootGoal *goal)
{
    return sole_lowest(goal->foot.soles, goal->foot.side, goal->foot.body.placed);
}

static void raise_body(const Grounding *work, float lift)
{
    int hips = work->pelvis_retarget->target.hips;
    if (lift != 0)
        body_move(work->body, hips,
                  glms_vec3_muladds(BODY_UP, lift, work->body.placed[hips].position),
                  QUAT_IDENTITY);
}

/* While both feet bear weight, the body is high enough for the lower one if the other can still
 * reach the floor with its toes. */
static void settle(const Grounding *work)
{
    const FootGoal *goals = work->goals;
    const FootGoal *lower = &goals[goals[SIDE_RIGHT].wanted < goals[SIDE_LEFT].wanted];
    float lifts[2], bears[2], mean = 0;
    for (int side = 0; side < 2; side++) {
        const FootGoal *goal = &goals[side];
        float ankle =
            work->body.placed[work->body.avatar->bones[bone_on(side, BONE_FOOT)]].position.y;
        /* A long foot on its toes would raise the body far. It is rotated flatter instead. */
        float excess = ankle - sole_height(goal) - goal->max_ankle;
        excess = excess > 0 ? fminf(excess, foot_pitch_room(&goal->foot)) : 0;
        lifts[side] = goal->wanted - sole_height(goal) - excess - lower->snap;
        bears[side] = fminf(2 * goals[side].weight, 1) * goals[side].contact;
        mean += lifts[side] * goals[side].weight;
    }
    int low = lifts[SIDE_RIGHT] > lifts[SIDE_LEFT], high = !low;
    float lift = mean + bears[low] * (lifts[low] - mean);
    if (bears[high] > 0)
        lift -= bears[high] * fmaxf(lift - lifts[high] - foot_pitch_reach(&goals[high].foot), 0);
    float height = fabsf(lower->wanted) / work->height;
    raise_body(work, lift * CLAMP((AIRBORNE - height) / (AIRBORNE - PLANTED), 0, 1));
}

/* How far the lowest of these bones is under where it may be, or 0. */
static float depth_of(const Grounding *work, int first, int last)
{
    const RetargetBody *from = &work->pelvis_retarget->source;
    float depth = 0;
    for (int bone = first; bone <= last; bone++) {
        int joint = work->body.avatar->bones[bone];
        int twin = from->avatar->bones[bone] >= 0 ? bone : avatar_bone_above(from->avatar, bone);
        if (joint < 0 || twin < 0)
            continue;
        float clearance =
            (work->source[from->avatar->bones[twin]].position.y - work->pelvis_retarget->floor) /
            from->soles.height;
        /* A joint of the source that is under the floor holds nothing back. */
        float least = fminf(clearance < 0 ? 4 * clearance : clearance, MIN_JOINT_HEIGHT);
        depth = fmaxf(depth, least * work->height - work->body.placed[joint].position.y);
    }
    return depth;
}

/* Of all but the hands and feet. */
static float depth_of_body(const Grounding *work)
{
    float depth = depth_of(work, BONE_HIPS, BONE_HEAD);
    for (int side = 0; side < 2; side++) {
        int leg = bone_on(side, BONE_UPPER_LEG), arm = bone_on(side, BONE_UPPER_ARM);
        depth = fmaxf(depth, fmaxf(depth_of(work, leg, leg + 1), depth_of(work, arm, arm + 1)));
    }
    return depth;
}

/* All of `depth` but up to MAX_HOVER. It starts from 0 as a square, since a straight limb bends as
 * the root of its lift. */
static float eased(const Grounding *work, float depth)
{
    float half = MAX_HOVER * work->height / 2, over = depth - half;
    return over > 0 ? over * over / (over + half) : 0;
}

void grounding_apply(const PelvisRetarget *pelvis_retarget, const Transform *source,
                     BodyPose target, Transform *spare, float angles[ANKLE_ANGLES])
{
    Grounding work = {pelvis_retarget, source, target,
                      .height = pelvis_retarget->target.soles.height};
    for (int side = 0; side < 2; side++) {
        work.goals[side] = goal_of(&work, side, spare);
        foot_pitch_flatten(&work.goals[side].foot, angles[ANKLE_RAISE + side]);
    }
    settle(&work);
    float raised = depth_of_body(&work), depth = 0;
    raise_body(&work, raised);
    for (int side = 0; side < 2; side++) {
        const FootGoal *goal = &work.goals[side];
        int leg = bone_on(side, BONE_UPPER_LEG);
        float gap = CLAMP(sole_height(goal) - goal->wanted, 0, raised);
        limb_lift(target, leg, -eased(&work, gap) * goal->contact);
        angles[ANKLE_RAISE + side] =
            foot_pitch_raise(&goal->foot, goal->allowed - sole_height(goal));
        limb_lift(target, leg, eased(&work, goal->allowed - sole_height(goal)));
        depth = fmaxf(depth, goal->least - sole_height(goal));
    }
    raise_body(&work, depth);
    for (int side = 0; side < 2; side++) {
        const FootGoal *goal = &work.goals[side];
        /* A foot that is far out of reach is in mid-swing, though the source's scrapes the floor.
         */
        float gap = sole_height(goal) - goal->wanted + goal->snap;
        gap = fminf(gap, 2 * MIN_SWING_HEIGHT * work.height - gap);
        angles[ANKLE_DROP + side] =
            -foot_pitch_lower(&goal->foot, gap * goal->contact, -angles[ANKLE_DROP + side]);
        int hand = bone_on(side, BONE_HAND),
            last = finger_bone(side, FINGERS - 1, FINGER_BONES - 1);
        limb_lift(target, bone_on(side, BONE_UPPER_ARM), eased(&work, depth_of(&work, hand, last)));
    }
}
