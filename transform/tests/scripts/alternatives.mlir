// RUN: plain.mlir
%f = transform.get_parent_op %mul : (!op) -> !op
%chosen = transform.alternatives %f : !op -> !op {
^bb0(%scope: !op):
  transform.apply_cse to %scope : !op
  transform.annotate %scope "first" : !op
  transform.match.operation_empty %scope : !op
  transform.yield %scope : !op
}, {
^bb0(%scope: !op):
  transform.apply_dce to %scope : !op
  transform.yield %scope : !op
}
transform.annotate %chosen "seen" : !op

// -----

transform.alternatives %funcs : !op { // expected-silenceable {{all alternatives failed}}
^bb0(%scope: !op):
  transform.apply_dce to %scope : !op
  %one = transform.split_handle %scope : (!op) -> !op // expected-note {{cannot split}}
}

// -----

transform.alternatives %mul : !op { // expected-error {{must be isolated from above}}
^bb0(%scope: !op):
  transform.yield
}
