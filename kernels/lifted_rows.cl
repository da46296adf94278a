// Each work-item runs a wavelet over a row of two-channel samples.
typedef struct { double left, right; } stereo;
kernel void lifted_rows(global stereo *sound, global stereo *room, int length) {
    global stereo *row = sound + get_global_id(0) * (length + 1), *copy = room + get_global_id(0) * (length + 1);
    for (int n = length / 2; n > 0; n /= 2) {
        for (int i = 0; i < n; i++) {
            stereo even = row[2 * i], odd = row[2 * i + 1];
            double dl = odd.left - even.left, dr = odd.right - even.right;
            copy[i] = (stereo){even.left + 0.5 * dl, even.right + 0.5 * dr};
            copy[n + i] = (stereo){0.8 * dl - 0.6 * dr, 0.8 * dr + 0.6 * dl};
        }
        for (int i = 0; i < 2 * n; i++) row[i] = copy[i];
    }
}
