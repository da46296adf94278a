// GCC's extensions for memory, atomics and assembly, as clang has them.
#define PUT(x) (out[n++] = (x))

constant char text[] = "abcdefghijklmnopqrstuvwxyz";
constant uint4 lanes = __builtin_elementwise_popcount((uint4)(1, 3, 7, 15));
enum { LOG = 31 - __builtin_clz(1024) };
constant int counts[__builtin_popcount(7)] = {__builtin_ffs(8), __builtin_clzg((uchar)0, 9), LOG};

void run(global ulong *out, int item) {
    out += item * SLOTS;
    int n = 0, size = 3 * item;
    uint x = 0x9e3779b9u * item;
    PUT(counts[item % 3]), PUT(__builtin_clrsb(x)), PUT(__builtin_ctzg((ushort)x, -1)), PUT(__builtin_labs((int)x));

    global char *bytes = (global char *)(out + 100);
    char own[16] = {1, 2, 3};
    __builtin_memcpy(bytes, text, 16 + size);
    __builtin_memmove(bytes + item, bytes + 2, 5 + size);
    __builtin_memcpy(own + 1, bytes, size);
    __builtin_memmove(own + 2, own, 7);
    PUT((size_t)__builtin_memset(bytes + 40, 300 + item, size) - (size_t)bytes);
    __builtin_memmove(bytes + 64, own, sizeof own);

    global int *word = (global int *)(out + 120);
    PUT(__sync_fetch_and_add(word, x)), PUT(__sync_sub_and_fetch(word, 5)), PUT(__sync_or_and_fetch(word, 64));
    PUT(__sync_fetch_and_and(word, ~3)), PUT(__sync_xor_and_fetch(word, item)), PUT(__sync_nand_and_fetch(word, 0xff));
    PUT(__sync_fetch_and_min(word, -200)), PUT(__sync_lock_test_and_set(word, item));
    PUT(__sync_bool_compare_and_swap(word, 1, 7)), PUT(__sync_val_compare_and_swap(word, 2, 9)), PUT(*word);
    PUT(__sync_fetch_and_or(word, 16, x)), PUT(lanes[item]);
    __sync_synchronize();
    __sync_lock_release(word);
    PUT(__sync_add_and_fetch(out + 121, 1UL << 40)), PUT(__atomic_load_n(word, __ATOMIC_ACQUIRE));
    int expected = item & 1;
    PUT(__atomic_compare_exchange_n(word, &expected, 5, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)), PUT(expected);
    PUT(__atomic_add_fetch(word, 2, __ATOMIC_RELAXED));
    global uchar *byte = (global uchar *)(out + 122) + item;
    PUT(__sync_sub_and_fetch(byte, 3)), PUT(__sync_val_compare_and_swap(byte, 252 + item, 1));
    PUT(__sync_add_and_fetch((global short *)(out + 123) + item, -7));

    uint first, second, calls = 0;
    __asm__("");
    __asm__ volatile("" ::: "memory");
    __asm__ __volatile__(" \n" "" : "+r"(x) : "r"(calls++));
    __asm__("" : "=r"(first), [other] "=r"(second) : "[other]"(x), "0"(x + 1));
    __asm__("" : "=r"(first), "=r"(second) : "1"(first), "0"(second));
    PUT(first), PUT(second), PUT(calls);
}
