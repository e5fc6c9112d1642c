/* Plays a subscription for test_client_recipes.py. Usage: recipe_probe ADDRESS PARAMS
 * It prints the first frame as a line of JSON, and then one for each line that it reads:
 * "tick N" waits for the frame of that tick, "key 0" for a key frame, and "at N" samples a tick. */
#include <animd.h>
#include <stdio.h>
#include <string.h>

enum { TIMEOUT = 60, MAX_JOINTS = 256, TICK_RATE = 60 };

static void show_floats(const char *before, const float *floats, int count)
{
    printf("%s[", before);
    for (int i = 0; i < count; i++)
        printf("%s%.9g", i ? "," : "", floats[i]);
    printf("]");
}

static void show_actor(const AnimdActor *actor)
{
    const AnimdRig *rig = actor->rig;
    AnimdTransform joints[MAX_JOINTS];
    animd_joint_transforms(actor, ANIMD_WORLD_SPACE, joints);
    printf("\"%s\":{\"joints\":{", actor->name);
    for (int i = 0; i < rig->joint_count; i++) {
        printf("%s\"%s\":", i ? "," : "", rig->joint_names[i]);
        show_floats("{\"position\":", joints[i].position, 3);
        show_floats(",\"rotation\":", joints[i].rotation, 4);
        printf("}");
    }
    printf("},\"morphs\":{");
    for (int i = 0; i < rig->morph_count; i++)
        printf("%s\"%s\":%.9g", i ? "," : "", rig->morph_names[i], actor->morphs[i]);
    printf("},\"curves\":{");
    for (int i = 0; i < rig->curve_count; i++)
        printf("%s\"%s\":%.9g", i ? "," : "", rig->curve_names[i], actor->curves[i]);
    printf("}}");
}

/* Of each hair, the root and the tip of every strand. */
static void show_frame(const AnimdFrame *frame)
{
    printf("{\"tick\":%d,\"actors\":{", (int)frame->tick);
    for (int i = 0; i < frame->actor_count; i++) {
        printf("%s", i ? "," : "");
        show_actor(&frame->actors[i]);
    }
    printf("},\"hair\":[");
    for (int i = 0; i < frame->hair_count; i++) {
        static float points[6 * 100];
        animd_grow_hair(&frame->hair[i], &(AnimdHairLook){.samples = 2}, points);
        show_floats(i ? "," : "", points, 6 * frame->hair[i].strand_count);
    }
    printf("]}\n");
}

/* For a negative `tick`, a key frame. */
static void await_frame(AnimdClient *client, AnimdTimeline *timeline, double tick, double timeout)
{
    for (const AnimdMessage *message; (message = animd_poll(client, timeout));) {
        const AnimdFrame *frame = message->frame;
        if (message->kind == ANIMD_FAILURE) {
            printf("{\"failure\":\"%s\"}\n", message->error);
            return;
        }
        if (!frame)
            continue;
        animd_timeline_add(timeline, frame, animd_now());
        if (tick < 0 ? frame->is_key : frame->tick >= tick) {
            show_frame(frame);
            return;
        }
    }
    printf("null\n");
}

int main(int argc, char **argv)
{
    AnimdClient *client = animd_connect(argv[1], argc > 3 ? argv[3] : NULL, TIMEOUT);
    AnimdTimeline *timeline = animd_timeline_new(0.5);
    if (!animd_subscribe(client, argv[2], TIMEOUT))
        return puts(animd_error(client)), 1;
    await_frame(client, timeline, -1, 0);
    char command[8];
    for (double tick; !fflush(stdout) && scanf("%7s %lf", command, &tick) == 2;) {
        if (strcmp(command, "at") == 0)
            show_frame(animd_timeline_at(timeline, tick / TICK_RATE));
        else
            await_frame(client, timeline, strcmp(command, "key") == 0 ? -1 : tick, TIMEOUT);
    }
    /* The timeline outlives the client. */
    animd_close(client);
    animd_timeline_at(timeline, 0.01);
    animd_timeline_free(timeline);
    return 0;
}
