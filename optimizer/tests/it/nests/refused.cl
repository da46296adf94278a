// RUN: tile
// expected-error@unknown {{it needs a size for each loop}}
for (int i = 0; i < n; i++) a[i] = i;
// -----
// RUN: tile sizes=0
// RUN: tile sizes=4,x
// RUN: tile sizes=-1
// RUN: tile sizes=
// expected-error@unknown {{is not a number from 1}}
for (int i = 0; i < n; i++) a[i] = i;
// -----
// RUN: tile sizes=2,2,2
// expected-error@unknown {{one size or two}}
for (int i = 0; i < n; i++) a[i] = i;
// -----
// RUN: tile sizes=4
// RUN: interchange
// expected-error@unknown {{not a counted loop: its test does not compare a counter}}
for (int i = 0; a[i] != 0; i++) b[i] = 1;
// -----
// expected-error@unknown {{not a counted loop: its counter does not step by a constant}}
for (int i = 1; i < n; i *= 2) a[i] = 1;
// -----
// expected-error@unknown {{not a counted loop: its bound may change}}
for (int i = 0; i < a[0]; i++) a[i] = 1;
// -----
// expected-error@unknown {{not a counted loop: it does not start with its test}}
int i = 0;
do a[i] = 1; while (++i < n);
// -----
// expected-error@unknown {{its counter may miss its bound}}
for (int i = 0; i != n; i += 2) a[i] = 1;
// -----
// expected-error@unknown {{its counter may wrap around}}
for (uint i = 0; i <= n; i++) a[i & 7] += 1;
// -----
// expected-error@unknown {{the loop has an early exit}}
for (int i = 0; i < n; i++) {
    if (b[i] == 0) break;
    a[i] = 1;
}
// -----
// expected-error@unknown {{the loop has an early exit}}
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
        if (b[j] == 0) return;
        a[j] = 1;
    }
*p = 1;
// -----
// RUN: interchange
// RUN: tile sizes=3,2
// expected-error@unknown {{no loop directly inside}}
for (int i = 0; i < n; i++) a[i] = i;
// -----
// expected-error@unknown {{the inner loop has an early exit}}
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
        if (b[j] == 0) break;
        a[j] = 1;
    }
// -----
// expected-error@unknown {{bounds depend on the outer counter}}
for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++) a[j] = 1;
// -----
// expected-error@unknown {{bounds depend on the outer counter}}
for (int i = 0; i < n; i++)
    for (int j = i; j < m; j++) a[j] = 1;
// -----
// expected-error@unknown {{the outer one holds several}}
for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) a[j] += i;
    for (int j = 0; j < m; j++) b[j] += i;
}
// -----
// expected-error@unknown {{does work beside the inner one}}
for (int i = 0; i < n; i++) {
    int sum = 0;
    for (int j = 0; j < m; j++) sum += b[j];
    a[i] = sum;
}
// -----
// expected-error@unknown {{does not just pass through both}}
int s = 1;
for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) s += b[j];
    s *= 3;
}
*p = s;
// -----
// expected-error@unknown {{holds a barrier}}
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) barrier(CLK_LOCAL_MEM_FENCE);
// -----
// expected-error@unknown {{holds an atomic access}}
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) atomic_add(a + j, i);
// -----
// expected-error@unknown {{holds a volatile access}}
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[j] = *(volatile global int *)b;
// -----
// expected-error@unknown {{holds a call of `mark`}}
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) mark(a + j);
// -----
// expected-error@unknown {{would reverse a dependence at distance (1, -1)}}
for (int i = 1; i < n; i++)
    for (int j = 0; j < m - 1; j++) a[i * m + j] = a[(i - 1) * m + j + 1];
// -----
// The inner loop counts down.
// expected-error@unknown {{would reverse a dependence at distance (1, -1)}}
for (int i = 0; i < n; i++)
    for (int j = 9; j > 0; j--) a[i * 64 + j] = a[i * 64 + j + 65];
// -----
// expected-error@unknown {{would reverse a dependence}}
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) *a = i - j;
// -----
// Rows overlap if `m` is more than `n`.
// expected-error@unknown {{cannot be ruled out: two rounds may touch the same bytes}}
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i * n + j] = i;
// -----
// expected-error@unknown {{cannot be ruled out: two rounds may touch the same bytes}}
for (int i = 0; i < n; i++)
    for (int j = 0; j < 10; j++) a[i * 9 + j] = i;
// -----
// expected-error@unknown {{an unsigned index may wrap}}
for (uint i = 0; i < n; i++)
    for (uint j = 0; j < 20; j++) a[i * 0x10000001 + j] = i;
// -----
// expected-error@unknown {{two pointers may overlap}}
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) p[i * m + j] = q[i * m + j];
// -----
// expected-error@unknown {{not affine}}
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[b[j]] = i;
// -----
// expected-error@unknown {{not affine}}
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[(i * m + j) & 7] = i;
// -----
// expected-error@unknown {{may write what is read just before it}}
for (int i = 0; i < n; i++) {
    int old = a[i];
    for (int j = 0; j < m; j++) a[i] = old + j;
}
// -----
// expected-error@unknown {{the order of a floating-point reduction would change}}
float f = 0;
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) f += b[j];
*p = f;
// -----
// expected-error@unknown {{is not a reduction}}
int s = 0;
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) s = s * 3 + j;
*p = s;
// -----
// expected-error@unknown {{is not a reduction}}
int s = 0;
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) s = j - s;
*p = s;
// -----
// expected-error@unknown {{is not a reduction}}
int s = 0;
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i * m + j] = s += j;
// -----
// expected-error@unknown {{is not a reduction}}
int s = 0;
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) if (b[j] > i) s = j;
*p = s;
// -----
// expected-error@unknown {{is not a reduction}}
int s = 0;
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) s = b[j] > i ? s + 1 : 0;
*p = s;
