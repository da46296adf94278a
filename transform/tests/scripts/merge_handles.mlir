// RUN: plain.mlir
%twice = transform.merge_handles %adds, %mul, %adds : !op
%once = transform.merge_handles deduplicate %twice : !op
%with = transform.num_associations %twice : (!op) -> !int
transform.annotate %root "test.with" = %with : !op, !int
%without = transform.num_associations %once : (!op) -> !int
transform.annotate %root "test.without" = %without : !op, !int

// -----

%wrong = "transform.merge_handles"(%adds) : (!op) -> !value // expected-error {{requires the same type}}

// -----

%none = transform.merge_handles : !op // expected-error {{needs a handle}}
