// Sub-devices, and whether a device does what it says.
#include "client.h"
#include <CL/cl_ext.h>

#define DEVICE(type, name) INFO(type, clGetDeviceInfo, device, CL_DEVICE_##name)
#define DEVICE_TEXT(name) TEXT(clGetDeviceInfo, device, CL_DEVICE_##name)

static void add_on(cl_device_id part, cl_program program) {
    queue = CREATE(clCreateCommandQueue, context, part, 0);
    cl_kernel kernel = CREATE(clCreateKernel, program, "add");
    cl_mem buffer = counting(4096);
    SET(kernel, 0, buffer);
    SET(kernel, 1, 5);
    launch(kernel, 4096);
    EQUAL(int_at(buffer, 4095), 4100);
    TRUE(INFO(size_t, clGetKernelWorkGroupInfo, kernel, part, CL_KERNEL_WORK_GROUP_SIZE));
    EQUAL(INFO(cl_build_status, clGetProgramBuildInfo, program, part, CL_PROGRAM_BUILD_STATUS),
          CL_BUILD_SUCCESS);
}

SCENARIO(sub_devices) {
    cl_context outer = context;
    cl_command_queue outer_queue = queue;
    cl_device_id all[3] = {device}, *parts = all + 1;
    cl_device_partition_property how[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1,
                                          CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    OK(clCreateSubDevices(device, how, 2, parts, NULL));

    context = CREATE(clCreateContext, NULL, 2, parts, NULL, NULL);
    for (int named = 0; named <= 2; named += 2) {
        cl_program program = program_of(ADD);
        OK(clBuildProgram(program, named, named ? parts : NULL, "", NULL, NULL));
        add_on(parts[0], program);
        add_on(parts[1], program);
    }

    context = CREATE(clCreateContext, NULL, 3, all, NULL, NULL);
    cl_program program = program_of(ADD);
    OK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    add_on(parts[1], program);
    context = outer;
    queue = outer_queue;
}

// Run under `--strict`, which hides all of these.
SCENARIO(hidden_features_are_refused) {
    EQUAL(DEVICE(cl_bool, PIPE_SUPPORT), CL_FALSE);
    REFUSED(CL_INVALID_OPERATION, clCreatePipe, context, 0, 4, 4, NULL);
    EQUAL(clGetPipeInfo(counting(1), CL_PIPE_PACKET_SIZE, 0, NULL, &(size_t){0}), CL_INVALID_MEM_OBJECT);

    EQUAL(DEVICE(cl_uint, MAX_ON_DEVICE_QUEUES), 0);
    EQUAL(INFO(void *, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE_DEFAULT), NULL);
    cl_queue_properties list[] = {CL_QUEUE_PROPERTIES,
                                  CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    REFUSED(CL_INVALID_QUEUE_PROPERTIES, clCreateCommandQueueWithProperties, context, device, list);
    EQUAL(clSetDefaultDeviceCommandQueue(context, device, queue), CL_INVALID_OPERATION);

    int takes_il = strlen(DEVICE_TEXT(IL_VERSION)) > 0;
    unsigned module[] = {0x07230203, 0x10000, 0, 1, 0};
    REFUSED(takes_il ? CL_INVALID_VALUE : CL_INVALID_OPERATION, clCreateProgramWithIL, context, module, sizeof module);
    EQUAL(clSetProgramSpecializationConstant(program_of(ADD), 0, 4, module),
          takes_il ? CL_INVALID_PROGRAM : CL_INVALID_OPERATION);
}

SCENARIO(versions) {
    EQUAL(DEVICE(cl_version, NUMERIC_VERSION), CL_MAKE_VERSION(3, 0, 0));
    EQUAL(strncmp(DEVICE_TEXT(VERSION), "OpenCL 3.0 ", 11), 0);
    EQUAL(strncmp(TEXT(clGetPlatformInfo, platform, CL_PLATFORM_VERSION), "OpenCL 3.0 ", 11), 0);
    EQUAL(strncmp(DEVICE_TEXT(OPENCL_C_VERSION), "OpenCL C 1.2 ", 13), 0);
    SAME_TEXT(DEVICE_TEXT(LATEST_CONFORMANCE_VERSION_PASSED), "v0000-01-01-00");
    EQUAL(result_of(built("kernel void k(global int *out) { *out = __OPENCL_VERSION__; }", "")), 300);

    cl_name_version languages[16];
    size_t size;
    OK(clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_ALL_VERSIONS, sizeof languages, languages, &size));
    TRUE(size > sizeof *languages);
    for (size_t i = 0; i < size / sizeof *languages; i++) {
        char option[32];
        cl_version version = languages[i].version;
        TRUE(version <= CL_MAKE_VERSION(3, 0, 0));
        sprintf(option, "-cl-std=CL%u.%u", CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version));
        // No option names the first version.
        built(ADD, version > CL_MAKE_VERSION(1, 0, 0) ? option : "");
    }
}

SCENARIO(optional_features_agree) {
    cl_image_format formats[256];
    cl_uint count;
    int has_depth = 0;
    OK(clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, 256, formats, &count));
    while (count--)
        has_depth |= formats[count].image_channel_order == CL_DEPTH;
    EQUAL(strstr(DEVICE_TEXT(EXTENSIONS), "cl_khr_depth_images") != NULL, has_depth);

    cl_kernel kernel = CREATE(clCreateKernel, built(ADD, "-cl-std=CL3.0"), "add");
    size_t answer, global = 7, local = 4;
    EQUAL(clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_MAX_NUM_SUB_GROUPS, 0, NULL, 8, &answer, NULL),
          DEVICE(cl_uint, MAX_NUM_SUB_GROUPS) ? CL_SUCCESS : CL_INVALID_OPERATION);
    SET(kernel, 0, counting(global));
    SET(kernel, 1, 1);
    EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL),
          DEVICE(cl_bool, NON_UNIFORM_WORK_GROUP_SUPPORT) ? CL_SUCCESS : CL_INVALID_WORK_GROUP_SIZE);
}

SCENARIO(memory_of_a_kernel) {
    cl_kernel kernel = kernel_of("kernel void k(global int *p) { int own[1024];"
                                 "    for (int i = 0; i < 1024; i++) own[i] = p[i]; *p = own[*p]; }", "k");
    TRUE(INFO(cl_ulong, clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE) >= 4096);

    // The variable and the argument fit only one by one.
    char options[32];
    size_t half = DEVICE(cl_ulong, LOCAL_MEM_SIZE) / 2;
    sprintf(options, "-DSIZE=%zu", half);
    kernel = CREATE(clCreateKernel, built("kernel void k(global int *p, local char *more) {"
                                          "    local char own[SIZE]; own[*p] = more[*p] = 1;"
                                          "    barrier(CLK_LOCAL_MEM_FENCE); *p = *own + *more; }",
                                          options), "k");
    cl_mem out = counting(1);
    SET(kernel, 0, out);
    OK(clSetKernelArg(kernel, 1, half + 1, NULL));
    EQUAL(clEnqueueTask(queue, kernel, 0, NULL, NULL), CL_OUT_OF_RESOURCES);
    OK(clSetKernelArg(kernel, 1, half, NULL));
    launch(kernel, 1);
    EQUAL(int_at(out, 0), 2);
}

SCENARIO(non_uniform_launch) {
    cl_kernel kernel = CREATE(clCreateKernel, built(ADD, "-cl-std=CL3.0"), "add");
    cl_mem buffer = counting(8);
    SET(kernel, 0, buffer);
    SET(kernel, 1, 10);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){7}, &(size_t){4}, 0, NULL, NULL));
    for (int i = 0; i < 8; i++)
        EQUAL(int_at(buffer, i), i < 7 ? i + 10 : i);
}

// Each of the two groups stays until the host has seen it, and has then read the device's clock.
SCENARIO(a_non_uniform_launch_is_timed_whole) {
    static int flags[4] __attribute__((aligned(128)));
    cl_program program = built("kernel void k(volatile global int *flags) { if (!get_local_id(0)) {"
                               "    int turn = atomic_inc(flags); while (flags[1] <= turn); } }",
                               "-cl-std=CL3.0");
    cl_kernel kernel = CREATE(clCreateKernel, program, "k");
    cl_command_queue timed = CREATE(clCreateCommandQueue, context, device, CL_QUEUE_PROFILING_ENABLE);
    cl_event event;
    cl_ulong seen[2], host;
    SET(kernel, 0, CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, sizeof flags, flags));
    OK(clEnqueueNDRangeKernel(timed, kernel, 1, NULL, &(size_t){5}, &(size_t){4}, 0, NULL, &event));
    OK(clFlush(timed));
    for (int turn = 0; turn < 2; turn++) {
        await(&flags[0], turn + 1);
        OK(clGetDeviceAndHostTimer(device, &seen[turn], &host));
        count_call(NULL, &flags[1]);
    }
    OK(clFinish(timed));
    TRUE(INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START) <= seen[0]);
    TRUE(INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END) >= seen[1]);
}
