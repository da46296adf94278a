// RUN: plain.mlir
%ends = transform.select "func.return" in %all : (!op) -> !op
%values = transform.get_operand %ends[-1] : (!op) -> !value
%whole = transform.get_type %values : (!value) -> !transform.type
%lane = transform.get_type elemental %values : (!value) -> !transform.type
transform.annotate %funcs "whole" = %whole : !op, !transform.type
transform.annotate %funcs "lane" = %lane : !op, !transform.type

// -----

%wrong = transform.get_type %mul : (!op) -> !transform.type // expected-error {{operand #0 must be a value handle}}
