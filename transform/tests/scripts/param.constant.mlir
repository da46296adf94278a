// RUN: plain.mlir
%list = transform.param.constant ["a", 1 : i32] -> !transform.any_param
transform.annotate %mul "list" = %list : !op, !transform.any_param

// -----

%narrow = transform.param.constant 1 : i32 -> !int // expected-error {{cannot hold '1 : i32'}}
