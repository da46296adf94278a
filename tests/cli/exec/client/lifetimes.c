// When objects end, and how many references they have.
#include "client.h"

// Gives the gate that the launch waits for. Nothing else holds its buffer, whose end `ended` counts.
static cl_event launch_on_doomed_buffer(cl_command_queue own, cl_kernel kernel, int *ended) {
    cl_event gate = CREATE(clCreateUserEvent, context);
    cl_mem buffer = counting(1);
    OK(clSetMemObjectDestructorCallback(buffer, (void *)count_call, ended));
    SET(kernel, 0, buffer);
    SET(kernel, 1, 1);
    OK(clRetainMemObject(buffer));
    OK(clEnqueueTask(own, kernel, 1, &gate, NULL));
    OK(clFlush(own));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseMemObject(buffer));
    EQUAL(*ended, 0);
    return gate;
}

static void open_gate(cl_event gate, cl_int status) {
    OK(clSetUserEventStatus(gate, status));
    OK(clReleaseEvent(gate));
}

// No call follows the opening of a gate. The other launch is then still held back.
SCENARIO(buffers_end_with_their_last_launch) {
    cl_kernel kernel = kernel_of(ADD, "add");
    for (int is_out_of_order = 0; is_out_of_order < 2; is_out_of_order++) {
        int ended[2] = {0}, first = is_out_of_order;
        cl_command_queue own = CREATE(clCreateCommandQueue, context, device,
                                      is_out_of_order * CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        cl_event gates[2];
        for (int i = 0; i < 2; i++)
            gates[i] = launch_on_doomed_buffer(own, kernel, &ended[i]);
        open_gate(gates[first], CL_COMPLETE);
        await(&ended[first], 1);
        EQUAL(ended[!first], 0);
        open_gate(gates[!first], CL_COMPLETE);
        await(&ended[!first], 1);
    }
}

SCENARIO(buffers_end_with_a_launch_that_fails) {
    static int ended;
    cl_command_queue own = CREATE(clCreateCommandQueue, context, device, 0);
    open_gate(launch_on_doomed_buffer(own, kernel_of(ADD, "add"), &ended), -1);
    await(&ended, 1);
}

SCENARIO(a_context_ends_with_its_last_launch) {
    static int buffer_ended, context_ended;
    cl_context outer = context;
    context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    OK(clSetContextDestructorCallback(context, (void *)count_call, &context_ended));
    cl_command_queue own = CREATE(clCreateCommandQueue, context, device, 0);
    cl_kernel kernel = kernel_of(ADD, "add");
    cl_event gate = launch_on_doomed_buffer(own, kernel, &buffer_ended);
    OK(clReleaseKernel(kernel));
    OK(clReleaseCommandQueue(own));
    OK(clReleaseContext(context));
    open_gate(gate, CL_COMPLETE);
    await(&context_ended, 1);
    context = outer;
}

// A driver drops its own references a moment after a command is complete.
#define SETTLES(count, wanted)                                                                     \
    for (int tries = 0; tries < 30000 && (count) != (wanted); tries++)                             \
        usleep(1000);                                                                              \
    EQUAL(count, wanted)

SCENARIO(reference_counts) {
    cl_context outer = context;
    cl_command_queue outer_queue = queue;
    context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = CREATE(clCreateCommandQueue, context, device, 0);
    cl_uint before = INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT);
    cl_kernel kernel = kernel_of(ADD, "add");
    cl_mem buffer = counting(1);
    cl_event event;
    SET(kernel, 0, buffer);
    SET(kernel, 1, 1);
    OK(clEnqueueTask(queue, kernel, 0, NULL, &event));
    launch(kernel, 1);
    EQUAL(int_at(buffer, 0), 2);
    SETTLES(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT), 1);
    SETTLES(INFO(cl_uint, clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT), 1);
    OK(clReleaseEvent(event) | clReleaseKernel(kernel) | clReleaseMemObject(buffer));
    SETTLES(INFO(cl_uint, clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT), 1);
    SETTLES(INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT), before);
    context = outer;
    queue = outer_queue;
}
