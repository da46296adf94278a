// What differs on a device with memory of its own.
#include "client.h"

#define DEVICE(type, name) INFO(type, clGetDeviceInfo, device, CL_DEVICE_##name)

static void do_nothing(void *argument) {}

SCENARIO(a_card_refuses_what_it_does_not_offer) {
    EQUAL(DEVICE(cl_device_type, TYPE), CL_DEVICE_TYPE_GPU);
    EQUAL(DEVICE(cl_device_svm_capabilities, SVM_CAPABILITIES), 0);
    EQUAL(clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0), NULL);
    EQUAL(DEVICE(cl_device_exec_capabilities, EXECUTION_CAPABILITIES), CL_EXEC_KERNEL);
    EQUAL(clEnqueueNativeKernel(queue, do_nothing, NULL, 0, 0, NULL, NULL, 0, NULL, NULL),
          CL_INVALID_OPERATION);
}

static void *add_and_time(void *program) {
    cl_command_queue own = CREATE(clCreateCommandQueue, context, device, CL_QUEUE_PROFILING_ENABLE);
    cl_kernel kernel = CREATE(clCreateKernel, program, "add");
    cl_mem buffer = counting(64);
    SET(kernel, 0, buffer);
    SET(kernel, 1, 3);
    cl_ulong last = 0;
    for (int round = 0; round < 20; round++) {
        cl_event event;
        OK(clEnqueueNDRangeKernel(own, kernel, 1, NULL, &(size_t){64}, NULL, 0, NULL, &event));
        OK(clWaitForEvents(1, &event));
        for (int point = CL_PROFILING_COMMAND_QUEUED; point <= CL_PROFILING_COMMAND_END; point++) {
            cl_ulong time = INFO(cl_ulong, clGetEventProfilingInfo, event, point);
            TRUE(time >= last);
            last = time;
        }
        OK(clReleaseEvent(event));
    }
    EQUAL(int_at(buffer, 63), 123);
    OK(clReleaseKernel(kernel) | clReleaseMemObject(buffer) | clReleaseCommandQueue(own));
    return NULL;
}

SCENARIO(any_thread_may_use_a_card) {
    cl_program program = built(ADD, "");
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        OK(pthread_create(&threads[i], NULL, add_and_time, program));
    for (int i = 0; i < 4; i++)
        OK(pthread_join(threads[i], NULL));
    OK(clReleaseProgram(program));
}

// CUDA refuses every later call of the context, so this must be the last scenario.
SCENARIO(a_fault_on_a_card_fails_its_command) {
    cl_kernel kernel = kernel_of("kernel void k(global int *a) { a[1 << 28] = 1; }", "k");
    cl_mem buffer = counting(1);
    cl_event event;
    int number;
    SET(kernel, 0, buffer);
    OK(clEnqueueTask(queue, kernel, 0, NULL, &event));
    EQUAL(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    TRUE(INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) < 0);
    TRUE(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &number, 0, NULL, NULL) < 0);
    OK(clReleaseEvent(event) | clReleaseKernel(kernel) | clReleaseMemObject(buffer));
}
