// Buffers, sub-buffers and shared memory as arguments, and when they end.
#include "client.h"

static const char *const SUM = "kernel void sum(global int *a, global int *b, global int *c) {"
                               "    int i = get_global_id(0); a[i] = 10 * b[i]; a[i] += c[i]; }";

static void sum_into(cl_kernel kernel, cl_mem a, cl_mem b, cl_mem c) {
    SET(kernel, 0, a);
    SET(kernel, 1, b);
    SET(kernel, 2, c);
    launch(kernel, 4);
}

// Each of these goes wrong on some pocl if a native kernel is given a list of buffers.
static void use_buffers(size_t count) {
    cl_kernel kernel = kernel_of(SUM, "sum");
    cl_mem first = counting(count), second = counting(count), third = counting(count);
    cl_buffer_region region = {1024, 16};
    cl_mem part = CREATE(clCreateSubBuffer, first, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    sum_into(kernel, third, part, second);
    EQUAL(int_at(third, 1), 2571);
    sum_into(kernel, second, first, second);
    EQUAL(int_at(second, 3), 60);
    sum_into(kernel, part, second, second);
    EQUAL(int_at(first, 259), 660);
    EQUAL(int_at(part, 3), 660);

    int *mapped = CREATE(clEnqueueMapBuffer, queue, first, CL_TRUE, CL_MAP_WRITE, 1024, 16, 0, NULL, NULL);
    mapped[2] = 7;
    OK(clEnqueueUnmapMemObject(queue, first, mapped, 0, NULL, NULL));
    sum_into(kernel, third, part, part);
    EQUAL(int_at(third, 2), 77);
    for (cl_mem *each = (cl_mem[]){first, part, NULL}; *each; each++) {
        EQUAL(INFO(void *, clGetMemObjectInfo, *each, CL_MEM_HOST_PTR), NULL);
        EQUAL(INFO(cl_mem_flags, clGetMemObjectInfo, *each, CL_MEM_FLAGS) & ~CL_MEM_READ_WRITE,
              CL_MEM_COPY_HOST_PTR);
    }
}

SCENARIO(buffers) {
    use_buffers(1 << 10);
    use_buffers(1 << 21);
    REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 4, NULL);
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, 0, NULL);

    cl_kernel kernel = kernel_of(SUM, "sum");
    cl_mem hidden = CREATE(clCreateBufferWithProperties, context, NULL, CL_MEM_HOST_NO_ACCESS, 16, NULL);
    int host[6] = {0, 1, 2, 3, 4, 5};
    cl_mem unaligned = CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 16, host + 1);
    sum_into(kernel, hidden, unaligned, unaligned);
    sum_into(kernel, unaligned, hidden, hidden);
    EQUAL(int_at(unaligned, 3), 484);
    TRUE(host[0] == 0 && host[5] == 5);
}

SCENARIO(lifetimes) {
    static int ended;
    cl_context outer = context;
    cl_command_queue outer_queue = queue;
    context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = CREATE(clCreateCommandQueue, context, device, 0);
    cl_kernel kernel = kernel_of(SUM, "sum");
    cl_mem out = counting(4), in = counting(4);
    cl_event gate = CREATE(clCreateUserEvent, context);
    OK(clSetMemObjectDestructorCallback(in, (void *)count_call, &ended));
    OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    sum_into(kernel, out, in, in);
    OK(clReleaseMemObject(in));
    EQUAL(ended, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    // The kernel still names it, but does not keep it.
    await(&ended, 1);
    EQUAL(int_at(out, 3), 33);

    OK(clSetContextDestructorCallback(context, (void *)count_call, &ended));
    OK(clReleaseContext(context));
    sum_into(kernel, out, out, out);
    EQUAL(int_at(out, 3), 660);
    OK(clReleaseEvent(gate));
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(out));
    OK(clReleaseCommandQueue(queue));
    await(&ended, 2);
    context = outer;
    queue = outer_queue;
}

SCENARIO(shared_memory) {
    cl_kernel kernel = kernel_of(SUM, "sum");
    int *numbers = clSVMAlloc(context, CL_MEM_READ_WRITE, 1024, 0), start[256];
    TRUE(numbers);
    for (int i = 0; i < 256; i++)
        start[i] = i;
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, numbers, start, 1024, 0, NULL, NULL));
    OK(clSetKernelArgSVMPointer(kernel, 0, numbers + 32));
    OK(clSetKernelArgSVMPointer(kernel, 1, numbers));
    OK(clSetKernelArgSVMPointer(kernel, 2, numbers + 32));
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof numbers, &numbers));
    EQUAL(clSetKernelExecInfo(kernel, 1, sizeof numbers, &numbers), CL_INVALID_VALUE);
    launch(kernel, 32);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, NULL));
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, numbers, 1024, 0, NULL, NULL));
    EQUAL(numbers[63], 2 * 310);
    OK(clEnqueueSVMUnmap(queue, numbers, 0, NULL, NULL));
    OK(clFinish(queue));
    clSVMFree(context, numbers);
}

SCENARIO(buffer_over_shared_memory) {
    int *numbers = clSVMAlloc(context, CL_MEM_READ_WRITE, 4096, 0), seven = 7;
    cl_kernel kernel = kernel_of(ADD, "add");
    SET(kernel, 1, 1);
    cl_mem buffer = CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4096, numbers);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, &seven, 0, NULL, NULL));
    SET(kernel, 0, buffer);
    launch(kernel, 1);
    OK(clSetKernelArgSVMPointer(kernel, 0, numbers));
    launch(kernel, 1);
    EQUAL(int_at(buffer, 0), 9);
}
