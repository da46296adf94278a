// RUN: plain.mlir
%values = transform.get_result %adds[0] : (!op) -> !value
transform.apply_cse to %funcs : !op
// Both handles now hold the add that is left, twice.
%count = transform.num_associations %adds : (!op) -> !int
transform.annotate %root "test.count" = %count : !op, !int
transform.annotate %adds "seen" : !op
%ops = transform.get_defining_op %values : (!value) -> !op
transform.annotate %ops "defines" : !op

// -----

%new = transform.apply_registered_pass "cse" to %funcs : (!op) -> !op // expected-note {{consumed here}}
transform.apply_cse to %funcs : !op // expected-error {{a handle that was consumed}}
