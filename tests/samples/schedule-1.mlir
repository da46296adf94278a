!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @is_loop(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["cir.loop"] : !op
    transform.yield %op : !op
  }
  transform.named_sequence @__transform_main(%module: !op) {
    %inlined = transform.apply_registered_pass "inline" to %module : (!op) -> !op
    %plain = transform.apply_registered_pass "simplify" to %inlined : (!op) -> !op
    %whole = transform.apply_registered_pass "unroll" with options = {budget = 100} to %plain : (!op) -> !op
    %loops = transform.collect_matching @is_loop in %whole : (!op) -> !op
    %twice = transform.apply_registered_pass "unroll" with options = {factor = 2} to %loops : (!op) -> !op
    %hoisted = transform.apply_registered_pass "licm" to %whole : (!op) -> !op
    %rows = transform.apply_registered_pass "coarsen" with options = {factor = 2} to %hoisted : (!op) -> !op
    %done = transform.apply_registered_pass "vectorize" with options = {width = 4} to %rows : (!op) -> !op
    transform.yield
  }
}
