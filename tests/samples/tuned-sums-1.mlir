// `kiln tune` found nothing clearly faster than this, the default
module attributes {kiln.tuned = {
  version = 1,
  kernel = "sums",
  device = "DEVICE",
  route = "native",
  sources = ["21da1da042ac3776"],
  launches = [{global = [8], local = [4]}],
  observes_groups = true,
  defines = [],
  sizes = {}
}, transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !transform.any_op) {
    %inlined = transform.apply_registered_pass "inline" to %module
      : (!transform.any_op) -> !transform.any_op
    %simplified = transform.apply_registered_pass "simplify" to %inlined
      : (!transform.any_op) -> !transform.any_op
    // Only for pragmas and private arrays. What else pays is known at launch, or to the driver.
    %unrolled = transform.apply_registered_pass "unroll" with options = {budget = 0} to %simplified
      : (!transform.any_op) -> !transform.any_op
    %hoisted = transform.apply_registered_pass "hoist" to %unrolled
      : (!transform.any_op) -> !transform.any_op
    %trimmed = transform.apply_registered_pass "remove-unused" to %hoisted
      : (!transform.any_op) -> !transform.any_op
    // These two act on host code, at launch. With no number, the cost model picks one for the sizes.
    %wide = transform.apply_registered_pass "vectorize" to %trimmed
      : (!transform.any_op) -> !transform.any_op
    %tall = transform.apply_registered_pass "coarsen" to %wide
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
