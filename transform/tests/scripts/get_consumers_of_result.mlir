// RUN: plain.mlir
%users = transform.get_consumers_of_result %mul[0] : (!op) -> !op
%first, %second = transform.split_handle %users : (!op) -> (!op, !op)
transform.annotate %first "seen" : !op

// -----

%none = transform.get_consumers_of_result %mul[1] : (!op) -> !op // expected-error {{no result #1}}
