// An OpenCL driver that describes one device and runs nothing.
//
// Macros say what it is. Each program that it is given goes to a file in the working folder, and
// each launch adds a line to `launches` there.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef PLATFORM
#define PLATFORM "Mock"
#endif
#ifndef TYPE
#define TYPE CL_DEVICE_TYPE_GPU
#endif
#ifndef IL
#define IL ""
#endif
#ifndef EXTENSIONS
#define EXTENSIONS "cl_khr_fp64"
#endif
#ifndef CAPABILITY
#define CAPABILITY 90
#endif
#ifndef PLATFORMS
#define PLATFORMS 1
#endif
#ifndef DEVICES
#define DEVICES 1
#endif
// What the driver answers when it is given, and when it builds, a binary or SPIR-V.
#ifndef ON_CREATE
#define ON_CREATE CL_SUCCESS
#endif
#ifndef ON_BUILD
#define ON_BUILD CL_SUCCESS
#endif

#define BUILD_LOG "the mock does not like it"

typedef struct {
    const cl_icd_dispatch *dispatch;
    cl_int build_status;
    // Of a PTX program, which must have one kernel.
    cl_uint parameters;
} Object;

static cl_icd_dispatch dispatch;
static Object platform = {&dispatch}, device = {&dispatch}, other = {&dispatch};
static Object source = {&dispatch}, binary = {&dispatch, ON_BUILD};
static cl_uint arguments;

static cl_int answer(const void *value, size_t size, void *to, size_t *size_to) {
    if (to) memcpy(to, value, size);
    if (size_to) *size_to = size;
    return CL_SUCCESS;
}

#define QUERY size_t room, void *to, size_t *size_to
#define TEXT(text) answer(text, sizeof(text), to, size_to)
#define VALUE(type, ...) answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), to, size_to)

static cl_int platform_info(void *self, cl_uint name, QUERY) {
    switch (name) {
    case CL_PLATFORM_NAME: return TEXT(PLATFORM);
    case CL_PLATFORM_VERSION: return TEXT("OpenCL 3.0 ");
    case CL_PLATFORM_EXTENSIONS: return TEXT("cl_khr_icd");
    default: return TEXT("mock");
    }
}

static cl_int device_info(void *self, cl_uint name, QUERY) {
    switch (name) {
    case CL_DEVICE_NAME: return TEXT("mock device");
    case CL_DRIVER_VERSION: return TEXT("1.0");
    case CL_DEVICE_IL_VERSION: return TEXT(IL);
    case CL_DEVICE_EXTENSIONS: return TEXT(EXTENSIONS);
    case CL_DEVICE_PLATFORM: return VALUE(void *, &platform);
    case CL_DEVICE_TYPE: return VALUE(cl_ulong, TYPE);
    case CL_DEVICE_EXECUTION_CAPABILITIES: return VALUE(cl_ulong, CL_EXEC_KERNEL);
    case CL_DEVICE_COMPILER_AVAILABLE: return VALUE(cl_uint, CL_TRUE);
    case CL_DEVICE_ADDRESS_BITS: return VALUE(cl_uint, 64);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return VALUE(cl_uint, 3);
    case CL_DEVICE_MAX_COMPUTE_UNITS: return VALUE(cl_uint, 8);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return VALUE(cl_uint, 1024);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return VALUE(size_t, 1024);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return VALUE(size_t, 1024, 1024, 64);
    case CL_DEVICE_LOCAL_MEM_SIZE: return VALUE(cl_ulong, 48 << 10);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return VALUE(cl_ulong, 1 << 30);
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: return VALUE(cl_uint, CAPABILITY / 10);
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: return VALUE(cl_uint, CAPABILITY % 10);
    default: return CL_INVALID_VALUE;
    }
}

static cl_int program_info(void *self, cl_uint name, QUERY) { return TEXT(""); }
static cl_int build_info(void *self, void *device, cl_uint name, QUERY) { return TEXT(BUILD_LOG); }
static cl_int kernel_info(Object *self, cl_uint name, QUERY) {
    return VALUE(cl_uint, self->parameters);
}
static cl_int event_time(void *self, cl_uint name, QUERY) { return VALUE(cl_ulong, 0); }

static cl_int list(Object *object, cl_uint count, void **to, cl_uint *count_to, cl_int if_none) {
    if (to && count) *to = object;
    if (count_to) *count_to = count;
    return count ? CL_SUCCESS : if_none;
}

static cl_int platforms(cl_uint room, void **to, cl_uint *count_to) {
    return list(&platform, PLATFORMS, to, count_to, CL_PLATFORM_NOT_FOUND_KHR);
}

static cl_int devices(void *self, cl_ulong type, cl_uint room, void **to, cl_uint *count_to) {
    return list(&device, type & TYPE ? DEVICES : 0, to, count_to, CL_DEVICE_NOT_FOUND);
}

static void *made(Object *object, cl_int status, cl_int *status_to) {
    if (status_to) *status_to = status;
    return status == CL_SUCCESS ? object : NULL;
}

static void save(const char *name, const char *mode, const void *bytes, size_t size) {
    FILE *file = fopen(name, mode);
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file)) abort();
}

static void *create_context(void *list, cl_uint n, void *ids, void *f, void *data, cl_int *status) {
    return made(&other, CL_SUCCESS, status);
}

static void *create_queue(void *context, void *device, cl_ulong properties, cl_int *status) {
    return made(&other, CL_SUCCESS, status);
}

static void *create_buffer(void *context, cl_ulong flags, size_t size, void *data, cl_int *status) {
    return made(&other, CL_SUCCESS, status);
}

static void *from_source(void *context, cl_uint n, char **texts, size_t *sizes, cl_int *status) {
    save("given.cl", "w", texts[0], sizes[0]);
    return made(&source, CL_SUCCESS, status);
}

static void *from_il(void *context, void *bytes, size_t size, cl_int *status) {
    save("given.spv", "w", bytes, size);
    return made(&binary, ON_CREATE, status);
}

static void *from_binary(void *context, cl_uint n, void *ids, size_t *sizes, char **binaries,
                         cl_int *statuses, cl_int *status) {
    if (binaries[0][sizes[0] - 1] != 0) abort();
    save("given.ptx", "w", binaries[0], sizes[0] - 1);
    for (char *at = binaries[0]; (at = strstr(at, "\t.param .")); at++) binary.parameters++;
    if (statuses) *statuses = ON_CREATE;
    return made(&binary, ON_CREATE, status);
}

static cl_int build(Object *program) { return program->build_status; }

static void *create_kernel(Object *program, char *name, cl_int *status) {
    return made(program, CL_SUCCESS, status);
}

static cl_int set_argument(void *kernel, cl_uint index, size_t size, cl_uint *value) {
    arguments = index + 1;
    return CL_SUCCESS;
}

static cl_int launch(void *queue, Object *kernel, cl_uint dimensions, size_t *offset, size_t *global,
                     size_t *local, cl_uint waits, void *wait_list, void **event) {
    char line[100];
    int size = sprintf(line, "%s with %u arguments\n",
                       kernel == &source ? "source" : "binary", arguments);
    save("launches", "a", line, size);
    *event = &other;
    return CL_SUCCESS;
}

static cl_int succeed(void) { return CL_SUCCESS; }

void *clGetExtensionFunctionAddress(const char *name) {
#define SET(entry, function) dispatch.entry = (void *)function
    for (size_t at = 0; at < sizeof dispatch / sizeof(void *); at++)
        ((void **)&dispatch)[at] = succeed;
    SET(clGetPlatformInfo, platform_info);
    SET(clGetDeviceIDs, devices);
    SET(clGetDeviceInfo, device_info);
    SET(clCreateContext, create_context);
    SET(clCreateCommandQueue, create_queue);
    SET(clCreateBuffer, create_buffer);
    SET(clCreateProgramWithSource, from_source);
    SET(clCreateProgramWithIL, from_il);
    SET(clCreateProgramWithBinary, from_binary);
    SET(clBuildProgram, build);
    SET(clGetProgramInfo, program_info);
    SET(clGetProgramBuildInfo, build_info);
    SET(clCreateKernel, create_kernel);
    SET(clGetKernelInfo, kernel_info);
    SET(clSetKernelArg, set_argument);
    SET(clEnqueueNDRangeKernel, launch);
    SET(clGetEventProfilingInfo, event_time);
    if (strcmp(name, "clGetPlatformInfo") == 0) return platform_info;
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? platforms : NULL;
}
