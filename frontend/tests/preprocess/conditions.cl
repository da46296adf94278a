// RUN: compare-tokens
#define TWO 2
#define HAS(name) defined(name)
#if TWO * 3 + 1 == 7 && defined TWO && !defined(THREE) && THREE == 0 && true
arithmetic;
#endif
#if -1 < 0u
wrong;
#elif (1 ? -1 : 0u) > 0 && -1 >> 1 == -1 && 1 << 40 > 0xffffffff && ~0 == -1 && 0xffffffff > -1
signs;
#else
wrong;
#endif
#if 0 && 1 / 0 || 1 || 1 % 0
unused;
#elif 1 / 0
#endif
#if 'a' == 97 && '\n' == 10 && '\377' < 0 && 010 == 8 && 0b11 == 3 && -7 / 2 == -3 && (0 ? 1 : 0 ? 2 : 3) == 3
literals;
#endif
#if HAS(THREE)
wrong;
#endif
#if 0
  isn't "closed
  #unknown
  #if 1
  #error skipped
  #else
  #endif
  /*
  #endif
  */
  "/*"
#elifdef TWO
skipping;
#endif
 # /* before */ ifndef TWO
wrong;
%:else
spaced;
#
#endif
#if __has_attribute(packed) && !__has_attribute(nonsense) && __has_builtin(__builtin_expect)
queries;
#endif
__OPENCL_C_VERSION__ CL_VERSION_1_2 __ENDIAN_LITTLE__ cl_khr_fp64;
#define HERE __LINE__
#define AT(x) x __LINE__
HERE AT(
  __LINE__
) __FILE__;
#line 100 "other.cl"
HERE __FILE__;
# 7 "marker.cl"
HERE __FILE__;
