// PAYLOAD: loops
%wide = transform.apply_registered_pass "vectorize" with options = {width = 8} to %funcs : (!op) -> !op
%tall = transform.apply_registered_pass "coarsen" with options = {factor = 2} to %root : (!op) -> !op
// CHECK: kiln.vector_width = 8 : i32
// CHECK: kiln.coarsening = 2 : i32

// -----

// PAYLOAD: loops
%odd = transform.apply_registered_pass "vectorize" with options = {width = 3} to %funcs : (!op) -> !op // expected-silenceable {{must be a power of two}}

// -----

// PAYLOAD: loops
%loops = transform.select "cir.loop" in %all : (!op) -> !op
%wrong = transform.apply_registered_pass "coarsen" to %loops : (!op) -> !op // expected-silenceable {{only on a kernel or a module}}
