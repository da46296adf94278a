// RUN: loops.mlir
%wide = transform.apply_registered_pass "vectorize" with options = {width = 8} to %funcs : (!op) -> !op
%tall = transform.apply_registered_pass "coarsen" with options = {factor = 2} to %root : (!op) -> !op
// CHECK: kiln.coarsening = 2 : i32
// CHECK: kiln.vector_width = 8 : i32

// -----

%odd = transform.apply_registered_pass "vectorize" with options = {width = 3} to %funcs : (!op) -> !op // expected-silenceable {{must be a power of two}}

// -----

%loops = transform.select "cir.loop" in %all : (!op) -> !op
%wrong = transform.apply_registered_pass "coarsen" to %loops : (!op) -> !op // expected-silenceable {{only on a kernel or a module}}

// -----

%loops = transform.select "cir.loop" in %all : (!op) -> !op
%first, %second = transform.split_handle %loops : (!op) -> (!op, !op)
%tiled = transform.apply_registered_pass "tile" with options = {sizes = 8} to %second : (!op) -> !op
transform.annotate %tiled "tiles" : !op
// CHECK: attributes {tiles}
// CHECK: cir.constant 8 : i32

// -----

%loops = transform.select "cir.loop" in %all : (!op) -> !op
%swapped = transform.apply_registered_pass "interchange" to %loops : (!op) -> !op // expected-silenceable {{cannot apply `interchange`}}
