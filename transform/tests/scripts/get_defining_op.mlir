// RUN: plain.mlir
%values = transform.get_operand %mul[1] : (!op) -> !value
%ops = transform.get_defining_op %values : (!value) -> !op
transform.annotate %ops "seen" : !op

// -----

%values = transform.get_operand %adds[0] : (!op) -> !value
%ops = transform.get_defining_op %values : (!value) -> !op // expected-silenceable {{block argument}}
