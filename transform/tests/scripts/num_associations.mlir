// RUN: plain.mlir
%count = transform.num_associations %adds : (!op) -> !int
transform.annotate %root "test.count" = %count : !op, !int

// -----

%wrong = transform.num_associations %adds : (!op) -> !op // expected-error {{result #0 must be a parameter}}
