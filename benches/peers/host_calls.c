// Prints, as JSON, the seconds that OpenCL's most common calls take on the first device.
// With no argument it only makes a context, and tells when by the monotonic clock.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LARGE = 64 << 20, FRESH = 16 << 20 };

static cl_context context;
static cl_command_queue queue;
static cl_kernel nothing, set;
static cl_mem small, large[2];
static int counter;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static void require(int condition) {
    if (!condition)
        exit(1);
}

static void ok(cl_int code) { require(code == CL_SUCCESS); }

static cl_mem buffer_of(size_t size) { return clCreateBuffer(context, 0, size, NULL, NULL); }

// Sets the arguments before each launch, as programs do.
static void launch(cl_kernel kernel, cl_mem buffer, size_t items) {
    counter++;
    ok(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    ok(clSetKernelArg(kernel, 1, sizeof counter, &counter));
    ok(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &(size_t){64}, 0, NULL, NULL));
}

static void expect(cl_mem buffer, size_t offset) {
    int found;
    ok(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, 4, &found, 0, NULL, NULL));
    require(found == counter);
}

static void waited_launch(void) {
    launch(nothing, small, 64);
    ok(clFinish(queue));
}

static void chain(void) {
    for (int i = 0; i < 1000; i++)
        launch(nothing, small, 64);
    ok(clFinish(queue));
}

static void write_word(void) {
    counter++;
    ok(clEnqueueWriteBuffer(queue, small, CL_TRUE, 0, 4, &counter, 0, NULL, NULL));
}

static void read_word(void) { expect(small, 0); }

static void map_and_unmap(void) {
    int *word = clEnqueueMapBuffer(queue, small, CL_TRUE, CL_MAP_READ, 0, 4, 0, NULL, NULL, NULL);
    require(word && *word == counter);
    ok(clEnqueueUnmapMemObject(queue, small, word, 0, NULL, NULL));
    ok(clFinish(queue));
}

static void fill(void) {
    counter++;
    ok(clEnqueueFillBuffer(queue, large[0], &counter, 4, 0, LARGE, 0, NULL, NULL));
    expect(large[0], LARGE - 4);
}

static void copy(void) {
    ok(clEnqueueCopyBuffer(queue, large[0], large[1], 0, 0, LARGE, 0, NULL, NULL));
    expect(large[1], LARGE - 4);
}

// No buffer is released, so none is handed out again.
static void first_touch(void) {
    cl_mem buffer = buffer_of(FRESH);
    launch(set, buffer, FRESH / 4);
    expect(buffer, FRESH - 4);
}

// In this order, as each reads what the one before has written.
static const struct {
    const char *name;
    void (*run)(void);
    int most_runs;
} calls[] = {
    {"An empty launch, waited for", waited_launch, 1 << 30},
    {"1,000 empty launches and a wait", chain, 1 << 30},
    {"Writing 4 bytes", write_word, 1 << 30},
    {"Reading 4 bytes", read_word, 1 << 30},
    {"A map with its unmap", map_and_unmap, 1 << 30},
    {"Filling 64 MiB", fill, 1 << 30},
    {"Copying 64 MiB", copy, 1 << 30},
    {"A launch on a new 16 MiB buffer", first_touch, 8},
};

int main(int count, char **arguments) {
    const char *source = "kernel void nothing(global int *data, int number) {}"
                         "kernel void set(global int *data, int number) { data[get_global_id(0)] = number; }";
    cl_platform_id platform;
    cl_device_id device;
    ok(clGetPlatformIDs(1, &platform, NULL));
    ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    require((context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)) != NULL);
    if (count == 1)
        return printf("{\"context\": %.9f}\n", now()) < 0;

    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    ok(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    queue = clCreateCommandQueue(context, device, 0, NULL);
    nothing = clCreateKernel(program, "nothing", NULL);
    set = clCreateKernel(program, "set", NULL);
    small = buffer_of(4), large[0] = buffer_of(LARGE), large[1] = buffer_of(LARGE);
    int call_count = sizeof calls / sizeof *calls;
    for (int i = 0; i < call_count; i++) {
        calls[i].run();
        int runs = 0;
        double start = now(), end = start + atof(arguments[1]) / call_count;
        // Reading the clock would take as long as some of the calls.
        for (int batch = 1; runs == 0 || (now() < end && runs < calls[i].most_runs); batch += batch < 16)
            for (int left = batch; left > 0; left--, runs++)
                calls[i].run();
        printf("%c\"%s\": %g", i ? ',' : '{', calls[i].name, (now() - start) / runs);
    }
    puts("}");
}
