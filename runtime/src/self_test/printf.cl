// Whatever a driver makes of the values, an empty string puts nothing on the user's output.
kernel void print_nothing(global int *out) {
    *out = printf("%s", "");
}
