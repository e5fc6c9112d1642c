/* Runs a world in this process: the demo's hero walks for two seconds.
 *
 *     cc embed.c $(pkg-config --cflags --libs animd-sim) -o embed && ./embed demo.lua */
#include <animd/sim.h>
#include <stdio.h>
#include <stdlib.h>

/* The library has no files of its own. A game would read from its archive here. */
static const void *read_file(void *user, const char *path, size_t *size)
{
    char **bytes = user;
    FILE *file = fopen(path, "rb");
    long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    free(*bytes);
    *bytes = length >= 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)length + 1) : NULL;
    *size = *bytes ? fread(*bytes, 1, (size_t)length, file) : 0;
    if (file)
        fclose(file);
    return *bytes;
}

static void check(AnimdSim *sim, AnimdSimStatus status)
{
    if (status == ANIMD_SIM_OK)
        return;
    fprintf(stderr, "%s\n", animd_sim_error(sim));
    exit(1);
}

int main(int argc, char **argv)
{
    char *bytes = NULL;
    AnimdSim *sim = animd_sim_new(&(AnimdSimOptions){.user = &bytes, .read_file = read_file});
    check(sim, animd_sim_load(sim, argc > 1 ? argv[1] : "demo.lua"));
    free(bytes);

    const char *hero = "hero";
    AnimdSimParam speed = {"speed", ANIMD_SIM_FLOAT, {1.4}};
    check(sim, animd_sim_set(sim, hero, &(AnimdSimChange){.params = &speed, .param_count = 1}));
    check(sim, animd_sim_step(sim, 120));

    const AnimdSimEvent *events;
    int32_t count;
    check(sim, animd_sim_events(sim, 0, &events, &count));
    for (int i = 0; i < count; i++)
        printf("event %s %s\n", events[i].id, events[i].data);

    AnimdSimActor actor;
    AnimdSimTransform joints[256];
    check(sim, animd_sim_actor(sim, hero, &actor));
    check(sim, animd_sim_poses(sim, &hero, 1, ANIMD_SIM_WORLD, joints, 256, NULL, 0));
    for (int i = 0; i < actor.rig->joint_count; i++)
        printf("%s is %.2f m up\n", actor.rig->joint_names[i], joints[i].position[1]);
    animd_sim_free(sim);
    return 0;
}
