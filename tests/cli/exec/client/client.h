// An ordinary OpenCL program, which knows nothing of Kiln. It runs the scenarios that its
// arguments name, and ends with status 1 at the first thing that is not as it should be.
#pragma once

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;

void add_scenario(const char *name, void (*run)(void));
void check(long found, long wanted, const char *what, const char *file, int line);

#define SCENARIO(name)                                                                             \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void) { add_scenario(#name, name); }       \
    static void name(void)

#define EQUAL(found, wanted) check((long)(found), (long)(wanted), #found, __FILE__, __LINE__)
#define TRUE(condition) EQUAL(!!(condition), 1)
#define OK(call) EQUAL(call, CL_SUCCESS)

// For a call whose last argument is its error code.
#define CREATE_WITH(wanted, function, ...)                                                         \
    ({                                                                                             \
        cl_int code_ = 1;                                                                          \
        void *object_ = function(__VA_ARGS__, &code_);                                             \
        check(code_, wanted, #function, __FILE__, __LINE__);                                       \
        object_;                                                                                   \
    })
#define CREATE(...) CREATE_WITH(CL_SUCCESS, __VA_ARGS__)
#define REFUSED(...) EQUAL(CREATE_WITH(__VA_ARGS__), NULL)

// The answer to a query, which must have just the size of the type.
#define INFO(type, function, ...)                                                                  \
    ({                                                                                             \
        type value_;                                                                               \
        size_t size_;                                                                              \
        OK(function(__VA_ARGS__, sizeof value_, &value_, &size_));                                 \
        EQUAL(size_, sizeof value_);                                                               \
        value_;                                                                                    \
    })
#define TEXT(function, ...)                                                                        \
    ({                                                                                             \
        size_t size_;                                                                              \
        OK(function(__VA_ARGS__, 0, NULL, &size_));                                                \
        char *text_ = malloc(size_);                                                               \
        OK(function(__VA_ARGS__, size_, text_, NULL));                                             \
        EQUAL(strlen(text_) + 1, size_);                                                           \
        text_;                                                                                     \
    })
#define SAME_TEXT(found, wanted) EQUAL(strcmp(found, wanted), 0)
#define LOG(program) TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG)

#define SET(kernel, index, value)                                                                  \
    ({                                                                                             \
        __auto_type argument_ = (value);                                                           \
        OK(clSetKernelArg(kernel, index, sizeof argument_, &argument_));                           \
    })

// `add(a, n)` adds `n` to each int.
extern const char *const ADD;

cl_program program_of(const char *source);
cl_program built(const char *source, const char *options);
// The kernel holds the only reference to its program.
cl_kernel kernel_of(const char *source, const char *name);
// Holds 0, 1, 2 and so on.
cl_mem counting(size_t count);
int int_at(cl_mem buffer, size_t index);
void launch(cl_kernel kernel, size_t global);
// A callback for any object, which adds one to the int at `count`.
void count_call(void *object, void *count);
// Waits for another thread to bring the count up.
void await(int *count, int wanted);
// What the kernel `k` writes to its one argument.
int result_of(cl_program program);

enum { THREADS = 8, ROUNDS = 5 };
// Runs `work` on each thread in each round, with a number of its own. The process must not grow.
void in_flat_memory(void *(*work)(void *number));
long size_in_kib(const char *field);
