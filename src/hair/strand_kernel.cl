/* One tick of one strand, for an OpenCL device. */
__kernel void step_strand(SHARED const StrandSettings *settings, SHARED const StrandSubstep *substeps,
                          SHARED const StrandObstacle *obstacles, const Row *style, Row *motion,
                          SHARED float *furthest, int count)
{
    int strand = get_global_id(0);
    if (strand >= count)
        return;
    Strands strands = strands_of(settings, style, motion, strand / LANES, strand % LANES);
    furthest[strand] = step_strands(&strands, substeps, obstacles);
}
