// RUN: plain.mlir
%typed = transform.cast %adds : !op to !transform.op<"index.add">
transform.annotate %typed "seen" : !transform.op<"index.add">

// -----

%typed = transform.cast %mul : !op to !transform.op<"index.add"> // expected-error {{cannot hold 'index.mul'}}
