!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op) {
    %plain = transform.apply_registered_pass "simplify" to %module : (!op) -> !op
    %loops = transform.structured.match ops{["cir.loop"]} in %plain : (!op) -> !op
    %inner, %outer = transform.split_handle %loops : (!op) -> (!op, !op)
    %new = transform.apply_registered_pass CHOICE to %outer : (!op) -> !op
    transform.yield
  }
}
