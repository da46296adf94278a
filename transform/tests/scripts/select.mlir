// RUN: plain.mlir
%dead = transform.select "index.and" in %all : (!op) -> !op
transform.annotate %dead "seen" : !op

// -----

%value = transform.get_result %mul[0] : (!op) -> !value
%wrong = transform.select "index.add" in %value : (!value) -> !op // expected-error {{operand #0 must be an op handle}}
