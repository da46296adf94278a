// RUN: plain.mlir
transform.sequence %adds, %mul : (!op, !op) failures(suppress) {
^bb0(%a: !op, %m: !op):
  transform.match.operation_name %root ["func.func"] : !op
  transform.annotate %a "seen" : !op
  transform.annotate %m "too" : !op
}

// -----

transform.sequence %mul : !op failures(propagate) {
^bb0(%m: !op):
  transform.annotate %m "before" : !op
  transform.match.operation_name %root ["func.func"] : !op // expected-silenceable {{'builtin.module' is not among}}
  transform.annotate %m "after" : !op
}

// -----

transform.sequence %funcs : !op failures(propagate) { // expected-note {{consumed here}}
^bb0(%f: !op):
  %new = transform.apply_registered_pass "cse" to %f : (!op) -> !op
}
transform.verify %funcs : !op // expected-error {{a handle that was consumed}}
