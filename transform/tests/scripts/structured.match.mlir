// RUN: plain.mlir
%found = transform.structured.match ops{["index.shl", "index.add"]} in %root : (!op) -> !op
transform.annotate %found "seen" : !op
%one = transform.structured.match attributes {value = 1 : index} in %root : (!op) -> !op
transform.annotate %one "one" : !op
%g = transform.structured.match ops{["func.func"]} attributes {sym_name = "g"} in %root : (!op) -> !op
%inside = transform.structured.match in %g : (!op) -> !op
transform.annotate %inside "inside" : !op

// -----

%found = transform.structured.match ops{["index.add"]} in %funcs : (!op) -> !op // expected-error {{must hold one op, but holds 2}}
