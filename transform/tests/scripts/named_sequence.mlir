// RUN: plain.mlir
transform.named_sequence private @declared(!op {transform.readonly})
transform.named_sequence @second(%a: !op {transform.readonly}, %b: !op {transform.readonly}) -> (!op, !op) {
  transform.yield %b, %a : !op, !op
}
// MAIN
%pair:2 = transform.include @second failures(propagate) (%adds, %mul) : (!op, !op) -> (!op, !op)
transform.annotate %pair#0 "seen" : !op

// -----

transform.named_sequence @lies(%f: !op {transform.readonly}) { // expected-error {{consumes argument #0, which is marked}}
  %new = transform.apply_registered_pass "cse" to %f : (!op) -> !op
  transform.yield
}
// MAIN

// -----

transform.named_sequence @number(%n: i32) { // expected-error {{uses i32, which is no type of handle}}
  transform.yield
}
// MAIN
// KILN-ONLY: MLIR checks the types only of a sequence that runs
