// RUN: plain.mlir
%shift = transform.select "index.shl" in %all : (!op) -> !op
transform.apply_patterns to %funcs {
  transform.apply_patterns.canonicalization
} {apply_cse} : !op
// The handle follows the shift to the constant that it became.
transform.annotate %shift "seen" : !op

// -----

transform.apply_patterns to %funcs {
} : !op

// -----

%same = transform.select "index.sub" in %all : (!op) -> !op
transform.apply_patterns to %funcs { // expected-silenceable {{cannot follow an op}}
  transform.apply_patterns.canonicalization
} : !op
transform.verify %same : !op // expected-note {{still needed here}}

// -----

transform.apply_patterns to %funcs {
  transform.verify %mul : !op // expected-error {{may not stand here}}
} : !op
