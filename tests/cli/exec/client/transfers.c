// Reads, writes, copies, fills and maps, at sizes that several cores share.
#include "client.h"

enum { SIZE = (5 << 20) + 3 * 128 };

static unsigned char *random_bytes(size_t size) {
    unsigned char *bytes = malloc(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = rand();
    return bytes;
}

static void holds(cl_mem buffer, const unsigned char *wanted) {
    void *found = CREATE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 0, SIZE, 0, NULL, NULL);
    EQUAL(memcmp(found, wanted, SIZE), 0);
    OK(clEnqueueUnmapMemObject(queue, buffer, found, 0, NULL, NULL));
}

SCENARIO(large_transfers) {
    unsigned char *model = random_bytes(SIZE), *other = random_bytes(SIZE);
    cl_mem buffer = CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, SIZE, model);
    cl_mem source = CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, SIZE, other);
    for (size_t pattern = 1; pattern <= 128; pattern *= 2) {
        size_t offset = 3 * pattern, size = SIZE - 5 * pattern;
        OK(clEnqueueFillBuffer(queue, buffer, other, pattern, offset, size, 0, NULL, NULL));
        for (size_t i = 0; i < size; i++)
            model[offset + i] = other[i % pattern];
        holds(buffer, model);
    }
    OK(clEnqueueCopyBuffer(queue, source, buffer, 7, 1001, SIZE - 2000, 0, NULL, NULL));
    memcpy(model + 1001, other + 7, SIZE - 2000);
    holds(buffer, model);

    size_t from[] = {3, 1, 2}, to[] = {11, 2, 0}, region[] = {777, 90, 21};
    OK(clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, to, from, region, 1000, 100000, 801, 801 * 95,
                                other, 0, NULL, NULL));
    for (size_t z = 0; z < region[2]; z++)
        for (size_t y = 0; y < region[1]; y++)
            memcpy(model + z * 100000 + (y + 2) * 1000 + 11, other + (z + 2) * 801 * 95 + (y + 1) * 801 + 3, 777);
    holds(buffer, model);

    EQUAL(CREATE(clEnqueueMapBuffer, queue, source, CL_TRUE, CL_MAP_WRITE, 64, 4, 0, NULL, NULL), other + 64);
}

SCENARIO(a_map_gives_the_very_memory) {
    cl_mem buffer = CREATE(clCreateBuffer, context, 0, SIZE, NULL);
    cl_kernel kernel = kernel_of("kernel void k(global ulong *out) { *out = (ulong)out; }", "k");
    SET(kernel, 0, buffer);
    launch(kernel, 1);
    void **mapped = CREATE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 0, 8, 0, NULL, NULL);
    EQUAL(*mapped, mapped);
}

// A plane's rows become the layers of an array of lines, and those become a buffer.
SCENARIO(images_of_different_kinds) {
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    unsigned texels[3][8] = {{0}, {0, 11, 12}, {0, 21, 22}}, found[3][2];
    cl_mem plane = CREATE(clCreateImage, context, CL_MEM_USE_HOST_PTR, &format,
                          &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 4, 3, .image_row_pitch = 32}, texels);
    cl_mem lines = CREATE(clCreateImage, context, 0, &format,
                          &(cl_image_desc){CL_MEM_OBJECT_IMAGE1D_ARRAY, 5, .image_array_size = 3}, NULL);
    cl_mem buffer = counting(6);
    OK(clEnqueueFillImage(queue, lines, (float[]){1, 0.5f, 0, 2}, (size_t[3]){0}, (size_t[]){5, 3, 1}, 0, NULL, NULL));
    OK(clEnqueueCopyImage(queue, plane, lines, (size_t[]){1, 1, 0}, (size_t[]){3, 0, 0}, (size_t[]){2, 2, 1}, 0, NULL, NULL));
    OK(clEnqueueCopyImageToBuffer(queue, lines, buffer, (size_t[]){3, 0, 0}, (size_t[]){2, 3, 1}, 0, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof found, found, 0, NULL, NULL));
    EQUAL(memcmp(found, (unsigned[]){11, 12, 21, 22, 0xff0080ff, 0xff0080ff}, sizeof found), 0);
}
