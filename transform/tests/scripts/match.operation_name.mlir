// RUN: plain.mlir
transform.match.operation_name %mul ["index.add", "index.mul"] : !op
transform.annotate %mul "seen" : !op

// -----

transform.match.operation_name %root ["func.func"] : !op // expected-silenceable {{is not among the names}}

// -----

transform.match.operation_name %adds ["index.add"] : !op // expected-error {{must hold one op, but holds 2}}
