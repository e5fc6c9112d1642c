/* The C client of animd, the animation server.
 *
 * It has no threads and no event loop: bytes move only inside animd_poll, animd_call and the other
 * functions that take a client. One thread at a time may use a client and what it returned.
 * Requests and replies are JSON text; frames arrive decoded. Texts are UTF-8. Times are in seconds:
 * a time-out of 0 does not wait, and -1 waits for ever. Running out of memory ends the process. */
#ifndef ANIMD_H
#define ANIMD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct AnimdClient AnimdClient;
typedef struct AnimdDecoder AnimdDecoder;
typedef struct AnimdTimeline AnimdTimeline;
typedef struct AnimdBulk AnimdBulk;

/* Poses */

typedef struct {
    float position[3];
    float rotation[4]; /* x, y, z, w */
    float scale[3];
} AnimdTransform;

/* What the actors of one character share. */
typedef struct {
    const char *character;
    const char *const *joint_names, *const *morph_names, *const *curve_names;
    const int32_t *parents; /* an earlier joint, or -1 */
    int32_t joint_count, morph_count, curve_count;
    int32_t has_root_motion;
    float scale; /* from the file's units to model space */
} AnimdRig;

typedef struct {
    double position[3];
    double yaw; /* degrees */
} AnimdRootMotion;

typedef struct {
    const char *name;
    const AnimdRig *rig;
    const AnimdTransform *joints; /* in local space */
    const float *morphs, *curves;
    AnimdRootMotion root_motion; /* in all so far */
    uint32_t id;
    uint32_t teleports; /* in all so far */
    float position[3], rotation[4];
    /* With mixed rates: ticks from its pose to the frame, and from one of its poses to the next.
     * Both stop at 65535, and are otherwise 0. */
    uint16_t age, interval;
} AnimdActor;

/* The guide strands of one `hair` part of one actor. */
typedef struct {
    const char *actor, *part, *joint; /* `joint` is empty if it is on the actor itself */
    const float *positions;           /* three for each point, in metres along the joint's axes */
    const uint8_t
        *counts; /* of each strand's points; one with fewer than `points` repeats its tip */
    const int32_t *neighbours; /* the two strands that are nearest to each */
    int32_t strand_count, points;
    uint32_t id, teleports;                /* the actor's */
    float position[3], rotation[4], scale; /* take `positions` into the world */
} AnimdHair;

typedef struct {
    const char *world;
    const AnimdActor *actors; /* by ascending id */
    int64_t tick;
    double time, tick_rate;
    int32_t actor_count;
    uint32_t subscription, epoch, sequence;
    uint32_t interval; /* ticks from one frame to the next */
    uint32_t size;     /* of its message, in bytes */
    int32_t is_key;
    int32_t hair_count;
    /* In the format "hair", which has no actors; and in "recipe", that which is cosmetic. */
    const AnimdHair *hair;
    const struct AnimdRecipes *recipes; /* for a timeline; NULL in other formats */
} AnimdFrame;

/* NULL, or -1, if there is none of that name. */
const AnimdActor *animd_find_actor(const AnimdFrame *frame, const char *name);
int32_t animd_find_joint(const AnimdRig *rig, const char *name);

enum { ANIMD_MODEL_SPACE, ANIMD_WORLD_SPACE };

/* Each writes a result for every joint: a transform, or a column-major 4x4 matrix. They agree on
 * positions; only a matrix can hold the shear that uneven scale causes. */
void animd_joint_transforms(const AnimdActor *actor, int32_t space, AnimdTransform *out);
void animd_joint_matrices(const AnimdActor *actor, int32_t space, float *out);

/* For one joint. Returns 0 if the rig has none of that name. */
int32_t animd_joint_transform(const AnimdActor *actor, const char *name, int32_t space,
                              AnimdTransform *out);

/* Skinning */

/* From animd_fetch_skins, or filled in from a model that you have loaded. */
typedef struct {
    const char *name;
    const char *const *joint_names;
    const float *inverse_binds; /* a column-major 4x4 matrix for each joint */
    int32_t joint_count;
} AnimdSkin;

typedef struct {
    const AnimdSkin *skins; /* in the order of the model's file */
    int32_t count;
} AnimdSkins;

/* Asks the daemon, as animd_call does; `world` may be NULL for "main". NULL on failure. Fetch them
 * again when a frame's epoch changes, since the model may have. */
AnimdSkins *animd_fetch_skins(AnimdClient *client, const char *world, const char *character,
                              double timeout);
void animd_skins_free(AnimdSkins *skins);

/* Writes each of the skin's joints' matrix times its inverse bind matrix. Returns 0 if the rig
 * lacks one of them, as that of a subscription to some `joints` may; that one is left as bound. */
int32_t animd_skin_palette(const AnimdActor *actor, const AnimdSkin *skin, int32_t space,
                           float *out);

/* Hair */

typedef struct {
    int32_t followers; /* strands for each guide, besides itself */
    int32_t samples;   /* points along each strand, 2 at least */
    float spread;      /* 0 to 1: how far toward a guide's neighbours its followers go */
    float scatter;     /* metres by which they stray besides */
    float width;       /* metres, at the root */
    float taper;       /* the part of the width that is lost by the tip */
} AnimdHairLook;

static const AnimdHairLook ANIMD_DEFAULT_HAIR_LOOK = {4, 24, 1, 0.002f, 0.001f, 0.8f};

typedef struct {
    float position[3], tangent[3];
    float along, across; /* 0 to 1, and -1 or 1 */
} AnimdHairVertex;

/* The guides and their followers as smooth curves in the world: three floats for each sample of
 * each strand. The guides come first, and any start of the list covers the head. */
int32_t animd_hair_strand_count(const AnimdHair *hair, const AnimdHairLook *look);
void animd_grow_hair(const AnimdHair *hair, const AnimdHairLook *look, float *points);

/* Two vertices for each of those points, which make tapering ribbons that face `eye`. */
void animd_hair_ribbons(const float *points, int32_t strand_count, const AnimdHairLook *look,
                        const float eye[3], AnimdHairVertex *vertices);

/* Their triangles, which never change: 6 * (samples - 1) for each strand, anticlockwise. */
void animd_hair_indices(int32_t strand_count, const AnimdHairLook *look, uint32_t *indices);

/* Connections */

/* `address` is unix:PATH or tcp://HOST:PORT, or NULL for the daemon's default. `token`, unless it
 * is NULL, is presented on each connection. Never returns NULL: if the daemon cannot be reached or
 * refuses the token, animd_is_connected gives 0, animd_error says why, and later calls try again.
 */
AnimdClient *animd_connect(const char *address, const char *token, double timeout);

void animd_close(AnimdClient *client);
int32_t animd_is_connected(const AnimdClient *client);

/* Seconds that frames take from the daemon to here, with every queue on the way. */
double animd_lag(const AnimdClient *client);

/* Why the last function that failed did. The code is JSON-RPC's, or 0 if the daemon gave none. */
const char *animd_error(const AnimdClient *client);
int32_t animd_error_code(const AnimdClient *client);

/* Sends a request, whose `params` are a JSON object or NULL, and waits for its reply. Returns the
 * result as JSON, valid until the next animd_call, or NULL. What else arrives meanwhile is kept for
 * animd_poll. */
const char *animd_call(AnimdClient *client, const char *method, const char *params, double timeout);

/* One call of a batch. Set the first two members; animd_batch sets the rest. */
typedef struct {
    const char *method, *params;
    const char *result, *error; /* one is NULL; valid until the next animd_batch */
    int32_t error_code;
} AnimdCall;

/* Runs the calls in order, with no ticks between them. All run whichever fail. Returns 0 if any
 * did, and animd_error is then the first one's. */
int32_t animd_batch(AnimdClient *client, AnimdCall *calls, int32_t count, double timeout);

/* As animd_call, without waiting. Returns the `request` of the ANIMD_REPLY or ANIMD_FAILURE that
 * will answer it, or 0. After ANIMD_DISCONNECTED no answer comes. */
uint32_t animd_send(AnimdClient *client, const char *method, const char *params);

/* Subscribes with the params of the method `subscribe`, and again after each reconnection. Returns
 * a number that names the subscription for as long as the client lives, or 0. Frames and events
 * are delivered only for subscriptions made this way. */
uint32_t animd_subscribe(AnimdClient *client, const char *params, double timeout);

/* These do not wait, and return 0 on failure. The first is for one that was made with `near`. */
int32_t animd_move_subscription(AnimdClient *client, uint32_t number, const double position[3],
                                double radius);
int32_t animd_unsubscribe(AnimdClient *client, uint32_t number);

/* As those. The first has an actor sent wherever it is, and the second left out even within `near`.
 */
int32_t animd_add_actor(AnimdClient *client, uint32_t number, const char *actor);
int32_t animd_remove_actor(AnimdClient *client, uint32_t number, const char *actor);

enum {
    ANIMD_FRAME = 1, /* `frame` and `subscription` */
    ANIMD_EVENT, /* `subscription`, `id`, `tick`, `actor` (NULL for the world's), `name`, `data` */
    ANIMD_NOTIFICATION, /* any other: `name` is its method and `json` its params */
    ANIMD_REPLY,        /* `request`, and its result in `json` */
    ANIMD_FAILURE,      /* `error`; maybe `error_code`, `request` and `subscription` */
    ANIMD_DISCONNECTED, /* `error`; animd_poll goes on trying to connect */
    ANIMD_CONNECTED,    /* anew; the subscriptions start again from key frames */
};

/* Members that its kind does not use are 0. */
typedef struct {
    int32_t kind;
    uint32_t subscription, request;
    const AnimdFrame *frame;
    const char *id, *actor, *name;
    int64_t tick;
    const char *data, *json; /* JSON; an event has all its params in `json` too */
    const char *error;
    int32_t error_code;
    /* Of the notification subscription.changed, which also has `tick`: names, ended by NULL. */
    const char *const *entered, *const *left;
} AnimdMessage;

/* The next message, valid until the next animd_poll, or NULL if none came in time. */
const AnimdMessage *animd_poll(AnimdClient *client, double timeout);

/* For an event loop of your own: call animd_poll until it gives NULL whenever this is readable, and
 * a few times a second. It is -1 while there is no connection, and changes with each. */
int32_t animd_socket(const AnimdClient *client);

/* Interpolation */

/* A jitter buffer for one subscription, which shows the world `delay` seconds late. The default is
 * a frame interval, the slowest actor's, and 50 ms. */
enum { ANIMD_DEFAULT_DELAY = -1 };
AnimdTimeline *animd_timeline_new(double delay);
void animd_timeline_free(AnimdTimeline *timeline);

/* Copies a frame that arrived at `now`: seconds on any steady clock, such as animd_now. A timeline
 * of recipes shares them with the client or decoder, so one thread at a time may use the two. */
void animd_timeline_add(AnimdTimeline *timeline, const AnimdFrame *frame, double now);

/* The world as it should be drawn at `now`, or at a `time` on the world's own clock. NULL before
 * the first frame. It never extrapolates, and never blends across a teleport or an epoch. The
 * result is valid until the timeline is next used. */
const AnimdFrame *animd_timeline_sample(AnimdTimeline *timeline, double now);
const AnimdFrame *animd_timeline_at(AnimdTimeline *timeline, double time);

double animd_now(void);

/* Bulk input */

/* Changes to many actors of one world (NULL for "main"). A mistake refuses them all. */
AnimdBulk *animd_bulk_new(const char *world);
void animd_bulk_free(AnimdBulk *bulk);

/* Has the next message wait for a tick, or roll the world back to it, as in actor.set. */
void animd_bulk_tick(AnimdBulk *bulk, int64_t tick);

/* Starts the changes to the actor with this id. `position` and `rotation` may be NULL. */
void animd_bulk_set(AnimdBulk *bulk, uint32_t id, const float position[3], const float rotation[4],
                    int32_t teleport);

/* Moves that actor by a displacement in world space, from its `position` if it was given one. */
void animd_bulk_move(AnimdBulk *bulk, const float displacement[3]);

/* Each sets a param of that actor. A bool that is not 0 fires a trigger. */
void animd_bulk_number(AnimdBulk *bulk, const char *param, double value);
void animd_bulk_bool(AnimdBulk *bulk, const char *param, int32_t value);
void animd_bulk_vector(AnimdBulk *bulk, const char *param, const float value[3]);

/* Each sends what was collected and empties `bulk`. The first waits, and returns 0 on failure. The
 * second returns as animd_send does. */
int32_t animd_call_bulk(AnimdClient *client, AnimdBulk *bulk, double timeout);
uint32_t animd_send_bulk(AnimdClient *client, AnimdBulk *bulk);

/* The ids that the last animd_call_bulk passed over, because their actors have gone or are
 * attached. Valid until `bulk` is next sent. */
const uint32_t *animd_bulk_skipped(const AnimdBulk *bulk, int32_t *count);

/* Reading back */

typedef struct {
    const char *name;
    const char *const *states; /* of its layers, in the script's order */
    int32_t layer_count;
    uint32_t id;
    float position[3], rotation[4];
} AnimdActorReport;

typedef struct {
    const AnimdActorReport *actors;
    int32_t count;
} AnimdReport;

/* From the result of a world.step that had `report` or `actors`. NULL for any other, or for NULL.
 */
AnimdReport *animd_read_report(const char *step);
void animd_report_free(AnimdReport *report);

/* Decoding, for a transport of your own */

/* For the frames of one subscription. */
AnimdDecoder *animd_decoder_new(void);
void animd_decoder_free(AnimdDecoder *decoder);

/* Decodes one binary message, without its transport's framing. The frame is valid until the decoder
 * is next used. After NULL, animd_decoder_error says why, and only a key frame will decode. */
const AnimdFrame *animd_decode(AnimdDecoder *decoder, const void *message, size_t size);
const char *animd_decoder_error(const AnimdDecoder *decoder);

/* A frame of recipes leaves out the actors whose compiled characters the decoder lacks. This gives
 * the hash of the next that it lacks, and that character's name; or NULL. */
const char *animd_decoder_missing(const AnimdDecoder *decoder, const char **character);

/* Gives it that one's bytes, from character.compiled, and returns the last frame again. If they are
 * refused, animd_decoder_error says why, and it is not missing until the next key frame. Otherwise
 * that is empty. */
const AnimdFrame *animd_decoder_define(AnimdDecoder *decoder, const void *bytes, size_t size);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
