// One work-item in eight has a short list of links to follow.
kernel void few_active_lanes(global uchar *awake, global const int *start, global const int *length, global const int *link,
                             global const uchar *done, global const int *level, global uchar *next, global int *depth) {
    int i = get_global_id(0);
    if (awake[i] < 32) {
        awake[i] = 255;
        for (int k = start[i]; k < start[i] + length[i]; k++) {
            int other = link[k];
            if (done[other] < 128) {
                depth[other] = level[i] | 1;
                next[other] = 1;
            }
        }
    }
}
