// RUN: plain.mlir
%many, %more = transform.replicate num(%adds) %mul, %funcs : !op, !op, !op
%count = transform.num_associations %more : (!op) -> !int
transform.annotate %root "test.count" = %count : !op, !int

// -----

%many = transform.replicate num(%adds) %funcs : !op, !op
%new = transform.apply_registered_pass "cse" to %many : (!op) -> !op // expected-silenceable {{may not hold anything twice}}
// KILN-ONLY: MLIR cannot go on after this

// -----

%a = transform.replicate num(%all) %all : !op, !op
%b = transform.replicate num(%a) %a : !op, !op
%c = transform.replicate num(%b) %b : !op, !op // expected-error {{a handle may have only}}
// KILN-ONLY: MLIR runs out of memory
