// RUN: plain.mlir
%values = transform.get_operand %mul[except(-1)] : (!op) -> !value
%ops = transform.get_defining_op %values : (!value) -> !op
transform.annotate %ops "seen" : !op
%four = transform.get_operand %adds[all] : (!op) -> !value
%count = transform.num_associations %four : (!value) -> !int
transform.annotate %root "test.count" = %count : !op, !int

// -----

%values = transform.get_operand %mul[2] : (!op) -> !value // expected-silenceable {{operand #2 does not exist}}

// -----

%values = transform.get_operand %mul[1, -1] : (!op) -> !value // expected-silenceable {{operand #1 is named twice}}
