#include "client.h"

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;

const char *const ADD = "kernel void add(global int *a, int n) { a[get_global_id(0)] += n; }";

static struct scenario {
    const char *name;
    void (*run)(void);
} scenarios[128];
static int scenario_count;

void add_scenario(const char *name, void (*run)(void)) {
    scenarios[scenario_count++] = (struct scenario){name, run};
}

void check(long found, long wanted, const char *what, const char *file, int line) {
    if (found != wanted) {
        fprintf(stderr, "%s:%d: %s is %ld, not %ld\n", file, line, what, found, wanted);
        _exit(1);
    }
}

cl_program program_of(const char *source) {
    return CREATE(clCreateProgramWithSource, context, 1, &source, NULL);
}

cl_program built(const char *source, const char *options) {
    cl_program program = program_of(source);
    cl_int code = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    if (code != CL_SUCCESS)
        fprintf(stderr, "%s\n", LOG(program));
    OK(code);
    return program;
}

cl_kernel kernel_of(const char *source, const char *name) {
    cl_program program = built(source, NULL);
    cl_kernel kernel = CREATE(clCreateKernel, program, name);
    OK(clReleaseProgram(program));
    return kernel;
}

cl_mem counting(size_t count) {
    int *numbers = malloc(count * sizeof(int));
    for (size_t i = 0; i < count; i++)
        numbers[i] = i;
    cl_mem buffer =
        CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, count * sizeof(int), numbers);
    free(numbers);
    return buffer;
}

int int_at(cl_mem buffer, size_t index) {
    int value;
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4 * index, 4, &value, 0, NULL, NULL));
    return value;
}

void launch(cl_kernel kernel, size_t global) {
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, NULL));
}

void count_call(void *object, void *count) { __atomic_add_fetch((int *)count, 1, __ATOMIC_SEQ_CST); }

void await(int *count, int wanted) {
    for (int tries = 0; tries < 60000 && __atomic_load_n(count, __ATOMIC_SEQ_CST) < wanted; tries++)
        usleep(1000);
    EQUAL(*count, wanted);
}

int result_of(cl_program program) {
    cl_kernel kernel = CREATE(clCreateKernel, program, "k");
    cl_mem out = counting(1);
    SET(kernel, 0, out);
    launch(kernel, 1);
    int result = int_at(out, 0);
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(out));
    return result;
}

int main(int count, char **names) {
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = CREATE(clCreateCommandQueue, context, device, 0);
    for (int i = 1; i < count; i++) {
        int found = 0;
        while (found < scenario_count && strcmp(scenarios[found].name, names[i]) != 0)
            found++;
        TRUE(found < scenario_count);
        // This ends a scenario that hangs.
        alarm(600);
        scenarios[found].run();
    }
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
}
