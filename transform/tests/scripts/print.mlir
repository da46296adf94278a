// RUN: plain.mlir
transform.print %mul {name = "product"} : !op
transform.print %funcs {skip_regions} : !op
transform.print
transform.annotate %mul "seen" : !op
// CHECK: [[[ IR printer: product ]]]
// CHECK: -> index {...}
// CHECK: [[[ IR printer: top-level ]]]

// -----

%new = transform.apply_registered_pass "cse" to %funcs : (!op) -> !op // expected-note {{consumed here}}
transform.print %mul : !op // expected-error {{or into one}}
