// A sum of waves, with the sine and the cosine of each angle.
kernel void phasor_sum(global const float *place, global const float2 *wave, global float2 *field, int n) {
    float x = place[get_global_id(0)], re = 0, im = 0;
    for (int k = 0; k < n; k++) {
        float angle = wave[k].x * x;
        re += wave[k].y * cos(angle);
        im += wave[k].y * sin(angle);
    }
    field[get_global_id(0)] = (float2)(re, im);
}
