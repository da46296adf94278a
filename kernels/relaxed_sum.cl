// A dot product with one work-item for each core, which fast math allows to be reordered.
kernel void relaxed_sum(global const float *a, global const float *b, global float *partial, int each) {
    int first = each * get_global_id(0);
    float sum = 0;
    for (int k = first; k < first + each; k++) sum += a[k] * b[k];
    partial[get_global_id(0)] = sum;
}
