module attributes {kiln.tuned = {
  version = 1,
  kernel = "saxpy",
  device = "a processor",
  route = "native",
  sources = ["0123456789abcdef", "fedcba9876543210"],
  launches = [{global = [64], local = [8]}],
  observes_groups = false,
  defines = ["UNROLL=4"],
  sizes = {local = [16]}
}, transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !transform.any_op) {
    %tuned1 = transform.apply_registered_pass "vectorize" with options = {width = 16} to %module
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
