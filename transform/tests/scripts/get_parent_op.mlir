// RUN: plain.mlir
%each = transform.get_parent_op %adds : (!op) -> !op
%once = transform.get_parent_op %adds {deduplicate, isolated_from_above, op_name = "func.func"} : (!op) -> !op
%top = transform.get_parent_op %mul {nth_parent = 2} : (!op) -> !op
%none = transform.get_parent_op %root {allow_empty_results} : (!op) -> !op
%with = transform.num_associations %each : (!op) -> !int
transform.annotate %root "test.with" = %with : !op, !int
%without = transform.num_associations %once : (!op) -> !int
transform.annotate %root "test.without" = %without : !op, !int
%above = transform.num_associations %none : (!op) -> !int
transform.annotate %root "test.above" = %above : !op, !int
transform.annotate %top "test.seen" : !op

// -----

%none = transform.get_parent_op %mul {op_name = "cir.loop"} : (!op) -> !op // expected-silenceable {{no op around this one}}
