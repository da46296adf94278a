// What a program's process must not notice, and what it may do.
#include "client.h"
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <xmmintrin.h>

static int gives(const char *expression) {
    char *source;
    TRUE(asprintf(&source, "kernel void k(global int *out) { *out = %s; }", expression) > 0);
    cl_program program = built(source, "");
    int result = result_of(program);
    OK(clReleaseProgram(program));
    free(source);
    return result;
}

static int descriptors_now(void) {
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

// The thread that starts the helper has a socket open for a moment.
static int descriptor_count(void) {
    int least = descriptors_now();
    for (int look = 0; look < 20; look++) {
        usleep(10000);
        int count = descriptors_now();
        least = count < least ? count : least;
    }
    return least;
}

SCENARIO(undisturbed) {
    int ends[2], before = descriptor_count();
    signal(SIGCHLD, (void (*)(int))abort);
    OK(pipe(ends));
    EQUAL(gives("1"), 1);
    // This would block if a helper had inherited the other end.
    close(ends[1]);
    EQUAL(read(ends[0], ends, 1), 0);
    close(ends[0]);
    EQUAL(descriptor_count(), before);
    TRUE(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
    signal(SIGCHLD, SIG_DFL);
}

// With no `kiln exec` to be the helper's parent.
SCENARIO(no_child_is_left) {
    int ends[2];
    OK(pipe(ends));
    EQUAL(gives("1"), 1);
    close(ends[1]);
    EQUAL(read(ends[0], ends, 1), 0);
    while (wait(NULL) > 0)
        ;
    EQUAL(gives("2"), 2);
}

// No driver's threads survive a fork, so the child only builds.
SCENARIO(forking) {
    EQUAL(gives("2"), 2);
    if (fork() == 0) {
        cl_kernel kernel = kernel_of(ADD, "add");
        TRUE(INFO(size_t, clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE));
        _exit(0);
    }
    EQUAL(gives("3"), 3);
    int status;
    TRUE(wait(&status) > 0 && status == 0);
}

static void *nest(void *unused) {
    char expression[8192] = "", *end = expression;
    for (int i = 0; i < 100; i++)
        end += sprintf(end, "(*out > %d ? 0 : 1 + ", i);
    *end++ = '0';
    memset(end, ')', 100);
    EQUAL(gives(expression), 100);
    return NULL;
}

SCENARIO(small_stack) {
    pthread_attr_t attributes;
    pthread_t thread;
    OK(pthread_attr_init(&attributes));
    OK(pthread_attr_setstacksize(&attributes, 128 << 10));
    OK(pthread_create(&thread, &attributes, nest, NULL));
    OK(pthread_join(thread, NULL));
}

// As in a program that is linked with -ffast-math.
SCENARIO(flush_to_zero) {
    unsigned before = _mm_getcsr(), flushing = 0x8040;
    _mm_setcsr(before | flushing);
    EQUAL(gives("as_int(0x1p-126f / 4)"), 1 << 21);
    EQUAL(_mm_getcsr() & flushing, flushing);
    _mm_setcsr(before);
}

SCENARIO(sudden_exit) {
    cl_kernel kernel = kernel_of(ADD, "add");
    cl_mem buffer = counting(1 << 16);
    SET(kernel, 0, buffer);
    SET(kernel, 1, 1);
    for (int i = 0; i < 3; i++)
        launch(kernel, 1 << 16);
    _exit(int_at(buffer, 0));
}

enum { LAUNCHES_A_BUILD = 100 };
static cl_kernel common;
static int builds_each;

// Half of the launches are of a new program, and half of a clone of one that all threads share.
static void *churn(void *seed) {
    cl_command_queue own = CREATE(clCreateCommandQueue, context, device, 0);
    for (int build = 0; build < builds_each; build++) {
        int step = (long)seed * builds_each + build, numbers[64];
        char options[32];
        sprintf(options, "-DSTEP=%d", step);
        cl_program program =
            built("kernel void k(global int *a, int n) { a[get_global_id(0)] += n + STEP; }", options);
        cl_kernel kernels[] = {CREATE(clCreateKernel, program, "k"), CREATE(clCloneKernel, common)};
        cl_mem buffer = counting(64);
        for (int i = 0; i < LAUNCHES_A_BUILD; i++) {
            SET(kernels[i % 2], 0, buffer);
            SET(kernels[i % 2], 1, i);
            OK(clEnqueueNDRangeKernel(own, kernels[i % 2], 1, NULL, &(size_t){64}, NULL, 0, NULL, NULL));
        }
        OK(clReleaseKernel(kernels[0]) | clReleaseKernel(kernels[1]) | clReleaseProgram(program));
        OK(clEnqueueReadBuffer(own, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL));
        OK(clReleaseMemObject(buffer));
        for (int i = 0; i < 64; i++)
            EQUAL(numbers[i], i + LAUNCHES_A_BUILD / 2 * (LAUNCHES_A_BUILD - 1 + step));
    }
    OK(clReleaseCommandQueue(own));
    return NULL;
}

// 200 builds and 20,000 launches in each round.
SCENARIO(stress) {
    common = kernel_of(ADD, "add");
    builds_each = 200 / THREADS;
    in_flat_memory(churn);
}
