// RUN: plain.mlir
%same = transform.sequence %mul : !op -> !op failures(propagate) {
^bb0(%op: !op):
  transform.yield %op : !op
}
transform.annotate %same "seen" : !op

// -----

%none = transform.sequence %mul : !op -> !op failures(propagate) { // expected-error {{must yield a handle for each result}}
^bb0(%op: !op):
  transform.yield
}

// -----

%stale = transform.sequence %funcs : !op -> !op failures(propagate) {
^bb0(%f: !op):
  %new = transform.apply_registered_pass "cse" to %f : (!op) -> !op // expected-note {{consumed here}}
  transform.yield %f : !op // expected-error {{a handle that was consumed}}
}
// KILN-ONLY: MLIR does not check what is yielded
