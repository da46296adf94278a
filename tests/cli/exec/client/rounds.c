// Work on many threads, round after round, during which memory must not grow.
#include "client.h"
#include <malloc.h>

long size_in_kib(const char *field) {
    char text[4096] = "";
    FILE *file = fopen("/proc/self/status", "r");
    TRUE(fread(text, 1, sizeof text - 1, file));
    fclose(file);
    return atol(strstr(text, field) + strlen(field));
}

// The first round warms all pools up.
void in_flat_memory(void *(*work)(void *number)) {
    long heap[ROUNDS], resident[ROUNDS];
    for (long round = 0; round < ROUNDS; round++) {
        pthread_t threads[THREADS];
        for (long i = 0; i < THREADS; i++)
            OK(pthread_create(&threads[i], NULL, work, (void *)(THREADS * round + i)));
        for (int i = 0; i < THREADS; i++)
            OK(pthread_join(threads[i], NULL));
        heap[round] = mallinfo2().uordblks >> 10;
        malloc_trim(0);
        resident[round] = size_in_kib("RssAnon:");
        printf("round %ld: heap %ld KiB, resident %ld KiB\n", round, heap[round], resident[round]);
    }
    fflush(stdout);
    // A leak of 4 bytes a launch would pass the first, and one of a page a build the second.
    TRUE(heap[ROUNDS - 1] - heap[0] < 256);
    TRUE(resident[ROUNDS - 1] - resident[0] < 3072);
}
