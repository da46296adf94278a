// RUN: plain.mlir
%merged = transform.apply_registered_pass "cse" to %funcs : (!op) -> !op
%folded = transform.apply_registered_pass "canonicalize" to %merged : (!op) -> !op
transform.annotate %folded "seen" : !op

// -----

%bits = transform.param.constant 32 : i64 -> !int
%new = transform.apply_registered_pass "convert-index-to-llvm" with options = {"index-bitwidth" = %bits} to %funcs : (!op, !int) -> !op
// CHECK: to i32

// -----

%new = transform.apply_registered_pass "absent" to %funcs : (!op) -> !op // expected-error {{there is no pass `absent`}}

// -----

%new = transform.apply_registered_pass "cse" with options = {depth = 1} to %funcs : (!op) -> !op // expected-error {{the option `depth`, but it has none}}

// -----

%value = transform.get_result %mul[0] : (!op) -> !value
%new = transform.apply_registered_pass "cse" to %funcs : (!op) -> !op // expected-note {{consumed here}}
%ops = transform.get_defining_op %value : (!value) -> !op // expected-error {{to an op that was consumed, or into one}}
