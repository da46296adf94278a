// One round of PageRank: a sparse product whose rows differ widely in length.
__kernel void pagerank(__global const int *first_link, __global const int *links_in,
                       __global const int *sources, __global const int *links_out,
                       __global const float *rank, __global float *new_rank, float damping,
                       int pages)
{
    int page = get_global_id(0);
    if (page >= pages)
        return;

    int begin = first_link[page];
    int end = begin + links_in[page];
    float sum = 0.0f;
    for (int link = begin; link < end; link++) {
        int source = sources[link];
        sum += rank[source] / links_out[source];
    }
    new_rank[page] = 1.0f - damping + damping * sum;
}
