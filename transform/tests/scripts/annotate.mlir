// RUN: plain.mlir
%one = transform.param.constant 1 : i64 -> !int
%two = transform.param.constant 2 : i64 -> !int
%both = transform.merge_handles %one, %two : !int
transform.annotate %adds "each" = %both : !op, !int
transform.annotate %adds "all" = %one : !op, !int
transform.annotate %funcs "seen" : !op

// -----

%one = transform.param.constant 1 : i64 -> !int
%both = transform.merge_handles %one, %one : !int
transform.annotate %mul "n" = %both : !op, !int // expected-silenceable {{2 values among 1 ops}}

// -----

transform.annotate %funcs "function_type" : !op // expected-note {{the last annotation}}
transform.apply_cse to %funcs : !op // expected-error {{the payload is not valid}}
// KILN-ONLY: MLIR goes on with the broken op
