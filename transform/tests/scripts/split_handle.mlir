// RUN: plain.mlir
%first, %second = transform.split_handle %adds : (!op) -> (!op, !op)
transform.annotate %second "seen" : !op

// -----

%parts:2 = transform.split_handle %all {overflow_result = 0} : (!op) -> (!op, !op)
transform.annotate %parts#1 "seen" : !op
%count = transform.num_associations %parts#0 : (!op) -> !int
transform.annotate %root "test.count" = %count : !op, !int

// -----

%parts:3 = transform.split_handle %adds {fail_on_payload_too_small = false} : (!op) -> (!op, !op, !op)
%empty:2 = transform.split_handle %parts#2 : (!op) -> (!op, !op)
%count = transform.num_associations %empty#1 : (!op) -> !int
transform.annotate %root "test.count" = %count : !op, !int

// -----

%parts:3 = transform.split_handle %adds : (!op) -> (!op, !op, !op) // expected-silenceable {{2 entries into 3 handles}}
