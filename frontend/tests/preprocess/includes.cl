// RUN: compare-tokens -Itests/preprocess/include
#include "include/once.h"
#include <once.h>
#include "include/../include/once.h"
#define STR(x) #x
#define HEADER(name) STR(name.h)
#include HEADER(guarded)
#define ANGLED <guarded.h>
#include ANGLED
#if __has_include("guarded.h") && __has_include(<once.h>) && !__has_include(<includes.cl>)
found __LINE__;
#endif
