/* The subscriptions to one world. It observes the world's session, and sends the subscribers
 * frames, events and notifications. Guarded by the world's lock. */
#pragma once
#include "session/session.h"
#include "stream/subscription.h"

/* Gives the session a stream without subscribers, which is freed with the session. If it had one,
 * that one's subscribers are told that the world has gone. */
void stream_attach(Session *session);

/* The session must have been given one. */
Stream *stream_of(const Session *session);

/* Takes a reference to the peer, and unless `frames` is FRAMES_OFF sends it a key frame. */
void stream_subscribe(Stream *stream, Subscription subscription, const FrameSettings *settings);

/* Roughly the most memory that a new subscription would take. */
size_t stream_estimate_memory(Stream *stream, const FrameSettings *settings);

/* NULL if the peer has no such subscription to this world. */
SubscriberGroup *stream_find(Stream *stream, const Peer *peer, int64_t id, int *member);
int stream_count_subscriptions(const Stream *stream, const Peer *peer);
void stream_unsubscribe(Stream *stream, SubscriberGroup *group, int member);

/* Tells its subscribers, and ends their connections. */
void stream_remove_view(Stream *stream, View *view);

/* Sends a notification, whose `params` are a JSON object, once to each peer that is subscribed. */
void stream_notify(Stream *stream, const char *method, Bytes params);

/* Called a few times a second while the world is paused: forgets peers that have closed, and brings
 * up to date those that fell behind and have since caught up. */
void stream_poll(Stream *stream);
