// The rest of the API goes on while kernels run, and works in callbacks. What waits where it should
// not never returns, so these scenarios need no clock.
#include "client.h"

// Each group says that it has started, and runs until the host sets `flags[0]`.
static const char *const SPIN = "kernel void spin(volatile global int *flags, local int *scratch) {"
                                "    scratch[0] = flags[1] = 1; while (!flags[0]); flags[2] = scratch[0]; }";
static const char *const MIRROR = "kernel void mirror(global int *a, local int *tile) {"
                                  "    tile[get_local_id(0)] = a[get_global_id(0)];"
                                  "    barrier(CLK_LOCAL_MEM_FENCE);"
                                  "    a[get_global_id(0)] = tile[15 - get_local_id(0)]; }";
static int flags[3] __attribute__((aligned(128)));
static cl_mem flag_buffer;

static cl_kernel new_spinner(void) {
    cl_kernel kernel = kernel_of(SPIN, "spin");
    memset(flags, 0, sizeof flags);
    flag_buffer = CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, sizeof flags, flags);
    SET(kernel, 0, flag_buffer);
    OK(clSetKernelArg(kernel, 1, 4, NULL));
    return kernel;
}

static cl_command_queue start(cl_kernel kernel, size_t groups, cl_command_queue_properties properties) {
    cl_command_queue own = CREATE(clCreateCommandQueue, context, device, properties);
    OK(clEnqueueNDRangeKernel(own, kernel, 1, NULL, &groups, &(size_t){1}, 0, NULL, NULL));
    OK(clFlush(own));
    return own;
}

static void stop_spinning(void) { __atomic_store_n(&flags[0], 1, __ATOMIC_SEQ_CST); }

static void mirror(cl_kernel kernel, cl_mem buffer, size_t count, size_t local_bytes) {
    SET(kernel, 0, buffer);
    OK(clSetKernelArg(kernel, 1, local_bytes, NULL));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &(size_t){16}, 0, NULL, NULL));
}

static cl_uint compute_units(void) {
    return INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS);
}

// The long kernel has one group, and then enough to take every worker.
SCENARIO(two_queues) {
    TRUE(compute_units() > 1);
    cl_kernel kernel = kernel_of(MIRROR, "mirror");
    for (size_t groups = 1; groups <= 1024; groups *= 1024) {
        cl_command_queue busy = start(new_spinner(), groups, 0);
        await(&flags[1], 1);
        cl_mem buffer = counting(1 << 16);
        mirror(kernel, buffer, 1 << 16, groups == 1 ? 8192 : 16384);
        OK(clFinish(queue));
        stop_spinning();
        EQUAL(int_at(buffer, 4096), 4096 + 15);
        OK(clFinish(busy));
        EQUAL(flags[2], 1);
    }
}

SCENARIO(out_of_order_launches_overlap) {
    TRUE(compute_units() > 1);
    cl_kernel stop = kernel_of(ADD, "add");
    cl_command_queue own = start(new_spinner(), 1, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    await(&flags[1], 1);
    SET(stop, 0, flag_buffer);
    SET(stop, 1, 1);
    OK(clEnqueueTask(own, stop, 0, NULL, NULL));
    OK(clFinish(own));
    EQUAL(flags[2], 1);
}

enum { LARGE = 2 << 20, KINDS = 5 };

// One of each kind, all of which hold 0, 1, 2 and so on.
static void make_buffers(cl_mem made[KINDS]) {
    static int numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    int *own = memcpy(malloc(sizeof numbers), numbers, sizeof numbers);
    cl_mem_flags pinned = CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR;
    made[0] = counting(LARGE);
    made[1] = CREATE(clCreateBuffer, context, pinned, sizeof numbers, numbers);
    made[2] = CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, sizeof numbers, own);
    made[3] = CREATE(clCreateBufferWithProperties, context, (cl_mem_properties[]){0},
                     CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers);
    made[4] = CREATE(clCreateSubBuffer, counting(64), 0, CL_BUFFER_CREATE_TYPE_REGION,
                     &(cl_buffer_region){0, sizeof numbers});
    EQUAL(INFO(cl_mem_flags, clGetMemObjectInfo, made[1], CL_MEM_FLAGS) & ~CL_MEM_READ_WRITE, pinned);
    EQUAL(INFO(void *, clGetMemObjectInfo, made[1], CL_MEM_HOST_PTR), NULL);
}

// Its rows lie apart, and the texel at (1, 1, 1) is 42.
static cl_mem make_image(void) {
    int texels[16] = {[8 + 4 + 1] = 42};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE3D, 2, 2, 2, .image_row_pitch = 16, .image_slice_pitch = 32};
    return CREATE(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_R, CL_SIGNED_INT32},
                  &shape, texels);
}

SCENARIO(every_thread_of_the_driver_is_busy) {
    cl_kernel spinner = new_spinner(), kernel = kernel_of(MIRROR, "mirror");
    cl_uint count = compute_units() + 1;
    cl_command_queue busy[count];
    for (cl_uint i = 0; i < count; i++)
        busy[i] = start(spinner, 1, 0);
    await(&flags[1], 1);

    cl_mem made[KINDS], out = counting(1);
    make_buffers(made);
    for (int i = 0; i < KINDS; i++)
        mirror(kernel, made[i], 16, 20000 + 1000 * i);
    cl_program program = built("global int base = 100; global int *global at = &base;"
                               "kernel void k(global int *out, read_only image3d_t image) {"
                               "    *out = *at + read_imagei(image, (int4)(1, 1, 1, 0)).x; }",
                               "-cl-std=CL3.0");
    cl_kernel reader = CREATE(clCreateKernel, program, "k");
    SET(reader, 0, out);
    SET(reader, 1, make_image());
    launch(reader, 1);

    stop_spinning();
    for (int i = 0; i < KINDS; i++)
        EQUAL(int_at(made[i], 1), 14);
    EQUAL(int_at(out, 0), 142);
    for (cl_uint i = 0; i < count; i++)
        OK(clFinish(busy[i]));
}

static void CL_CALLBACK make_objects(cl_event event, cl_int status, void *count) {
    cl_mem made[KINDS];
    make_buffers(made);
    for (int i = 0; i < KINDS; i++)
        OK(clReleaseMemObject(made[i]));
    OK(clReleaseMemObject(make_image()));
    count_call(NULL, count);
}

// There are more callbacks at once than the driver has threads.
SCENARIO(objects_made_in_event_callbacks) {
    static int called;
    int count = 2 * compute_units();
    cl_kernel kernel = kernel_of(ADD, "add");
    cl_event gate = CREATE(clCreateUserEvent, context), event;
    SET(kernel, 1, 1);
    for (int i = 0; i < count; i++) {
        cl_command_queue own = CREATE(clCreateCommandQueue, context, device, 0);
        SET(kernel, 0, counting(1));
        OK(clEnqueueTask(own, kernel, 1, &gate, &event));
        OK(clSetEventCallback(event, CL_COMPLETE, make_objects, &called));
        OK(clFlush(own));
    }
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    await(&called, count);
}

static cl_mem kept;

// The report shows whether the program that it builds is Kiln's.
static void CL_CALLBACK build_and_launch(cl_mem ended, void *count) {
    cl_kernel kernel = kernel_of("kernel void late(global int *out) { *out = 7; }", "late");
    SET(kernel, 0, kept);
    launch(kernel, 1);
    count_call(NULL, count);
}

SCENARIO(launch_from_a_destructor) {
    static int called;
    cl_kernel kernel = kernel_of(ADD, "add");
    cl_mem doomed = counting(1);
    cl_event gate = CREATE(clCreateUserEvent, context);
    kept = counting(1);
    SET(kernel, 0, doomed);
    SET(kernel, 1, 1);
    OK(clSetMemObjectDestructorCallback(doomed, build_and_launch, &called));
    OK(clEnqueueTask(queue, kernel, 1, &gate, NULL));
    OK(clReleaseMemObject(doomed));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    await(&called, 1);
    EQUAL(int_at(kept, 0), 7);
}
