// Unified shared memory and command buffers, whose functions a program must look up.
#include "client.h"

#include <CL/cl_ext.h>

#define NONE ((void *)0)
// The system's header may be of an older version of an extension, so the call gives the types.
#define CALL(type, name, ...)                                                                      \
    ((type(*)())clGetExtensionFunctionAddressForPlatform(platform, #name))(__VA_ARGS__)
#define RECORD(name, buffer, ...) CALL(cl_int, name, buffer, NONE, NONE, __VA_ARGS__, NONE)

static size_t about(const void *pointer, cl_uint name) {
    size_t answer = 0;
    OK(CALL(cl_int, clGetMemAllocInfoINTEL, context, pointer, name, sizeof answer, &answer, NONE));
    return answer;
}

SCENARIO(unified_memory) {
    TRUE(strstr(TEXT(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS), "unified_shared_memory"));
    size_t count = 1 << 20, size = count * sizeof(int);
    cl_int code;
    int *own = CALL(void *, clDeviceMemAllocINTEL, context, device, NONE, size, 0, &code);
    int *shared = CALL(void *, clSharedMemAllocINTEL, context, device, NONE, size, 64, &code);
    int **host = CALL(void *, clHostMemAllocINTEL, context, NONE, sizeof own, 0, &code);
    TRUE(own && shared && host);
    EQUAL(about(own + 5, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_DEVICE_INTEL);
    EQUAL(about(&code, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);
    EQUAL(about(shared + 5, CL_MEM_ALLOC_BASE_PTR_INTEL), shared);
    EQUAL(about(shared, CL_MEM_ALLOC_SIZE_INTEL), size);
    EQUAL(CALL(void *, clHostMemAllocINTEL, context, NONE, size, 3, &code), NULL);
    EQUAL(code, CL_INVALID_VALUE);

    int seven = 7, found;
    OK(CALL(cl_int, clEnqueueMemFillINTEL, queue, own, &seven, sizeof seven, size, 0, NONE, NONE));
    OK(CALL(cl_int, clEnqueueMemcpyINTEL, queue, CL_TRUE, &found, own + 9, sizeof found, 0, NONE, NONE));
    EQUAL(found, 7);
    *host = own;
    cl_kernel kernel = kernel_of(
        "typedef struct { global int *numbers; } Link;"
        "kernel void follow(global int *out, global Link *link) {"
        "    size_t i = get_global_id(0); int x = link->numbers[i];"
        "    for (int round = 0; round < 100 * x; round++) out[i] = out[i] * 3 % 5;"
        "    out[i] = link->numbers[i] + i; }",
        "follow");
    cl_bool yes = CL_TRUE;
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, sizeof yes, &yes));
    OK(CALL(cl_int, clSetKernelArgMemPointerINTEL, kernel, 0, shared + 1));
    OK(CALL(cl_int, clSetKernelArgMemPointerINTEL, kernel, 1, host));
    launch(kernel, 1 << 16);
    // It waits for the launch, which has only found that pointer in memory.
    OK(CALL(cl_int, clMemBlockingFreeINTEL, context, own));
    EQUAL(shared[1 << 16], 7 + (1 << 16) - 1);
    EQUAL(about(own, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);
    OK(CALL(cl_int, clMemFreeINTEL, context, shared));
    OK(CALL(cl_int, clMemFreeINTEL, context, host));
}

SCENARIO(command_buffers) {
    cl_int code;
    void *commands = CALL(void *, clCreateCommandBufferKHR, 1, &queue, NONE, &code);
    OK(code);
    cl_mem sums = counting(64), copy = counting(64), unseen = counting(64);
    cl_kernel add = kernel_of(ADD, "add");
    size_t global = 64, zero = 0, bytes = 256;
    cl_uint point, unknown = 9;
    EQUAL(RECORD(clCommandNDRangeKernelKHR, commands, add, 1, NONE, &global, NONE, 0, NONE, NONE),
          CL_INVALID_KERNEL_ARGS);
    SET(add, 0, sums);
    SET(add, 1, 10);
    OK(RECORD(clCommandNDRangeKernelKHR, commands, add, 1, NONE, &global, NONE, 0, NONE, &point));
    OK(RECORD(clCommandCopyBufferKHR, commands, sums, copy, zero, zero, bytes, 1, &point, NONE));
    SET(add, 0, unseen);
    OK(RECORD(clCommandNDRangeKernelKHR, commands, add, 1, NONE, &global, NONE, 0, NONE, NONE));
    EQUAL(RECORD(clCommandCopyBufferKHR, commands, sums, copy, zero, bytes, bytes, 0, NONE, NONE),
          CL_INVALID_VALUE);
    EQUAL(RECORD(clCommandBarrierWithWaitListKHR, commands, 1, &unknown, NONE),
          CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
    EQUAL(CALL(cl_int, clEnqueueCommandBufferKHR, 0, NONE, commands, 0, NONE, NONE), CL_INVALID_OPERATION);
    OK(CALL(cl_int, clFinalizeCommandBufferKHR, commands));

    // Nothing has run, and the buffer has its own copy of all that it was given.
    EQUAL(int_at(sums, 3), 3);
    int ended = 0;
    OK(clSetMemObjectDestructorCallback(unseen, (void (*)(cl_mem, void *))count_call, &ended));
    SET(add, 1, 1000);
    global = 1;
    OK(clReleaseKernel(add));
    OK(clReleaseMemObject(unseen));
    cl_event gate = CREATE(clCreateUserEvent, context), done;
    OK(CALL(cl_int, clEnqueueCommandBufferKHR, 0, NONE, commands, 1, &gate, NONE));
    OK(CALL(cl_int, clEnqueueCommandBufferKHR, 0, NONE, commands, 0, NONE, &done));
    OK(CALL(cl_int, clReleaseCommandBufferKHR, commands));
    EQUAL(ended, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &done));
    EQUAL(INFO(cl_uint, clGetEventInfo, done, CL_EVENT_COMMAND_TYPE), CL_COMMAND_COMMAND_BUFFER_KHR);
    EQUAL(int_at(copy, 63), 83);
    await(&ended, 1);
}
