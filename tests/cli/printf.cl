// Each line that starts with `//>` is one of the output, in order.
constant char name[] = "kiln";

void show(long a, double b) { printf("%ld %.3e\n", a, b); }

kernel void formats(int n, float x) {
    printf("plain, 100%%\n");
    //> plain, 100%
    printf("%d|%5d|%-5d|%05d|%+d|%u|%#x|%X|%o\n", -n, n, n, n, n, -n, 85 * n, 85 * n, 3 * n);
    //> -3|    3|3    |00003|+3|4294967293|0xff|FF|11
    printf("%hhd %hhu %hd %hu %lu\n", (char)(-n), (uchar)(-n), (short)(-n), (ushort)(-n), (ulong)-n);
    //> -3 253 -3 65533 18446744073709551613
    printf("%f|%8.2f|%e|%g|%G\n", x, -x, x, x / 4, x * 1e-10f);
    //> 1.500000|   -1.50|1.500000e+00|0.375|1.5E-10
    printf("%c%c %s %.2s %6s\n", 'a', 'a' + n, name, name, "two");
    //> ad kiln ki    two
    printf("%2.2v4hlf\n", (float4)(1, 2, 3, 4) * x);
    //> 1.50,3.00,4.50,6.00
    printf("%#v4hhx %v2hd %v3hld\n", (uchar4)(0xfa, 0xfb, 0xfc, n), (short2)(-1, n), (int3)(n, -n, 0));
    //> 0xfa,0xfb,0xfc,0x3 -1,3 3,-3,0
    printf("%v2ld %.1v2lf\n", (long2)(-1, (long)n << 40), (double2)(x, -x));
    //> -1,3298534883328 1.5,-1.5
    printf("%v16hlu %v16hhd %v8hu\n", (uint16)n, (char16)(-n), (ushort8)n);
    //> 3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3 -3,-3,-3,-3,-3,-3,-3,-3,-3,-3,-3,-3,-3,-3,-3,-3 3,3,3,3,3,3,3,3
    show(n, x);
    //> 3 1.500e+00
}

kernel void parts(void) {
    int i = get_global_id(0);
    printf("%d", i);
    if (i % 3 == 0)
        printf(" fizz");
    printf("\n");
}

// OpenCL leaves these open, and Kiln's host code does what C does.
kernel void beyond(int n) {
    printf("[%*d|%-*.*f|%.*f|%zu|%v2d]", n, 1, 2 * n, 1, 0.25, -n, 0.5, sizeof(long), (int2)n);
    printf(" %d %d", printf(""), printf("%d %d", n));
}
