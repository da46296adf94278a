// One level of a breadth-first search: each node of the frontier marks its unvisited neighbours.
__kernel void bfs(__global const int *first_edge, __global const int *degree,
                  __global const int *edges, __global const char *frontier,
                  __global const char *visited, __global char *next_frontier, __global int *cost,
                  const int level, const int nodes)
{
    int node = get_global_id(0);
    if (node < nodes && frontier[node]) {
        for (int e = first_edge[node]; e < first_edge[node] + degree[node]; e++) {
            int neighbour = edges[e];
            if (!visited[neighbour]) {
                cost[neighbour] = level + 1;
                next_frontier[neighbour] = 1;
            }
        }
    }
}
