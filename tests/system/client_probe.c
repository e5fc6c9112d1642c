/* Uses the C client as a program would, and prints what it sees for test_client_c.py.
 * Usage: client_probe ADDRESS (tour | batches | report | follow | error TICKS | palettes PARAMS |
 * lag PARAMS | roster) */
#include <animd.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TIMEOUT = 60, MAX_JOINTS = 256, MAX_ACTORS = 100 };

static void show(const AnimdMessage *message)
{
    static const char *const kinds[] = {"",      "frame",   "event",        "notification",
                                        "reply", "failure", "disconnected", "connected"};
    printf("%s %u %u", kinds[message->kind], message->subscription, message->request);
    if (message->frame)
        printf(" %s tick %d", message->frame->is_key ? "key" : "delta", (int)message->frame->tick);
    for (int i = 0; message->frame && i < message->frame->actor_count; i++)
        printf(" %s", message->frame->actors[i].name);
    if (message->tick || message->error_code)
        printf(" %d", (int)message->tick + message->error_code);
    const char *texts[] = {message->id,   message->actor, message->name,
                           message->data, message->error, message->json};
    for (int i = 0; i < 6; i++)
        printf("%s%s", texts[i] ? " " : "", texts[i] ? texts[i] : "");
    printf("\n");
    fflush(stdout);
}

static void call(AnimdClient *client, const char *method, const char *params)
{
    const char *result = animd_call(client, method, params, TIMEOUT);
    printf("call %d %s\n", result ? 0 : animd_error_code(client),
           result ? result : animd_error(client));
    for (const AnimdMessage *message; (message = animd_poll(client, 0));)
        show(message);
}

static void send_bulk(AnimdClient *client)
{
    AnimdBulk *bulk = animd_bulk_new(NULL);
    animd_bulk_tick(bulk, 9);
    animd_bulk_set(bulk, 1, NULL, (const float[]){0, 1, 0, 0}, 0);
    animd_bulk_number(bulk, "speed", 9);
    animd_bulk_bool(bulk, "alert", 1);
    animd_bulk_set(bulk, 2, (const float[]){6, 0, 0}, NULL, 1);
    animd_bulk_vector(bulk, "aim", (const float[]){1, 2, 3});
    animd_bulk_number(bulk, "speed", 9);
    animd_bulk_number(bulk, "speed", 0.1);
    animd_send_bulk(client, bulk);
    animd_bulk_set(bulk, 99, NULL, NULL, 0);
    animd_send_bulk(client, bulk);
    animd_bulk_number(bulk, "speed", 1);
    if (!animd_send_bulk(client, bulk))
        printf("%s\n", animd_error(client));
    animd_bulk_free(bulk);
}

static void tour(AnimdClient *client)
{
    call(client, "actor.get", "{\"actor\": \"a\\\"n\"}");
    call(client, "actor.get", "{\"actor\": ");
    if (!animd_subscribe(client, "{\"rate\": 0}", TIMEOUT))
        printf("%s\n", animd_error(client));
    uint32_t near = animd_subscribe(
        client, "{\"rate\": 10, \"near\": {\"position\": [0, 0, 0], \"radius\": 1}}", TIMEOUT);
    animd_move_subscription(client, near, (const double[]){5.5, 0, 0}, 0.75);
    call(client, "world.step", "{\"ticks\": 6}");
    animd_unsubscribe(client, near);
    send_bulk(client);
    animd_send(client, "world.step", "{\"ticks\": 6}");
    call(client, "world.pause", NULL);
}

static void batch(AnimdClient *client, AnimdCall *calls, int count)
{
    printf("batch %s\n", animd_batch(client, calls, count, TIMEOUT) ? "ran" : animd_error(client));
    for (int i = 0; i < count; i++)
        printf("%d %s\n", calls[i].error_code, calls[i].result ? calls[i].result : calls[i].error);
}

/* The daemon takes three calls in a batch at most. */
static void batches(AnimdClient *client)
{
    const AnimdCall step = {.method = "world.step", .params = "{\n}"};
    batch(client, (AnimdCall[]){step, {.method = "world.pause"}}, 2);
    batch(client, (AnimdCall[]){{.method = "world.stp"}, {.method = "actor.get"}, step}, 3);
    batch(client, (AnimdCall[]){step, {.method = "actor.get", .params = "{"}}, 2);
    batch(client, (AnimdCall[]){step, step, step, step}, 4);
    AnimdBulk *bulk = animd_bulk_new(NULL);
    for (uint32_t id = 2; id <= 3; id++) {
        animd_bulk_set(bulk, id, NULL, NULL, 0);
        printf("bulk %s\n", animd_call_bulk(client, bulk, TIMEOUT) ? "ran" : animd_error(client));
    }
    animd_bulk_free(bulk);
    call(client, "world.pause", NULL);
}

static void move_and_report(AnimdClient *client)
{
    AnimdBulk *bulk = animd_bulk_new(NULL);
    for (uint32_t id = 1; id <= 3; id++) {
        animd_bulk_set(bulk, id, NULL, NULL, 0);
        animd_bulk_number(bulk, "speed", 0);
        animd_bulk_move(bulk, (const float[]){0.25f, (float)id, -3});
    }
    animd_call_bulk(client, bulk, TIMEOUT);
    int32_t count;
    for (const uint32_t *id = animd_bulk_skipped(bulk, &count); count--; id++)
        printf("skipped %u\n", *id);
    animd_bulk_free(bulk);
    AnimdReport *report =
        animd_read_report(animd_call(client, "world.step", "{\"report\": true}", TIMEOUT));
    for (const AnimdActorReport *a = report->actors; a < report->actors + report->count; a++) {
        printf("%s %u at %g %g %g turned %g %g", a->name, a->id, a->position[0], a->position[1],
               a->position[2], a->rotation[1], a->rotation[3]);
        for (int i = 0; i < a->layer_count; i++)
            printf(" %s", a->states[i]);
        printf("\n");
    }
    animd_report_free(report);
}

/* Until it has had two key frames. */
static void follow(AnimdClient *client)
{
    animd_unsubscribe(client, animd_subscribe(client, NULL, TIMEOUT));
    uint32_t near =
        animd_subscribe(client, "{\"near\": {\"position\": [0, 0, 0], \"radius\": 1}}", TIMEOUT);
    animd_move_subscription(client, near, (const double[]){5, 0, 0}, 1);
    const AnimdMessage *message;
    for (int keys = 0; keys < 2 && (message = animd_poll(client, TIMEOUT));) {
        show(message);
        keys += message->frame && message->frame->is_key;
    }
}

/* The worst of the points that lie 3 cm out along each axis, either way. */
static double shell_error(const float *truth, const float *seen)
{
    double worst = 0;
    for (const float *axis = truth; axis < truth + 12; axis += 4) {
        double out = 0.03 / sqrt(axis[0] * axis[0] + axis[1] * axis[1] + axis[2] * axis[2]);
        double square = 0, cross = 0;
        for (int i = 0; i < 3; i++) {
            double shift = seen[12 + i] - truth[12 + i];
            double twist = out * (seen[axis - truth + i] - axis[i]);
            square += shift * shift + twist * twist;
            cross += 2 * shift * twist;
        }
        worst = square + fabs(cross) <= worst ? worst : square + fabs(cross);
    }
    return sqrt(worst);
}

/* Compares each packed frame with the raw one of its tick, which comes first. */
static void measure_error(AnimdClient *client, int ticks)
{
    static float truth[MAX_ACTORS][16 * MAX_JOINTS], seen[16 * MAX_JOINTS];
    uint32_t raw = animd_subscribe(client, "{\"format\": \"raw\", \"events\": false}", TIMEOUT);
    animd_subscribe(client, "{\"events\": false}", TIMEOUT);
    double worst = 0;
    long compared = 0;
    for (int tick = 0; tick < ticks; tick += 20) {
        animd_call(client, "world.step", "{\"ticks\": 20}", TIMEOUT);
        for (const AnimdMessage *message; (message = animd_poll(client, 0)) && message->frame;) {
            for (int i = 0; i < message->frame->actor_count; i++) {
                const AnimdActor *actor = &message->frame->actors[i];
                bool is_raw = message->subscription == raw;
                animd_joint_matrices(actor, ANIMD_WORLD_SPACE, is_raw ? truth[i] : seen);
                for (int joint = 0; !is_raw && joint < actor->rig->joint_count; joint++) {
                    double error = shell_error(truth[i] + 16 * joint, seen + 16 * joint);
                    worst = error <= worst ? worst : error;
                }
                compared += !is_raw;
            }
        }
    }
    printf("%ld %g\n", compared, worst);
}

/* Of the first actor, in world space. */
static void show_palettes(AnimdClient *client, const char *params)
{
    if (!animd_fetch_skins(client, NULL, "nobody", TIMEOUT))
        printf("%s\n", animd_error(client));
    animd_subscribe(client, params, TIMEOUT);
    const AnimdActor *actor = &animd_poll(client, TIMEOUT)->frame->actors[0];
    AnimdSkins *skins = animd_fetch_skins(client, NULL, actor->rig->character, TIMEOUT);
    for (const AnimdSkin *skin = skins->skins; skin < skins->skins + skins->count; skin++) {
        float palette[16 * MAX_JOINTS];
        printf("%s %d", skin->name, animd_skin_palette(actor, skin, ANIMD_WORLD_SPACE, palette));
        for (int i = 0; i < 16 * skin->joint_count; i++)
            printf(" %.9g", palette[i]);
        printf("\n");
    }
    animd_skins_free(skins);
}

/* Until the connection ends, prints the clock, the time that it would draw, and the lag that it is
 * told. */
static void show_lag(AnimdClient *client, const char *params)
{
    AnimdTimeline *timeline = animd_timeline_new(ANIMD_DEFAULT_DELAY);
    animd_subscribe(client, params, TIMEOUT);
    while (animd_is_connected(client)) {
        for (const AnimdMessage *message; (message = animd_poll(client, 0.016));) {
            if (message->frame) {
                animd_timeline_add(timeline, message->frame, animd_now());
                break;
            }
        }
        const AnimdFrame *frame = animd_timeline_sample(timeline, animd_now());
        printf("%f %f %f\n", animd_now(), frame ? frame->time : 0, animd_lag(client));
    }
    animd_timeline_free(timeline);
}

/* Prints who enters and leaves, and each actor's interval, until the connection ends. */
static void show_roster(AnimdClient *client)
{
    uint32_t number = animd_subscribe(client, "{\"events\": false}", TIMEOUT);
    animd_remove_actor(client, number, "ann");
    animd_remove_actor(client, number, "bob");
    animd_add_actor(client, number, "bob");
    animd_call(client, "hello", NULL, TIMEOUT);
    for (const AnimdMessage *message;
         (message = animd_poll(client, TIMEOUT)) && message->kind != ANIMD_DISCONNECTED;) {
        for (const char *const *name = message->entered; name && *name; name++)
            printf("+%s ", *name);
        for (const char *const *name = message->left; name && *name; name++)
            printf("-%s ", *name);
        for (int i = 0; message->frame && i < message->frame->actor_count; i++)
            printf("%s/%d ", message->frame->actors[i].name, message->frame->actors[i].interval);
        printf("\n");
        fflush(stdout);
    }
}

int main(int argc, char **argv)
{
    AnimdClient *client = animd_connect(argv[1], getenv("TOKEN"), TIMEOUT);
    if (!animd_is_connected(client))
        printf("%s\n", animd_error(client));
    else if (strcmp(argv[2], "palettes") == 0)
        show_palettes(client, argv[3]);
    else if (strcmp(argv[2], "report") == 0)
        move_and_report(client);
    else if (strcmp(argv[2], "lag") == 0)
        show_lag(client, argv[3]);
    else if (strcmp(argv[2], "roster") == 0)
        show_roster(client);
    else if (strcmp(argv[2], "batches") == 0)
        batches(client);
    else if (argc > 3)
        measure_error(client, atoi(argv[3]));
    else
        (strcmp(argv[2], "tour") == 0 ? tour : follow)(client);
    animd_close(client);
    return 0;
}
