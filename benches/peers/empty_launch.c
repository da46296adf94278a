// Prints the seconds that a launch of an empty kernel takes: waited for, and among many.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffer;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

// Sets the arguments before each launch, as programs do.
static double seconds_each(int launches_a_wait, double budget) {
    size_t items = 64;
    int launches = 0;
    double start = now();
    do {
        cl_int code = CL_SUCCESS;
        for (int i = 0; i < launches_a_wait; i++, launches++) {
            code |= clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
            code |= clSetKernelArg(kernel, 1, sizeof launches, &launches);
            code |= clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL);
        }
        if (code != CL_SUCCESS || clFinish(queue) != CL_SUCCESS)
            exit(1);
    } while (now() - start < budget);
    return (now() - start) / launches;
}

int main(int count, char **arguments) {
    const char *source = "kernel void nothing(global int *data, int number) {}";
    double budget = count > 1 ? atof(arguments[1]) : 1;
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS)
        return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    kernel = clCreateKernel(program, "nothing", NULL);
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 4, NULL, NULL);
    seconds_each(1000, 0);
    double alone = seconds_each(1, budget / 2);
    printf("{\"Waited for\": %g, \"1,000 a wait\": %g}\n", alone, seconds_each(1000, budget / 2));
}
