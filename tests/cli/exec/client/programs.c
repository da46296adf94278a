// Creating, building, compiling and linking programs, and their binaries.
#include "client.h"
#include <sys/stat.h>

#define STATUS(program)                                                                            \
    INFO(cl_build_status, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS)
#define TYPE(program)                                                                              \
    INFO(cl_program_binary_type, clGetProgramBuildInfo, program, device, CL_PROGRAM_BINARY_TYPE)
#define REFERENCES(program) INFO(cl_uint, clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT)

static const char *const GIVES_N = "kernel void k(global int *out) { *out = N; }";

SCENARIO(program_info) {
    const char *pieces[] = {"kernel void a() {}cut", "kernel void b() {}"};
    size_t lengths[] = {18, 0}, size;
    cl_program program = CREATE(clCreateProgramWithSource, context, 2, pieces, lengths);
    SAME_TEXT(TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE),
              "kernel void a() {}kernel void b() {}");
    EQUAL(INFO(cl_context, clGetProgramInfo, program, CL_PROGRAM_CONTEXT), context);
    EQUAL(INFO(cl_device_id, clGetProgramInfo, program, CL_PROGRAM_DEVICES), device);
    EQUAL(INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), 0);
    EQUAL(STATUS(program), CL_BUILD_NONE);
    EQUAL(TYPE(program), CL_PROGRAM_BINARY_TYPE_NONE);
    EQUAL(clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, 0, NULL, &size),
          CL_INVALID_PROGRAM_EXECUTABLE);
    EQUAL(clGetProgramInfo(program, CL_PROGRAM_SOURCE, 1, &size, NULL), CL_INVALID_VALUE);
    EQUAL(clGetProgramInfo(program, 1, 0, NULL, &size), CL_INVALID_VALUE);
    REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "a");

    OK(clBuildProgram(program, 1, &device, " -D  X=1", NULL, NULL));
    EQUAL(STATUS(program), CL_BUILD_SUCCESS);
    EQUAL(TYPE(program), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    SAME_TEXT(TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS), " -D  X=1");
    SAME_TEXT(TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "a;b");
    REFUSED(CL_INVALID_KERNEL_NAME, clCreateKernel, program, "c");
    REFUSED(CL_INVALID_VALUE, clCreateKernel, program, NULL);

    cl_kernel kernels[2];
    cl_uint count;
    EQUAL(clCreateKernelsInProgram(program, 1, kernels, NULL), CL_INVALID_VALUE);
    OK(clCreateKernelsInProgram(program, 2, kernels, &count));
    EQUAL(count, 2);
    EQUAL(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_INVALID_OPERATION);
    EQUAL(clRetainProgram((cl_program)kernels[0]), CL_INVALID_PROGRAM);
    EQUAL(clRetainKernel((cl_kernel)program), CL_INVALID_KERNEL);
    OK(clReleaseKernel(kernels[0]));
    OK(clReleaseKernel(kernels[1]));
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    OK(clRetainProgram(program));
    EQUAL(REFERENCES(program), 2);
    OK(clReleaseProgram(program));
    EQUAL(REFERENCES(program), 1);
    OK(clReleaseProgram(program));

    EQUAL(clReleaseProgram(NULL), CL_INVALID_PROGRAM);
    REFUSED(CL_INVALID_CONTEXT, clCreateProgramWithSource, NULL, 1, pieces, NULL);
    REFUSED(CL_INVALID_VALUE, clCreateProgramWithSource, context, 0, pieces, NULL);
    pieces[1] = NULL;
    REFUSED(CL_INVALID_VALUE, clCreateProgramWithSource, context, 2, pieces, NULL);
}

// A callback may call OpenCL, and what it creates must be as good as anything else.
static void note_status(cl_program program, void *status) {
    *(int *)status = STATUS(program);
    EQUAL(result_of(built(GIVES_N, "-DN=9")), 9);
}

SCENARIO(building) {
    cl_program program = program_of(GIVES_N);
    int status = 1;
    EQUAL(clBuildProgram(program, 0, NULL, "", note_status, &status), CL_BUILD_PROGRAM_FAILURE);
    EQUAL(status, CL_BUILD_ERROR);
    TRUE(strstr(LOG(program), ":1:41"));
    OK(clBuildProgram(program, 0, NULL, "-D N=\"1 + 2\"", note_status, &status));
    EQUAL(status, CL_BUILD_SUCCESS);
    SAME_TEXT(LOG(program), "");
    EQUAL(result_of(program), 3);
    OK(clBuildProgram(program, 0, NULL, "-DN=sizeof(\\\"four\\\")+'a'", NULL, NULL));
    EQUAL(result_of(program), 5 + 'a');

    EQUAL(clBuildProgram(program, 0, NULL, "-DN -nonsense", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
    TRUE(strstr(LOG(program), "-nonsense"));
    EQUAL(clBuildProgram(program, 1, NULL, "", NULL, NULL), CL_INVALID_VALUE);
    EQUAL(clBuildProgram(program, 0, NULL, "", NULL, &status), CL_INVALID_VALUE);
    EQUAL(clBuildProgram(program, 1, &(cl_device_id){0}, "", NULL, NULL), CL_INVALID_DEVICE);
    TRUE(strstr(LOG(built("#warning careful\nkernel void k() {}", "")), "careful"));
    EQUAL(INFO(size_t, clGetProgramInfo, built("int f() { return 1; }", ""), CL_PROGRAM_NUM_KERNELS),
          0);
}

static unsigned char *binary_of(cl_program program, size_t *size) {
    *size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    unsigned char *bytes = malloc(*size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
    return bytes;
}

static cl_program from_binary(const unsigned char *bytes, size_t size, cl_int wanted) {
    cl_int status = 1;
    cl_program program =
        CREATE_WITH(wanted, clCreateProgramWithBinary, context, 1, &device, &size, &bytes, &status);
    EQUAL(status, wanted);
    return program;
}

static cl_program out_and_in(cl_program program) {
    size_t size;
    unsigned char *bytes = binary_of(program, &size);
    cl_program copy = from_binary(bytes, size, CL_SUCCESS);
    EQUAL(TYPE(copy), TYPE(program));
    return copy;
}

static cl_program rebuilt(cl_program program) {
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

static unsigned char *read_file(const char *name, size_t *size) {
    FILE *file = fopen(name, "rb");
    TRUE(file);
    unsigned char *bytes = malloc(1 << 20);
    *size = fread(bytes, 1, 1 << 20, file);
    fclose(file);
    return bytes;
}

static void write_file(const char *name, const void *bytes, size_t size) {
    FILE *file = fopen(name, "wb");
    EQUAL(fwrite(bytes, 1, size, file), size);
    OK(fclose(file));
}

SCENARIO(binaries) {
    mkdir("my headers", 0700);
    write_file("my headers/n.h", "#define N (M + 1)\n", 18);
    cl_program program = built("#include <n.h>\nkernel void k(global int *out) { *out = N; }",
                               "-I \"my headers\" -DM=6");
    OK(unlink("my headers/n.h"));
    EQUAL(result_of(rebuilt(out_and_in(rebuilt(out_and_in(program))))), 7);

    size_t size;
    unsigned char *bytes = binary_of(program, &size);
    from_binary(bytes, 0, CL_INVALID_VALUE);
    from_binary(bytes, size - 1, CL_INVALID_BINARY);
    bytes[size / 2] ^= 1;
    from_binary(bytes, size, CL_INVALID_BINARY);
}

SCENARIO(save_binary) {
    size_t size;
    unsigned char *bytes = binary_of(built(GIVES_N, "-DN=42"), &size);
    write_file("program.bin", bytes, size);
}

SCENARIO(load_binary) {
    size_t size;
    unsigned char *bytes = read_file("program.bin", &size);
    EQUAL(result_of(rebuilt(from_binary(bytes, size, CL_SUCCESS))), 42);
}

SCENARIO(load_il) {
    size_t size, found;
    unsigned char *bytes = read_file("program.spv", &size);
    typeof(&clCreateProgramWithIL) extension =
        clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
    cl_program program = rebuilt(CREATE(extension, context, bytes, size));
    OK(clGetProgramInfo(program, CL_PROGRAM_IL, 0, NULL, &found));
    EQUAL(found, size);
    EQUAL(result_of(program), 42);
    EQUAL(result_of(rebuilt(out_and_in(program))), 42);
    REFUSED(CL_INVALID_VALUE, clCreateProgramWithIL, context, NULL, size);
}

static cl_program from_il(const char *file) {
    size_t size;
    unsigned char *bytes = read_file(file, &size);
    return CREATE(clCreateProgramWithIL, context, bytes, size);
}

// The kernel gives the square of two more than constant 7.
SCENARIO(linked_spirv) {
    cl_program parts[] = {from_il("kernel.spv"), from_il("library.spv")};
    EQUAL(clSetProgramSpecializationConstant(parts[0], 8, 4, &(int){5}), CL_INVALID_SPEC_ID);
    EQUAL(clSetProgramSpecializationConstant(parts[0], 7, 8, &(long){5}), CL_INVALID_VALUE);
    OK(clSetProgramSpecializationConstant(parts[0], 7, 4, &(int){5}));
    EQUAL(clBuildProgram(parts[0], 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    TRUE(strstr(LOG(parts[0]), "`square` is called"));
    for (int at = 0; at < 2; at++)
        OK(clCompileProgram(parts[at], 0, NULL, "", 0, NULL, NULL, NULL, NULL));
    cl_program program = CREATE(clLinkProgram, context, 0, NULL, "", 2, parts, NULL, NULL);
    EQUAL(result_of(program), 49);
    EQUAL(result_of(rebuilt(out_and_in(program))), 49);
}

static cl_program compiled(const char *source, const char *options) {
    cl_program program = program_of(source);
    cl_program headers[] = {
        program_of("#pragma once\n#include \"pair.h\"\nint twice(int); pair swap(pair);"),
        program_of("typedef struct { int a, b; } pair;"),
    };
    const char *names[] = {"lib/api.h", "lib/pair.h"};
    cl_int code = clCompileProgram(program, 0, NULL, options, 2, headers, names, NULL, NULL);
    if (code != CL_SUCCESS)
        fprintf(stderr, "%s\n", LOG(program));
    OK(code);
    OK(clReleaseProgram(headers[0]));
    OK(clReleaseProgram(headers[1]));
    EQUAL(TYPE(program), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    return program;
}

#define LINK(wanted, options, ...)                                                                 \
    CREATE_WITH(wanted, clLinkProgram, context, 0, NULL, options,                                  \
                sizeof((cl_program[]){__VA_ARGS__}) / sizeof(cl_program),                          \
                (cl_program[]){__VA_ARGS__}, NULL, NULL)

SCENARIO(linking) {
    cl_program main = compiled("#include \"lib/api.h\"\n#include <lib/api.h>\n"
                               "extern constant int table[]; static constant int own[] = {1000};"
                               "static int hidden() { return N; }"
                               "kernel void k(global int *out) {"
                               "    pair p = swap((pair){1, 2});"
                               "    *out = twice(p.a) + table[*out + 1] + hidden() + own[*out];"
                               "}",
                               "-DN=100");
    cl_program twice = compiled("static int hidden() { return N; } static constant int own[] = {0};"
                                "int twice(int x) { return hidden() * x + own[x - 2]; }",
                                "-DN=2");
    cl_program rest = compiled("#include \"lib/api.h\"\nconstant int table[] = {10, 20};"
                               "pair swap(pair p) { return (pair){p.b, p.a}; }"
                               "kernel void other() {}",
                               "");
    REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, main, "k");
    cl_program library = LINK(CL_SUCCESS, "-create-library", twice, out_and_in(rest));
    EQUAL(TYPE(library), CL_PROGRAM_BINARY_TYPE_LIBRARY);
    cl_program program = LINK(CL_SUCCESS, NULL, main, out_and_in(library));
    EQUAL(INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), 2);
    EQUAL(result_of(program), 1124);
    EQUAL(result_of(rebuilt(out_and_in(program))), 1124);
    EQUAL(result_of(LINK(CL_SUCCESS, "", compiled(GIVES_N, "-DN=5"))), 5);

    LINK(CL_INVALID_LINKER_OPTIONS, "-DN=1", main, library);
    LINK(CL_INVALID_OPERATION, "", main, program_of(""));
    LINK(CL_INVALID_PROGRAM, "", main, NULL);
    EQUAL(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_INVALID_OPERATION);
    EQUAL(clCompileProgram(program_of("?"), 0, NULL, "", 0, NULL, NULL, NULL, NULL),
          CL_COMPILE_PROGRAM_FAILURE);
    EQUAL(clCompileProgram(main, 0, NULL, "-nonsense", 0, NULL, NULL, NULL, NULL),
          CL_INVALID_COMPILER_OPTIONS);
}

SCENARIO(link_errors) {
    cl_program main = compiled("int f(int); int g(int x) { return f(x); }"
                               "kernel void k(global int *out) { *out = g(1); }",
                               "");
    const char *cases[][2] = {
        {"int h() { return 0; }", "`f` is used, but no source defines it"},
        {"int f(int x) { return x; } int g(int x) { return x; }", "`g` is defined twice"},
        {"int f(float x) { return x; }", "`f` is declared with other types"},
        {"int g(int); int f(int x) { return g(x); }", "does not allow recursion"},
    };
    for (int i = 0; i < 4; i++) {
        cl_program program = LINK(CL_LINK_PROGRAM_FAILURE, "", main, compiled(cases[i][0], ""));
        EQUAL(STATUS(program), CL_BUILD_ERROR);
        TRUE(strstr(LOG(program), cases[i][1]));
    }
}

static const char *const WITH_ASSEMBLY =
    "kernel void k(global int *out) { __asm__ volatile(\"nop\"); *out = 8; }"
    "kernel void add(global int *a, int n) { a[get_global_id(0)] += n; }";

SCENARIO(assembly) {
    cl_program program = built(WITH_ASSEMBLY, "");
    EQUAL(result_of(program), 8);
    EQUAL(result_of(program), 8);
    cl_kernel add = CREATE(clCreateKernel, program, "add");
    cl_mem buffer = counting(4);
    SET(add, 0, buffer);
    SET(add, 1, 5);
    launch(add, 4);
    EQUAL(int_at(buffer, 3), 8);
}

SCENARIO(linked_assembly) {
    cl_program main = compiled("#include \"lib/api.h\"\n"
                               "kernel void k(global int *out) { *out = twice(4); }",
                               "");
    cl_program twice = compiled("int twice(int x) { __asm__(\"nop\"); return 2 * x; }", "");
    EQUAL(result_of(LINK(CL_SUCCESS, "", main, twice)), 8);
}
