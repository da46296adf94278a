// Wrong handles, sizes and flags, and a lack of memory, each with the specification's error.
#include "client.h"
#include <stdint.h>
#include <sys/resource.h>

#define DEVICE(type, name) INFO(type, clGetDeviceInfo, device, CL_DEVICE_##name)

static cl_int read_from(void *on, void *buffer, size_t offset, size_t size) {
    return clEnqueueReadBuffer(on, buffer, CL_TRUE, offset, size, (char[64]){0}, 0, NULL, NULL);
}

SCENARIO(wrong_handles) {
    cl_mem buffer = counting(4);
    cl_event event = CREATE(clCreateUserEvent, context);
    void *objects[] = {platform, device, context, queue, buffer, event, program_of(ADD), kernel_of(ADD, "add")};
    for (int i = 0; i < sizeof objects / sizeof *objects; i++) {
        void *object = objects[i];
        EQUAL(read_from(object, buffer, 0, 4), object == queue ? 0 : CL_INVALID_COMMAND_QUEUE);
        EQUAL(read_from(queue, object, 0, 4), object == buffer ? 0 : CL_INVALID_MEM_OBJECT);
        EQUAL(clRetainEvent(object), object == event ? 0 : CL_INVALID_EVENT);
        EQUAL(clRetainDevice(object), object == device ? 0 : CL_INVALID_DEVICE);
        EQUAL(clRetainProgram(object), i == 6 ? 0 : CL_INVALID_PROGRAM);
        EQUAL(clRetainKernel(object), i == 7 ? 0 : CL_INVALID_KERNEL);
        EQUAL(clRetainSampler(object), CL_INVALID_SAMPLER);
        CREATE_WITH(object == context ? 0 : CL_INVALID_CONTEXT, clCreateBuffer, object, 0, 4, NULL);
        CREATE_WITH(object == context ? CL_INVALID_PROGRAM : CL_INVALID_CONTEXT, clLinkProgram, object, 0,
                    NULL, "", 1, (cl_program[]){NULL}, NULL, NULL);
    }
    EQUAL(read_from(queue, NULL, 0, 4), CL_INVALID_MEM_OBJECT);
    EQUAL(clEnqueueTask(queue, NULL, 0, NULL, NULL), CL_INVALID_KERNEL);
    EQUAL(clEnqueueBarrierWithWaitList(queue, 1, (void *)&buffer, NULL), CL_INVALID_EVENT_WAIT_LIST);

    cl_context other = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    EQUAL(read_from(queue, CREATE(clCreateBuffer, other, 0, 4, NULL), 0, 4), CL_INVALID_CONTEXT);

    // Its sub-buffer keeps the buffer alive, but the program has no reference left to give back.
    CREATE(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4});
    OK(clReleaseMemObject(buffer));
    EQUAL(clReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);
}

SCENARIO(wrong_sizes_and_flags) {
    cl_mem buffer = counting(64);
    int word;
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, 0, NULL);
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, DEVICE(cl_ulong, MAX_MEM_ALLOC_SIZE) + 1, NULL);
    REFUSED(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL);
    REFUSED(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, &word);
    REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer, context, 0, 4, &word);
    REFUSED(CL_MISALIGNED_SUB_BUFFER_OFFSET, clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
            &(cl_buffer_region){4, 4});
    REFUSED(CL_INVALID_VALUE, clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
            &(cl_buffer_region){128, SIZE_MAX - 64});
    EQUAL(read_from(queue, buffer, 253, 4), CL_INVALID_VALUE);
    EQUAL(read_from(queue, buffer, SIZE_MAX, 4), CL_INVALID_VALUE);
    EQUAL(read_from(queue, CREATE(clCreateBuffer, context, CL_MEM_HOST_WRITE_ONLY, 4, NULL), 0, 4), CL_INVALID_OPERATION);
    EQUAL(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 7, 8, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
    EQUAL(clEnqueueFillBuffer(queue, buffer, &word, 3, 0, 6, 0, NULL, NULL), CL_INVALID_VALUE);
    EQUAL(clEnqueueFillBuffer(queue, buffer, &word, 0, 0, 0, 0, NULL, NULL), CL_INVALID_VALUE);
    EQUAL(clEnqueueUnmapMemObject(queue, buffer, &word, 0, NULL, NULL), CL_INVALID_VALUE);
    size_t zero[3] = {0}, huge[] = {1, 1ul << 40, 1ul << 40};
    EQUAL(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, zero, zero, huge, 0, 0, 0, 0, &word, 0, NULL, NULL), CL_INVALID_VALUE);

    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, DEVICE(size_t, IMAGE2D_MAX_WIDTH) + 1, 1};
    REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage, context, 0, &(cl_image_format){CL_R, CL_FLOAT}, &shape, NULL);
    shape.image_width = 1;
    REFUSED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage, context, 0, &(cl_image_format){CL_BGRA, CL_FLOAT}, &shape, NULL);
    REFUSED(CL_IMAGE_FORMAT_NOT_SUPPORTED, clCreateImage, context, 0, &(cl_image_format){CL_RGB, CL_UNORM_SHORT_565}, &shape, NULL);
    REFUSED(CL_INVALID_VALUE, clCreateCommandQueue, context, device, 1 << 20);
    EQUAL(clSVMAlloc(context, CL_MEM_SVM_ATOMICS, 4, 0), NULL);
}

// No byte is touched, so none of this takes real memory.
SCENARIO(out_of_memory) {
    size_t size = DEVICE(cl_ulong, MAX_MEM_ALLOC_SIZE) / 4;
    cl_mem all[9];
    for (int i = 0; i < 8; i++)
        all[i] = CREATE(clCreateBuffer, context, 0, size, NULL);
    REFUSED(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer, context, 0, size, NULL);
    EQUAL(clSVMAlloc(context, 0, size, 0), NULL);
    for (int i = 0; i < 8; i++)
        OK(clReleaseMemObject(all[i]));

    struct rlimit before, limit;
    OK(getrlimit(RLIMIT_AS, &before));
    limit = (struct rlimit){(size_in_kib("VmSize:") << 10) + (32 << 20), before.rlim_max};
    OK(setrlimit(RLIMIT_AS, &limit));
    REFUSED(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer, context, 0, size, NULL);
    OK(setrlimit(RLIMIT_AS, &before));
    OK(clReleaseMemObject(CREATE(clCreateBuffer, context, 0, size, NULL)));
}

SCENARIO(only_a_cpu) {
    EQUAL(DEVICE(cl_device_type, TYPE), CL_DEVICE_TYPE_CPU);
    EQUAL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 0, NULL, &(cl_uint){0}), CL_DEVICE_NOT_FOUND);
}

SCENARIO(only_a_gpu) {
    EQUAL(DEVICE(cl_device_type, TYPE), CL_DEVICE_TYPE_GPU);
    EQUAL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 0, NULL, &(cl_uint){0}), CL_DEVICE_NOT_FOUND);
    CREATE(clCreateContextFromType, NULL, CL_DEVICE_TYPE_GPU, NULL, NULL);
    EQUAL(result_of(built("kernel void k(global int *out) { *out = 5; }", "")), 5);
}

SCENARIO(out_of_bounds) { result_of(built("kernel void k(global int *out) { out[1] = 5; }", "")); }
