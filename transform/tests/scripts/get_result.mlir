// RUN: plain.mlir
%values = transform.get_result %adds[-1] : (!op) -> !value
%ops = transform.get_defining_op %values : (!value) -> !op
transform.annotate %ops "seen" : !op

// -----

%values = transform.get_result %funcs[0] : (!op) -> !value // expected-silenceable {{result #0 does not exist}}
