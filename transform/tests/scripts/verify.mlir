// RUN: plain.mlir
transform.verify %funcs : !op
transform.annotate %mul "seen" : !op

// -----

%type = transform.param.constant () -> () -> !transform.any_param
transform.annotate %funcs "function_type" = %type : !op, !transform.any_param // expected-note {{the last annotation}}
transform.verify %funcs : !op // expected-error {{the payload is not valid}}
