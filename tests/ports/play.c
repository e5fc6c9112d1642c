/* Plays steps.txt on libanimd-sim. After each step it prints the hash and every actor's joints, and
 * at the end the world's vars, each as a line of JSON.
 * Usage: play SCRIPT STEPS FOLDER... */
#include <animd/sim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE = 1 << 24, MAX_JOINTS = 256 };

static AnimdSim *sim;

static const void *read_file(void *folders, const char *path, size_t *size)
{
    static char contents[MAX_FILE];
    for (char **folder = folders; *folder; folder++) {
        char whole[1024];
        snprintf(whole, sizeof whole, "%s/%s", *folder, path);
        FILE *file = fopen(whole, "rb");
        if (file) {
            *size = fread(contents, 1, sizeof contents, file);
            fclose(file);
            return contents;
        }
    }
    return NULL;
}

static void check(AnimdSimStatus status)
{
    if (status != ANIMD_SIM_OK) {
        fprintf(stderr, "%s\n", animd_sim_error(sim));
        exit(1);
    }
}

static void print_joints(const AnimdSimActor *actor)
{
    AnimdSimTransform joints[MAX_JOINTS];
    check(animd_sim_poses(sim, &actor->name, 1, ANIMD_SIM_WORLD, joints, MAX_JOINTS, NULL, 0));
    printf(", \"%s\": [", actor->name);
    for (int i = 0; i < actor->rig->joint_count; i++) {
        const float *at = joints[i].position, *turn = joints[i].rotation;
        printf("%s[%.9g, %.9g, %.9g, %.9g, %.9g, %.9g, %.9g]", i ? ", " : "", at[0], at[1], at[2],
               turn[0], turn[1], turn[2], turn[3]);
    }
    printf("]");
}

static void step(int ticks)
{
    uint64_t hash;
    const AnimdSimActor *actors;
    int32_t count;
    check(animd_sim_step(sim, ticks));
    check(animd_sim_hash(sim, &hash));
    check(animd_sim_actors(sim, &actors, &count));
    printf("{\"hash\": \"%08x%08x\"", (unsigned)(hash >> 32), (unsigned)hash);
    for (int i = 0; i < count; i++)
        print_joints(&actors[i]);
    printf("}\n");
}

int main(int count, char **words)
{
    FILE *steps = count > 3 ? fopen(words[2], "r") : NULL;
    if (!steps)
        return 2;
    sim = animd_sim_new(&(AnimdSimOptions){
        .user = words + 3, .read_file = read_file, .kernels = getenv("ANIMD_SIMD")});
    check(animd_sim_load(sim, words[1]));
    char method[64], params[1024];
    while (fscanf(steps, "%63s %1023[^\n]", method, params) == 2) {
        if (strcmp(method, "world.step") == 0)
            step(atoi(strchr(params, ':') + 1));
        else
            check(animd_sim_input(sim, method, params));
    }
    const char *vars;
    check(animd_sim_vars(sim, NULL, &vars));
    puts(vars);
    animd_sim_free(sim);
    return 0;
}
