/* A world's subscribers, and the frames and events they are sent. Used only by the thread that
 * holds the world. */
#pragma once
#include "rollback/event_corrections.h"
#include "stream/peer.h"
#include "world/world.h"

typedef struct Stream Stream;

/* `world_name` must outlive the stream. */
Stream *stream_new(const char *world_name, World *world);

/* Tells the subscribers that the world has gone. */
void stream_free(Stream *stream);

/* After a tick: sends its events, and the frames that are due. A tick that a client `stepped` may
 * come in a burst of thousands, so more is queued before a slow reader loses frames. */
void stream_publish(Stream *stream, bool stepped);

/* After a rollback: sends the corrections from `first` on. The next frames have the poses. */
void stream_correct(Stream *stream, const EventCorrections *corrections, int first);

/* After a restore, or a reload when nothing of the old definition is left: raises the epoch, and
 * sends every subscriber a key frame at once. */
void stream_restart(Stream *stream);

/* Sends a notification, whose `params` are a JSON object, once to each peer that is subscribed. */
void stream_notify(Stream *stream, const char *method, Bytes params);

/* Called a few times a second while the world is paused: forgets peers that have closed, and brings
 * up to date those that fell behind and have since caught up. Returns false if none is left. */
bool stream_tend(Stream *stream);
