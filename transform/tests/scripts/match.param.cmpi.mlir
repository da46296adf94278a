// RUN: plain.mlir
%low = transform.param.constant -1 : i64 -> !int
%high = transform.param.constant 2 : i64 -> !int
transform.match.param.cmpi eq %low, %low : !int
transform.match.param.cmpi ne %low, %high : !int
transform.match.param.cmpi lt %low, %high : !int
transform.match.param.cmpi le %low, %low : !int
transform.match.param.cmpi gt %high, %low : !int
transform.match.param.cmpi ge %high, %high : !int
transform.annotate %mul "seen" : !op

// -----

%two = transform.param.constant 2 : i64 -> !int
transform.match.param.cmpi lt %two, %two : !int // expected-silenceable {{2 lt 2 does not hold}}

// -----

%text = transform.param.constant "two" -> !transform.any_param
transform.match.param.cmpi eq %text, %text : !transform.any_param // expected-error {{only integers}}
