/* Encodes actors' pose records at one rate and precision, once for all the frames that hold them.
 * wire/frame_writer.h puts those frames together.
 *
 * It works in rounds: begin, request the actors, run, and then read their records. */
#pragma once
#include "base/workers.h"
#include "wire/active_channels.h"
#include "wire/recipe_encoder.h"

typedef struct {
    const char *character;
    const Skeleton *skeleton;
    float scale;
    bool has_root_motion;
    const Character *definition; /* recipes only */
    const char *hash;            /* likewise: of its compiled character */
} EncoderRig;

/* The actor's local pose, which may live in `scratch`. Called on several threads at once. */
typedef const Row *PoseReader(const void *context, const EncodedActor *actor, Arena *scratch);

/* For recipes, in place of that. Its commands are those after the first `seen`. */
typedef PlayedRecipe RecipeReader(const EncodedActor *actor, uint64_t seen, Arena *scratch);

/* Called once in a round for each actor that is requested, and before any pose is read. */
typedef EncodedActor ActorReader(const void *context, void *source);

/* What these point to must outlive the encoder. */
typedef struct {
    Encoding encoding;
    double precision; /* in metres, in world space, 3 cm out from each joint */
    const char *world;
    double tick_rate;
    uint32_t interval;
    const EncoderRig *rigs;
    int rig_count;
    ActorReader *read_actor;
    PoseReader *read_pose;
    const void *context;
    Workers workers;
    Simd simd;
    /* May be NULL. Told of the two actors whose poses will be read next. */
    void (*prefetch)(const EncodedActor *next, const EncodedActor *after);
    /* For recipes. */
    RecipeReader *read_recipe;
    const Weather *weather;
} EncoderSettings;

/* Tells apart the states that a decoder's channels of one actor can be in. */
typedef uint64_t TrackState;

/* That of a decoder that does not have the actor, or that no delta record leads on from. */
enum { NO_TRACK_STATE = 0 };

/* One actor's series of records. */
typedef struct ActorTrack ActorTrack;

/* The bytes depend on neither the workers nor the kernel set. They last until the next round. */
typedef struct {
    Bytes bytes;
    TrackState state; /* that they leave a decoder in */
} PoseRecord;

typedef struct Encoder Encoder;

/* Its first round has begun. */
Encoder *encoder_new(const EncoderSettings *settings);
void encoder_free(Encoder *encoder);

const EncoderSettings *encoder_settings(const Encoder *encoder);

/* NULL unless the encoding is packed. */
const Layout *encoder_layout(Encoder *encoder, int rig);

/* NULL unless the encoding is of recipes. */
const RecipeLayout *encoder_recipe_layout(Encoder *encoder, int rig);

/* Roughly, in bytes. */
size_t encoder_memory(const Encoder *encoder);

/* A round that `advances` is the next frame of all who share the encoder. Any other leaves the
 * states that they hold as they are, and gives only whole records. */
void encoder_begin(Encoder *encoder, bool advances);

/* Asks for an actor's record in this round. `source` is for the ActorReader. */
ActorTrack *encoder_request(Encoder *encoder, uint32_t id, void *source);

/* As it was read in this round. */
const EncodedActor *track_actor(const ActorTrack *track);

/* Before encoder_run: whether the track will have a delta record for a decoder in `state`. */
bool track_follows(const Encoder *encoder, const ActorTrack *track, TrackState state);

/* Before encoder_run: asks also for the record that depends on no earlier one. */
void track_request_whole(ActorTrack *track);

/* Poses and encodes the actors that were requested, unless it has already. */
void encoder_run(Encoder *encoder);

PoseRecord track_record(const Encoder *encoder, const ActorTrack *track, bool whole);

/* Frees at once the track of an actor that has not been requested in this round, if it has one. */
void encoder_forget(Encoder *encoder, uint32_t id);

/* Gives `to`, which has the same settings and has not been used, a copy of an actor's track, if
 * there is one. `from` must not yet have run in a round that advances. */
void encoder_copy_track(Encoder *to, const Encoder *from, uint32_t id);
