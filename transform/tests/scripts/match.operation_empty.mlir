// RUN: plain.mlir
%none = transform.select "index.xor" in %all : (!op) -> !op
transform.match.operation_empty %none : !op
transform.annotate %mul "seen" : !op

// -----

transform.match.operation_empty %mul : !op // expected-silenceable {{not empty}}
