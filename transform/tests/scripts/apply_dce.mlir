// RUN: plain.mlir
%dead = transform.select "index.and" in %all : (!op) -> !op
transform.apply_dce to %funcs : !op
%count = transform.num_associations %dead : (!op) -> !int
transform.annotate %root "test.count" = %count : !op, !int

// -----

%new = transform.apply_registered_pass "cse" to %funcs : (!op) -> !op // expected-note {{consumed here}}
transform.apply_dce to %mul : !op // expected-error {{to an op that was consumed, or into one}}
