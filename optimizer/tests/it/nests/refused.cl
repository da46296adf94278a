// APPLY: tile
// REFUSED: it needs a size for each loop
for (int i = 0; i < n; i++) a[i] = i;
// -----
// APPLY: tile sizes=0
// APPLY: tile sizes=4,x
// APPLY: tile sizes=-1
// APPLY: tile sizes=
// REFUSED: is not a number from 1
for (int i = 0; i < n; i++) a[i] = i;
// -----
// APPLY: tile sizes=2,2,2
// REFUSED: one size or two
for (int i = 0; i < n; i++) a[i] = i;
// -----
// APPLY: tile sizes=4
// APPLY: interchange
// REFUSED: not a counted loop: its test does not compare a counter
for (int i = 0; a[i] != 0; i++) b[i] = 1;
// -----
// REFUSED: not a counted loop: its counter does not step by a constant
for (int i = 1; i < n; i *= 2) a[i] = 1;
// -----
// REFUSED: not a counted loop: its bound may change
for (int i = 0; i < a[0]; i++) a[i] = 1;
// -----
// REFUSED: not a counted loop: it does not start with its test
int i = 0;
do a[i] = 1; while (++i < n);
// -----
// REFUSED: its counter may miss its bound
for (int i = 0; i != n; i += 2) a[i] = 1;
// -----
// REFUSED: its counter may wrap around
for (uint i = 0; i <= n; i++) a[i & 7] += 1;
// -----
// REFUSED: the loop has an early exit
for (int i = 0; i < n; i++) {
    if (b[i] == 0) break;
    a[i] = 1;
}
// -----
// REFUSED: the loop has an early exit
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
        if (b[j] == 0) return;
        a[j] = 1;
    }
*p = 1;
// -----
// APPLY: interchange
// APPLY: tile sizes=3,2
// REFUSED: no loop directly inside
for (int i = 0; i < n; i++) a[i] = i;
// -----
// REFUSED: the inner loop has an early exit
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
        if (b[j] == 0) break;
        a[j] = 1;
    }
// -----
// REFUSED: bounds depend on the outer counter
for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++) a[j] = 1;
// -----
// REFUSED: bounds depend on the outer counter
for (int i = 0; i < n; i++)
    for (int j = i; j < m; j++) a[j] = 1;
// -----
// REFUSED: the outer one holds several
for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) a[j] += i;
    for (int j = 0; j < m; j++) b[j] += i;
}
// -----
// REFUSED: does work beside the inner one
for (int i = 0; i < n; i++) {
    int sum = 0;
    for (int j = 0; j < m; j++) sum += b[j];
    a[i] = sum;
}
// -----
// REFUSED: does not just pass through both
int s = 1;
for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) s += b[j];
    s *= 3;
}
*p = s;
// -----
// REFUSED: holds a barrier
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) barrier(CLK_LOCAL_MEM_FENCE);
// -----
// REFUSED: holds an atomic access
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) atomic_add(a + j, i);
// -----
// REFUSED: holds a volatile access
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[j] = *(volatile global int *)b;
// -----
// REFUSED: holds a call of `mark`
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) mark(a + j);
// -----
// REFUSED: would reverse a dependence at distance (1, -1)
for (int i = 1; i < n; i++)
    for (int j = 0; j < m - 1; j++) a[i * m + j] = a[(i - 1) * m + j + 1];
// -----
// The inner loop counts down.
// REFUSED: would reverse a dependence at distance (1, -1)
for (int i = 0; i < n; i++)
    for (int j = 9; j > 0; j--) a[i * 64 + j] = a[i * 64 + j + 65];
// -----
// REFUSED: would reverse a dependence
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) *a = i - j;
// -----
// Rows overlap if `m` is more than `n`.
// REFUSED: cannot be ruled out: two rounds may touch the same bytes
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i * n + j] = i;
// -----
// REFUSED: cannot be ruled out: two rounds may touch the same bytes
for (int i = 0; i < n; i++)
    for (int j = 0; j < 10; j++) a[i * 9 + j] = i;
// -----
// REFUSED: an unsigned index may wrap
for (uint i = 0; i < n; i++)
    for (uint j = 0; j < 20; j++) a[i * 0x10000001 + j] = i;
// -----
// REFUSED: two pointers may overlap
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) p[i * m + j] = q[i * m + j];
// -----
// REFUSED: not affine
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[b[j]] = i;
// -----
// REFUSED: not affine
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[(i * m + j) & 7] = i;
// -----
// REFUSED: may write what is read just before it
for (int i = 0; i < n; i++) {
    int old = a[i];
    for (int j = 0; j < m; j++) a[i] = old + j;
}
// -----
// REFUSED: the order of a floating-point reduction would change
float f = 0;
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) f += b[j];
*p = f;
// -----
// REFUSED: is not a reduction
int s = 0;
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) s = s * 3 + j;
*p = s;
// -----
// REFUSED: is not a reduction
int s = 0;
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) s = j - s;
*p = s;
// -----
// REFUSED: is not a reduction
int s = 0;
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i * m + j] = s += j;
// -----
// REFUSED: is not a reduction
int s = 0;
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) if (b[j] > i) s = j;
*p = s;
// -----
// REFUSED: is not a reduction
int s = 0;
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) s = b[j] > i ? s + 1 : 0;
*p = s;
