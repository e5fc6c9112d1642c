/* The encoder's side of one actor in a packed stream. */
#pragma once
#include "wire/active_channels.h"

void actor_encoder_start(ActorEncoder *encoder, const Layout *layout, const EncodedActor *actor,
                         const Row *pose, Arena *scratch);
void actor_encoder_copy(ActorEncoder *to, const ActorEncoder *from, const Layout *layout);
void actor_encoder_free(ActorEncoder *encoder);

/* Roughly the bytes that one owns, with a third of its channels active. */
size_t actor_encoder_size(const Layout *layout);

/* Whether what decoders have now also stands for this pose, within the precision. */
bool actor_encoder_is_at(const ActorEncoder *encoder, const Layout *layout,
                         const EncodedActor *actor, const Row *pose, Arena *scratch);

/* A crowd's encoders do not fit the nearer caches. This starts to fetch what
 * actor_encoder_write_delta reads, and is best called before the pose is evaluated. */
void actor_encoder_prefetch(const ActorEncoder *encoder, const Layout *layout);

/* Moves on to the next frame, and adds the record for decoders that had the last. */
void actor_encoder_write_delta(ActorEncoder *encoder, const Layout *layout,
                               const EncodedActor *actor, const Row *pose, Buffer *out,
                               Arena *scratch);

/* Adds the record of the present frame for decoders that do not know the actor. */
void actor_encoder_write_whole(const ActorEncoder *encoder, const Layout *layout, Buffer *out,
                               Arena *scratch);
