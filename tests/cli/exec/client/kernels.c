// Kernels: what they tell of themselves, their arguments, their launches and their events.
#include "client.h"

#define ARG(type, index, name) INFO(type, clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_##name)
#define GROUP(type, name) INFO(type, clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_##name)
#define COMMAND(event) INFO(cl_command_type, clGetEventInfo, event, CL_EVENT_COMMAND_TYPE)
#define TIME(event, name) INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_##name)

static const char *const REVERSE =
    "typedef struct { char c; int4 v; } thing; typedef uint word;"
    "__attribute__((reqd_work_group_size(4, 1, 1)))"
    "kernel void k(global word *restrict out, constant int *maybe, local int *mine, thing t) {"
    "    local int own[4]; int i = get_local_id(0);"
    "    own[i] = out[i]; mine[i] = t.v.w + t.c;"
    "    barrier(CLK_LOCAL_MEM_FENCE);"
    "    out[i] = own[3 - i] + mine[3 - i] + (maybe ? maybe[1] : 100);"
    "}";

SCENARIO(kernel_info) {
    cl_kernel kernel = kernel_of(REVERSE, "k");
    SAME_TEXT(TEXT(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME), "k");
    SAME_TEXT(TEXT(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES), "reqd_work_group_size(4,1,1)");
    EQUAL(INFO(cl_uint, clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS), 4);
    EQUAL(INFO(cl_uint, clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT), 1);
    cl_program program = INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    SAME_TEXT(TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE), REVERSE);

    SAME_TEXT(TEXT(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "word*");
    SAME_TEXT(TEXT(clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_NAME), "maybe");
    EQUAL(ARG(cl_ulong, 0, TYPE_QUALIFIER), CL_KERNEL_ARG_TYPE_RESTRICT);
    EQUAL(ARG(cl_ulong, 1, TYPE_QUALIFIER), CL_KERNEL_ARG_TYPE_CONST);
    EQUAL(ARG(cl_uint, 2, ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_LOCAL);
    EQUAL(ARG(cl_uint, 3, ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_PRIVATE);
    EQUAL(ARG(cl_uint, 3, ACCESS_QUALIFIER), CL_KERNEL_ARG_ACCESS_NONE);
    EQUAL(clGetKernelArgInfo(kernel, 4, CL_KERNEL_ARG_NAME, 0, NULL, NULL), CL_INVALID_ARG_INDEX);

    cl_kernel add = CREATE(clCreateKernel, built(ADD, "-w -cl-kernel-arg-info"), "add");
    SAME_TEXT(TEXT(clGetKernelArgInfo, add, 1, CL_KERNEL_ARG_NAME), "n");

    cl_kernel hinted = kernel_of("__attribute__((work_group_size_hint(8, 2, 1), vec_type_hint(float4)))"
                                 "kernel void k() {}", "k");
    SAME_TEXT(TEXT(clGetKernelInfo, hinted, CL_KERNEL_ATTRIBUTES),
              "work_group_size_hint(8,2,1) vec_type_hint(float4)");

    typedef struct { size_t x, y, z; } sizes;
    EQUAL(GROUP(sizes, COMPILE_WORK_GROUP_SIZE).x, 4);
    TRUE(GROUP(size_t, WORK_GROUP_SIZE) >= 4);
    TRUE(GROUP(size_t, PREFERRED_WORK_GROUP_SIZE_MULTIPLE) >= 1);
    cl_ulong own = GROUP(cl_ulong, LOCAL_MEM_SIZE);
    TRUE(own >= 16);
    OK(clSetKernelArg(kernel, 2, 1024, NULL));
    EQUAL(GROUP(cl_ulong, LOCAL_MEM_SIZE), own + 1024);
    EQUAL(clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_GLOBAL_WORK_SIZE, 0, NULL, NULL),
          CL_INVALID_VALUE);
}

// What the host is told is what the kernel finds.
SCENARIO(sub_groups) {
    TRUE(strstr(TEXT(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS), "cl_khr_subgroup_shuffle"));
    TRUE(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_NUM_SUB_GROUPS) > 1);
    cl_program program = built("kernel void k(global int *out) {"
                               "    *out = 100 * get_num_sub_groups() + get_max_sub_group_size(); }",
                               "-cl-std=CL3.0");
    cl_kernel kernel = CREATE(clCreateKernel, program, "k");
    cl_mem out = counting(1);
    size_t local[] = {4, 3};
    SET(kernel, 0, out);
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, local, local, 0, NULL, NULL));
#define SUB_GROUP(name) INFO(size_t, clGetKernelSubGroupInfo, kernel, device, name, 16, local)
    EQUAL(100 * SUB_GROUP(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE) +
              SUB_GROUP(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE),
          int_at(out, 0));
}

static cl_int enqueue(cl_kernel kernel, size_t offset, size_t global, size_t local) {
    return clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &local, 0, NULL, NULL);
}

SCENARIO(arguments) {
    cl_kernel kernel = kernel_of(REVERSE, "k");
    cl_mem out = counting(4), other = counting(4);
    struct { cl_char c; cl_int4 v; } thing = {3, {{0, 0, 0, 7}}};
    EQUAL(clSetKernelArg(kernel, 4, 8, &out), CL_INVALID_ARG_INDEX);
    EQUAL(clSetKernelArg(kernel, 0, 4, &out), CL_INVALID_ARG_SIZE);
    EQUAL(clSetKernelArg(kernel, 2, 8, &out), CL_INVALID_ARG_VALUE);
    EQUAL(clSetKernelArg(kernel, 2, 0, NULL), CL_INVALID_ARG_SIZE);
    EQUAL(clSetKernelArg(kernel, 3, 20, &thing), CL_INVALID_ARG_SIZE);
    EQUAL(clSetKernelArg(kernel, 3, 32, NULL), CL_INVALID_ARG_VALUE);
    SET(kernel, 0, out);
    OK(clSetKernelArg(kernel, 1, sizeof out, NULL));
    OK(clSetKernelArg(kernel, 2, 16, NULL));
    EQUAL(enqueue(kernel, 0, 4, 4), CL_INVALID_KERNEL_ARGS);
    SET(kernel, 3, thing);

    cl_kernel clone = CREATE(clCloneKernel, kernel);
    SET(kernel, 1, other);
    OK(enqueue(clone, 0, 4, 4));
    EQUAL(int_at(out, 0), 3 + 10 + 100);
    OK(enqueue(kernel, 0, 4, 4));
    EQUAL(int_at(out, 3), 113 + 10 + 1);

    EQUAL(enqueue(kernel, 0, 4, 2), CL_INVALID_WORK_GROUP_SIZE);
    OK(clSetKernelArg(kernel, 2, 1ul << 40, NULL));
    EQUAL(enqueue(kernel, 0, 4, 4), CL_OUT_OF_RESOURCES);
}

SCENARIO(wrong_kinds_of_handle) {
    cl_kernel kernel = kernel_of("kernel void k(global int *a, sampler_t s, read_only image2d_t i) {}", "k");
    void *own[] = {kernel, INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM)};
    for (void **wrong = own; wrong < own + 2; wrong++) {
        EQUAL(clSetKernelArg(kernel, 0, sizeof *wrong, wrong), CL_INVALID_MEM_OBJECT);
        EQUAL(clSetKernelArg(kernel, 1, sizeof *wrong, wrong), CL_INVALID_SAMPLER);
        EQUAL(clSetKernelArg(kernel, 2, sizeof *wrong, wrong), CL_INVALID_MEM_OBJECT);
        EQUAL(clReleaseMemObject(*wrong), CL_INVALID_MEM_OBJECT);
        EQUAL(clFinish(*wrong), CL_INVALID_COMMAND_QUEUE);
        EQUAL(clEnqueueTask(*wrong, kernel, 0, NULL, NULL), CL_INVALID_COMMAND_QUEUE);
        EQUAL(clWaitForEvents(1, (cl_event *)wrong), CL_INVALID_EVENT);
        EQUAL(clBuildProgram(program_of(ADD), 1, (cl_device_id *)wrong, "", NULL, NULL), CL_INVALID_DEVICE);
        REFUSED(CL_INVALID_CONTEXT, clCreateBuffer, *wrong, 0, 4, NULL);
        REFUSED(CL_INVALID_CONTEXT, clCreateUserEvent, *wrong);
    }
    EQUAL(clRetainProgram(own[0]), CL_INVALID_PROGRAM);
    EQUAL(clSetKernelArg(kernel, 0, sizeof queue, &queue), CL_INVALID_MEM_OBJECT);
    EQUAL(clSetKernelArg(kernel, 1, sizeof(cl_sampler), NULL), CL_INVALID_SAMPLER);
}

SCENARIO(ranges) {
    cl_kernel kernel = kernel_of(ADD, "add");
    cl_mem buffer = counting(8);
    size_t one = 1;
    SET(kernel, 0, buffer);
    SET(kernel, 1, 10);
    EQUAL(enqueue(kernel, 0, 8, 3), CL_INVALID_WORK_GROUP_SIZE);
    EQUAL(enqueue(kernel, 0, 1 << 20, 1 << 20), CL_INVALID_WORK_ITEM_SIZE);
    EQUAL(enqueue(kernel, -1, 8, 1), CL_INVALID_GLOBAL_OFFSET);
    EQUAL(clEnqueueNDRangeKernel(queue, kernel, 4, NULL, &one, NULL, 0, NULL, NULL),
          CL_INVALID_WORK_DIMENSION);
    EQUAL(clEnqueueTask(queue, kernel, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    EQUAL(clEnqueueTask(NULL, kernel, 0, NULL, NULL), CL_INVALID_COMMAND_QUEUE);
    cl_context foreign = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    EQUAL(clEnqueueTask(CREATE(clCreateCommandQueue, foreign, device, 0), kernel, 0, NULL, NULL),
          CL_INVALID_CONTEXT);
    OK(enqueue(kernel, 0, 0, 1));
    OK(enqueue(kernel, 6, 2, 2));
    OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    for (int i = 0; i < 8; i++)
        EQUAL(int_at(buffer, i), i == 0 || i >= 6 ? i + 10 : i);
}

static void do_nothing(void *argument) {}

SCENARIO(events) {
    cl_kernel kernel = kernel_of(ADD, "add");
    cl_mem buffer = counting(1);
    cl_event range, task, native, empty, marker;
    size_t one = 1;
    SET(kernel, 0, buffer);
    SET(kernel, 1, 1);
    // Twice, so that the driver uses the handles again for other commands.
    for (int round = 0; round < 2; round++) {
        OK(clEnqueueTask(queue, kernel, 0, NULL, &task));
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 1, &task, &range));
        OK(clEnqueueNativeKernel(queue, do_nothing, &one, 8, 0, NULL, NULL, 0, NULL, &native));
        if (round == 0)
            OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){0}, NULL, 0, NULL, &empty));
        if (round == 1)
            OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
        OK(clFinish(queue));
        EQUAL(COMMAND(empty), CL_COMMAND_NDRANGE_KERNEL);
        EQUAL(COMMAND(marker), CL_COMMAND_MARKER);
        OK(clReleaseEvent(empty) | clReleaseEvent(marker));
        EQUAL(COMMAND(task), CL_COMMAND_TASK);
        EQUAL(COMMAND(range), CL_COMMAND_NDRANGE_KERNEL);
        EQUAL(COMMAND(native), CL_COMMAND_NATIVE_KERNEL);
        EQUAL(clGetEventProfilingInfo(range, CL_PROFILING_COMMAND_END, 8, &one, NULL),
              CL_PROFILING_INFO_NOT_AVAILABLE);
        OK(clReleaseEvent(task) | clReleaseEvent(range) | clReleaseEvent(native));
    }
    EQUAL(INFO(cl_ulong, clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES), 0);

    cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_command_queue timed = CREATE(clCreateCommandQueueWithProperties, context, device, list);
    cl_event gate = CREATE(clCreateUserEvent, context);
    OK(clEnqueueNDRangeKernel(timed, kernel, 1, NULL, &one, NULL, 1, &gate, &range));
    OK(clEnqueueNDRangeKernel(timed, kernel, 1, NULL, &(size_t){0}, NULL, 0, NULL, &empty));
    // A launch has the arguments of its enqueue, and outlives its kernel.
    SET(kernel, 1, 1000);
    OK(clReleaseKernel(kernel));
    EQUAL(int_at(buffer, 0), 4);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &range));
    EQUAL(int_at(buffer, 0), 5);
    TRUE(TIME(range, QUEUED) <= TIME(range, START) && TIME(range, START) <= TIME(range, END));
    OK(clWaitForEvents(1, &empty));
    TRUE(TIME(range, QUEUED) <= TIME(empty, QUEUED) && TIME(range, END) <= TIME(empty, END));
    OK(clReleaseCommandQueue(timed));
}

SCENARIO(failed_dependency) {
    cl_kernel kernel = kernel_of(ADD, "add");
    cl_mem buffer = counting(1);
    cl_command_queue other = CREATE(clCreateCommandQueueWithProperties, context, device, NULL);
    cl_event gate = CREATE(clCreateUserEvent, context), event;
    SET(kernel, 0, buffer);
    SET(kernel, 1, 1);
    OK(clEnqueueTask(other, kernel, 1, &gate, &event));
    OK(clSetUserEventStatus(gate, -1));
    clWaitForEvents(1, &event);
    TRUE(INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) < 0);
    EQUAL(int_at(buffer, 0), 0);
    EQUAL(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT), 1);

    // A later launch must not join one that has failed.
    gate = CREATE(clCreateUserEvent, context);
    OK(clEnqueueMarkerWithWaitList(queue, 1, &gate, &event));
    SET(kernel, 1, 0);
    launch(kernel, 1);
    OK(clSetUserEventStatus(gate, -1));
    clFinish(queue);
    SET(kernel, 1, 5);
    launch(kernel, 1);
    EQUAL(int_at(buffer, 0), 5);
}

SCENARIO(offers) {
    char *extensions = TEXT(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
    // Another driver's command buffers could not take Kiln's kernels.
    int is_kiln = !strncmp(TEXT(clGetPlatformInfo, platform, CL_PLATFORM_NAME), "Kiln", 4);
    EQUAL(!!strstr(extensions, "command_buffer"), is_kiln);
    EQUAL(!!clGetExtensionFunctionAddressForPlatform(platform, "clCommandNDRangeKernelKHR"), is_kiln);
    EQUAL(INFO(cl_bool, clGetDeviceInfo, device, CL_DEVICE_PIPE_SUPPORT), CL_FALSE);


    // Each feature that the device names is a macro.
    cl_name_version features[64];
    char source[8192] = "", *end = source;
    size_t size;
    OK(clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_FEATURES, sizeof features, features, &size));
    TRUE(size > 0);
    for (size_t i = 0; i < size / sizeof *features; i++)
        end += sprintf(end, "#ifndef %1$s\n#error %1$s\n#endif\n", features[i].name);
    strcpy(end, "kernel void k() {}");
    built(source, "-cl-std=CL3.0");
}

// Run with two devices.
SCENARIO(two_devices) {
    cl_device_id devices[2];
    cl_uint count;
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    EQUAL(count, 2);
    context = CREATE(clCreateContext, NULL, 2, devices, NULL, NULL);
    cl_command_queue queues[2];
    for (int i = 0; i < 2; i++)
        queues[i] = CREATE(clCreateCommandQueue, context, devices[i], 0);
    cl_program program = program_of(ADD);
    OK(clBuildProgram(program, 1, &devices[1], "", NULL, NULL));
    cl_kernel kernel = CREATE(clCreateKernel, program, "add");
    EQUAL(clEnqueueTask(queues[0], kernel, 0, NULL, NULL), CL_INVALID_PROGRAM_EXECUTABLE);

    kernel = kernel_of(ADD, "add");
    cl_mem buffer = counting(64);
    SET(kernel, 0, buffer);
    SET(kernel, 1, 1);
    for (int round = 1; round <= 6; round++) {
        queue = queues[round % 2];
        int value = 100 * round;
        OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, &value, 0, NULL, NULL));
        OK(clFinish(queue));
        queue = queues[round / 2 % 2];
        launch(kernel, 64);
        OK(clFinish(queue));
        queue = queues[round / 3 % 2];
        EQUAL(int_at(buffer, 0), value + 1);
        EQUAL(int_at(buffer, 63), 63 + round);
    }
}

static void CL_CALLBACK add_one(void *address) { **(int **)address += 1; }

// Launches pile up behind a gate, with each kind of command between some of them.
SCENARIO(order) {
    cl_kernel step = kernel_of("kernel void step_on(global uint *a, uint n) { *a = *a * 3 + n; }", "step_on");
    int value = 0, seen[3], *address = &value;
    cl_mem data = CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, sizeof value, &value);
    cl_mem copy = counting(1);
    cl_event gate = CREATE(clCreateUserEvent, context);
    OK(clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL));
    SET(step, 0, data);
    unsigned wanted = 0, wanted_at[6], seven = 7;
    for (int round = 0; round < 6; round++) {
        for (unsigned n = 0; n < 300; n++) {
            SET(step, 1, n);
            launch(step, 1);
            wanted = wanted * 3 + n;
        }
        wanted_at[round] = wanted;
        size_t origin[3] = {0}, region[3] = {4, 1, 1};
        if (round == 0)
            OK(clEnqueueReadBuffer(queue, data, CL_FALSE, 0, 4, &seen[0], 0, NULL, NULL));
        if (round == 1)
            OK(clEnqueueReadBufferRect(queue, data, CL_FALSE, origin, origin, region, 0, 0, 0, 0,
                                       &seen[1], 0, NULL, NULL));
        if (round == 2)
            OK(clEnqueueCopyBuffer(queue, data, copy, 0, 0, 4, 0, NULL, NULL));
        if (round == 3)
            OK(clEnqueueFillBuffer(queue, data, &seven, 4, 0, 4, 0, NULL, NULL));
        if (round == 4)
            OK(clEnqueueNativeKernel(queue, add_one, &address, sizeof address, 0, NULL, NULL, 0,
                                     NULL, NULL));
        wanted = round == 3 ? seven : wanted + (round == 4);
    }
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EQUAL((unsigned)int_at(data, 0), wanted);
    seen[2] = int_at(copy, 0);
    for (int round = 0; round < 3; round++)
        EQUAL((unsigned)seen[round], wanted_at[round]);
    OK(clReleaseEvent(gate));
    OK(clReleaseKernel(step));
    OK(clReleaseMemObject(copy));
    OK(clReleaseMemObject(data));
}
