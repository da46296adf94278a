// A million commands of all kinds from eight threads, each of which keeps a model of its buffers.
#include "client.h"

enum { COMMANDS = 1000000 / ROUNDS / THREADS, BUFFERS = 4, WORDS = 64, BYTES = 4 * WORDS };

static const char *const SOURCE =
    "kernel void add(global int *to, global const int *from, int n) {"
    "    to[get_global_id(0)] = from[get_global_id(0)] + n; }"
    "kernel void repeat(global int *to, global const int *from, int n) {"
    "    uint x = from[get_global_id(0)];"
    "    for (int i = 0; i < n; i++) x = x * 3 + 1;"
    "    to[get_global_id(0)] = x; }";

static cl_program program;
// All threads use these two. The second runs its commands out of order.
static cl_command_queue shared[2];

struct thread {
    unsigned seed, model[BUFFERS][WORDS];
    cl_mem buffers[BUFFERS];
    cl_kernel kernels[2];
    // Each command waits for the one before, by its event if that went to another queue.
    cl_command_queue own, latest_queue;
    cl_event latest;
    int asked, called;
};

static void CL_CALLBACK count_event(cl_event event, cl_int status, void *count) {
    OK(status);
    EQUAL(INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS), CL_COMPLETE);
    count_call(NULL, count);
}

static void replace_buffer(struct thread *t, int index) {
    if (t->buffers[index])
        OK(clReleaseMemObject(t->buffers[index]));
    t->buffers[index] = CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, BYTES, t->model[index]);
    OK(clSetMemObjectDestructorCallback(t->buffers[index], (void *)count_call, &t->called));
    t->asked++;
}

static void one_command(struct thread *t) {
    int to = rand_r(&t->seed) % BUFFERS, from = rand_r(&t->seed) % BUFFERS, n = rand_r(&t->seed) % 100;
    int choice = rand_r(&t->seed) % 8, kind = rand_r(&t->seed) % 10;
    cl_command_queue queue = choice < 2 ? shared[choice] : t->own;
    cl_event after[2] = {t->latest}, event, gate = NULL;
    cl_uint count = t->latest && !(queue == t->own && t->latest_queue == queue);
    if (kind < 5 && n < 5)
        gate = after[count++] = CREATE(clCreateUserEvent, context);
    cl_event *list = count ? after : NULL;
    unsigned *model = t->model[to], words[WORDS], *mapped;
    cl_mem buffer = t->buffers[to];

    if (kind < 3) {
        cl_kernel kernel = t->kernels[kind == 0];
        SET(kernel, 0, buffer);
        SET(kernel, 1, t->buffers[from]);
        SET(kernel, 2, n);
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){WORDS}, NULL, count, list, &event));
        for (int i = 0; i < WORDS; i++) {
            model[i] = t->model[from][i] + (kind ? n : 0);
            for (int round = 0; !kind && round < n; round++)
                model[i] = model[i] * 3 + 1;
        }
    } else if (kind == 3) {
        OK(clEnqueueFillBuffer(queue, buffer, &n, 4, 4 * (n % WORDS), 4, count, list, &event));
        model[n % WORDS] = n;
    } else if (kind == 4 && from != to) {
        OK(clEnqueueCopyBuffer(queue, t->buffers[from], buffer, 0, 0, BYTES, count, list, &event));
        memcpy(model, t->model[from], BYTES);
    } else if (kind == 5) {
        for (int i = 0; i < WORDS; i++)
            model[i] = rand_r(&t->seed);
        OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, model, count, list, &event));
    } else if (kind == 6) {
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, words, count, list, &event));
        EQUAL(memcmp(words, model, BYTES), 0);
    } else if (kind == 7) {
        mapped = CREATE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES,
                        count, list, NULL);
        EQUAL(memcmp(mapped, model, BYTES), 0);
        mapped[0] = model[0] = n;
        OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, &event));
    } else {
        OK(clEnqueueMarkerWithWaitList(queue, count, list, &event));
        replace_buffer(t, to);
    }

    if (n % 4 == 0) {
        OK(clSetEventCallback(event, CL_COMPLETE, count_event, &t->called));
        t->asked++;
    }
    if (gate)
        OK(clSetUserEventStatus(gate, CL_COMPLETE) | clReleaseEvent(gate));
    if (t->latest)
        OK(clReleaseEvent(t->latest));
    t->latest = event;
    t->latest_queue = queue;
}

static void *many_commands(void *seed) {
    struct thread t = {.seed = (long)seed, .own = CREATE(clCreateCommandQueue, context, device, 0)};
    t.kernels[0] = CREATE(clCreateKernel, program, "add");
    t.kernels[1] = CREATE(clCreateKernel, program, "repeat");
    for (int i = 0; i < BUFFERS; i++)
        replace_buffer(&t, i);
    for (int i = 0; i < COMMANDS; i++)
        one_command(&t);
    OK(clReleaseEvent(t.latest) | clReleaseCommandQueue(t.own));
    OK(clReleaseKernel(t.kernels[0]) | clReleaseKernel(t.kernels[1]));
    for (int i = 0; i < BUFFERS; i++)
        OK(clReleaseMemObject(t.buffers[i]));
    await(&t.called, t.asked);
    return NULL;
}

SCENARIO(mixed_commands) {
    program = built(SOURCE, "");
    shared[0] = queue;
    shared[1] = CREATE(clCreateCommandQueue, context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    in_flat_memory(many_commands);
}
