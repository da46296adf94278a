// `client FILE OPTIONS N` builds the file as a string, and runs `k(buffer, N)` on 16 groups of 16.
// With HANDLER set, it catches SIGSEGV. With SAMPLE, it prints its id and where a timer found it.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <assert.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

enum { ITEMS = 256, MOST_SAMPLES = 4096 };
static char text[1 << 16];
static float numbers[ITEMS];
static long long samples[MOST_SAMPLES];
static atomic_int sample_count;

static void on_fault(int signal) { _exit(42); }

static void on_tick(int signal, siginfo_t *info, void *context) {
    samples[sample_count++ % MOST_SAMPLES] = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}

int main(int count, char **arguments) {
    FILE *file = fopen(arguments[1], "r");
    assert(file && fread(text, 1, sizeof text - 1, file));
    cl_platform_id platform;
    cl_device_id device;
    assert(!clGetPlatformIDs(1, &platform, NULL));
    assert(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    if (getenv("HANDLER")) signal(SIGSEGV, on_fault);
    if (getenv("SAMPLE")) {
        sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
        setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    }

    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){text}, NULL, NULL);
    assert(!clBuildProgram(program, 0, NULL, arguments[2], NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
    int n = atoi(arguments[3]);
    assert(!clSetKernelArg(kernel, 0, sizeof buffer, &buffer) && !clSetKernelArg(kernel, 1, sizeof n, &n));
    size_t items = ITEMS, group = 16;
    assert(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
    assert(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL));

    if (getenv("SAMPLE")) printf("%d\n", getpid());
    for (int i = 0; i < sample_count && i < MOST_SAMPLES; i++) printf("%llx\n", samples[i]);
}
