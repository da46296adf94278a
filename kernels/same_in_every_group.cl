// The twiddle step of an FFT, whose factors depend only on the local id.
kernel void same_in_every_group(global float2 *blocks) {
    int l = get_local_id(0);
    global float2 *block = blocks + get_group_id(0) * 512;
    for (int j = 1; j < 8; j++) {
        float2 w = (float2)(cos(-0.01227185f * j * l), sin(-0.01227185f * j * l)), v = block[j * 64 + l];
        block[j * 64 + l] = (float2)(v.x * w.x - v.y * w.y, v.x * w.y + v.y * w.x);
    }
}
