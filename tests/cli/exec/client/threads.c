// On which thread Kiln's own driver runs a command, and when.
#include "client.h"
#include <sys/resource.h>

static cl_int status_of(cl_event event) {
    return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

// Launches until one is over as soon as it is enqueued, and then twice more, which are replays.
static void warm_up(cl_kernel kernel, size_t items) {
    for (int tries = 0, in_a_row = 0; in_a_row < 3; tries++) {
        cl_event event;
        TRUE(tries < 10000);
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, &event));
        in_a_row = status_of(event) == CL_COMPLETE ? in_a_row + 1 : 0;
        OK(clFinish(queue) | clReleaseEvent(event));
    }
}

// The code of a brief launch takes its buffers to be apart, and its divisor to be a constant.
SCENARIO(a_replay_notices_every_change) {
    cl_kernel kernel = kernel_of("kernel void k(global int *to, global int *from, int divisor, int more) {"
                                 "    int i = get_global_id(0); to[i] = 7000; to[i] += from[i] / divisor + more; }", "k");
    cl_mem a = counting(256), b = counting(256), c = counting(256), longer = counting(512);
    struct {
        cl_mem to, from;
        int divisor, more, items, last;
    } changes[] = {
        {a, b, 5, 1, 256, 7052},      {c, b, 5, 0, 256, 7051}, {a, b, 3, 0, 256, 7085},
        {a, a, 5, 0, 256, 8400},      {a, longer, 5, 0, 256, 7051},
        {longer, longer, 5, 0, 512, 8400},
    };
    for (int i = 0; i < sizeof changes / sizeof *changes; i++) {
        SET(kernel, 0, a), SET(kernel, 1, b), SET(kernel, 2, 5), SET(kernel, 3, 0);
        warm_up(kernel, 256);
        SET(kernel, 0, changes[i].to), SET(kernel, 1, changes[i].from);
        SET(kernel, 2, changes[i].divisor), SET(kernel, 3, changes[i].more);
        launch(kernel, changes[i].items);
        EQUAL(int_at(changes[i].to, changes[i].items - 1), changes[i].last);
    }

    SET(kernel, 0, a), SET(kernel, 1, b);
    warm_up(kernel, 256);
    cl_event gate = CREATE(clCreateUserEvent, context), event;
    OK(clEnqueueFillBuffer(queue, b, &(int){50}, 4, 0, 1024, 1, &gate, NULL));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){256}, NULL, 0, NULL, &event));
    TRUE(status_of(event) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EQUAL(int_at(a, 255), 7010);

    warm_up(kernel, 256);
    OK(clReleaseMemObject(b));
    EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){256}, NULL, 0, NULL, NULL),
          CL_INVALID_MEM_OBJECT);
}

static int flags[2] __attribute__((aligned(128)));

// It is quick a hundred times, and then waits for the host. Nothing flushes the queue.
SCENARIO(a_kernel_that_may_wait_starts_by_itself_on_another_thread) {
    cl_kernel kernel = kernel_of("kernel void k(volatile global int *flags) { flags[1]++; while (flags[0]); }", "k");
    SET(kernel, 0, CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, sizeof flags, flags));
    for (int i = 0; i < 100; i++) {
        launch(kernel, 1);
        OK(clFinish(queue));
    }
    flags[0] = 1;
    launch(kernel, 1);
    await(&flags[1], 101);
    // A wait on another queue must not take it over either.
    cl_command_queue spinning = queue;
    launch(kernel, 1);
    queue = CREATE(clCreateCommandQueue, context, device, 0);
    EQUAL(result_of(built("kernel void k(global int *out) { *out = 3; }", "")), 3);
    __atomic_store_n(&flags[0], 0, __ATOMIC_SEQ_CST);
    OK(clFinish(spinning));
    EQUAL(flags[1], 102);
}

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

static void CL_CALLBACK go_on(cl_event done, cl_int status, void *count) {
    cl_event next;
    pthread_mutex_lock(&held);
    if (__atomic_add_fetch((int *)count, 1, __ATOMIC_SEQ_CST) < 50000) {
        OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &next));
        OK(clSetEventCallback(next, CL_COMPLETE, go_on, count) | clReleaseEvent(next));
    }
    pthread_mutex_unlock(&held);
}

// Each event is complete before its callback is set.
SCENARIO(a_callback_never_runs_inside_a_call) {
    static int count;
    go_on(NULL, CL_COMPLETE, &count);
    await(&count, 50000);
}

SCENARIO(a_failure_reaches_only_what_names_it) {
    cl_mem buffer = counting(3);
    cl_event gate = CREATE(clCreateUserEvent, context), events[3];
    for (int i = 0; i < 3; i++)
        OK(clEnqueueFillBuffer(queue, buffer, &(int){9}, 4, 4 * i, 4, i < 2,
                               i == 0 ? &gate : i == 1 ? events : NULL, &events[i]));
    OK(clSetUserEventStatus(gate, -1));
    EQUAL(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    EQUAL(clWaitForEvents(3, events), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    for (int i = 0; i < 3; i++) {
        EQUAL(status_of(events[i]) < 0, i < 2);
        EQUAL(int_at(buffer, i), i < 2 ? i : 9);
    }
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &(int){0}, 1, events, NULL),
          CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

// In a pause that no other thread interrupts, the process takes no time and has one switch.
SCENARIO(idle_threads_sleep) {
    cl_kernel kernel = kernel_of(ADD, "add");
    SET(kernel, 0, counting(1 << 20)), SET(kernel, 1, 1);
    for (int i = 0; i < 20; i++) {
        launch(kernel, 1 << 20);
        OK(i % 2 ? clFinish(queue) : clFlush(queue));
    }
    for (int tries = 0;; tries++) {
        struct rusage before, after;
        TRUE(tries < 100);
        getrusage(RUSAGE_SELF, &before);
        usleep(100000);
        getrusage(RUSAGE_SELF, &after);
        long spent = 1000000 * (after.ru_utime.tv_sec + after.ru_stime.tv_sec - before.ru_utime.tv_sec - before.ru_stime.tv_sec) +
                     after.ru_utime.tv_usec + after.ru_stime.tv_usec - before.ru_utime.tv_usec - before.ru_stime.tv_usec;
        if (after.ru_nvcsw - before.ru_nvcsw == 1 && spent < 5000)
            break;
    }
}

SCENARIO(one_compute_unit) {
    EQUAL(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS), 1);
    EQUAL(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES), 0);
}

static void CL_CALLBACK sum_words(void *arguments) {
    int **words = arguments;
    words[1][0] = words[0][2] + words[0][3];
}

SCENARIO(a_native_kernel_gets_its_buffers) {
    cl_mem whole = counting(64), out = counting(1);
    cl_mem buffers[] = {CREATE(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 16}), out};
    const void *places[] = {&buffers[0], &buffers[1]};
    OK(clEnqueueNativeKernel(queue, sum_words, buffers, sizeof buffers, 2, buffers, places, 0, NULL, NULL));
    EQUAL(int_at(out, 0), 34 + 35);
}
