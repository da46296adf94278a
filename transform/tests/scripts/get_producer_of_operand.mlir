// RUN: plain.mlir
%add = transform.get_producer_of_operand %mul[1] : (!op) -> !op
transform.annotate %add "seen" : !op

// -----

%none = transform.get_producer_of_operand %adds[0] : (!op) -> !op // expected-silenceable {{no op produces operand #0}}
