// A program for `kiln exec --check`. With an argument it overruns a sub-buffer in three launches;
// without, it multiplies matrices with both of CLBlast's ways to do so.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <assert.h>

enum { SINGLE = 32, ROW_MAJOR = 101, PLAIN = 111, TRANSPOSED = 112 };
int CLBlastSgemm(int layout, int a_form, int b_form, size_t m, size_t n, size_t k, float alpha,
                 cl_mem a, size_t a_offset, size_t a_pitch, cl_mem b, size_t b_offset,
                 size_t b_pitch, float beta, cl_mem c, size_t c_offset, size_t c_pitch,
                 cl_command_queue *queue, cl_event *event);
int CLBlastOverrideParameters(cl_device_id device, const char *kernel, int precision, size_t count,
                              const char **names, const size_t *values);

enum { M = 67, N = 130, K = 45, MOST = N * N };
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static float numbers[MOST];

static cl_mem ones(size_t count) {
    for (size_t i = 0; i < count; i++) numbers[i] = 1;
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(float), numbers, NULL);
}

static void fetch(cl_mem buffer, size_t count) {
    size_t size = count * sizeof(float);
    assert(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, numbers, 0, NULL, NULL));
}

static void multiply(size_t least_indirect_size, int a_form) {
    const char *name = "XGEMM_MIN_INDIRECT_SIZE";
    assert(!CLBlastOverrideParameters(device, "GemmRoutine", SINGLE, 1, &name, &least_indirect_size));
    cl_mem a = ones(M * K), b = ones(K * N), c = ones(M * N);
    assert(!CLBlastSgemm(ROW_MAJOR, a_form, PLAIN, M, N, K, 2, a, 0, a_form == PLAIN ? K : M, b, 0,
                         N, 3, c, 0, N, &queue, NULL));
    fetch(c, M * N);
    for (int i = 0; i < M * N; i++) assert(numbers[i] == 2 * K + 3);
}

static void overrun(void) {
    const char *source = "kernel void clear(global float *part, read_only image2d_t dark) {\n"
                         "    part[get_global_id(0)] = read_imagef(dark, (int2)0).x;\n"
                         "}\n";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    assert(!clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "clear", NULL);
    cl_buffer_region first = {0, 10 * sizeof(float)};
    cl_mem whole = ones(12);
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &first, NULL);
    assert(!clSetKernelArg(kernel, 0, sizeof part, &part));
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 1, 1};
    cl_mem dark = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, (float[4]){0}, NULL);
    assert(!clSetKernelArg(kernel, 1, sizeof dark, &dark));
    size_t items = 12;
    for (int launch = 0; launch < 3; launch++)
        assert(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    fetch(whole, 12);
    assert(numbers[9] == 0 && numbers[10] == 1);
}

int main(int count, char **arguments) {
    cl_platform_id platform;
    assert(!clGetPlatformIDs(1, &platform, NULL));
    assert(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    if (count > 1) {
        overrun();
        return 0;
    }
    multiply(1000, PLAIN);
    multiply(0, PLAIN);
    multiply(0, TRANSPOSED);
}
