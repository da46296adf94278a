// RUN: plain.mlir
transform.named_sequence @both(%op: !op {transform.readonly}) {
  transform.match.operation_empty %op : !op
  transform.annotate %op "seen" : !op
  transform.yield
}
// MAIN
transform.include @both failures(suppress) (%mul) : (!op) -> ()

// -----

transform.named_sequence @fails(%op: !op {transform.readonly}) {
  transform.match.operation_empty %op : !op // expected-silenceable {{not empty}}
  transform.yield
}
// MAIN
transform.include @fails failures(propagate) (%mul) : (!op) -> ()

// -----

transform.named_sequence @a(%op: !op {transform.readonly}) { // expected-note {{reaches itself}}
  transform.include @b failures(propagate) (%op) : (!op) -> ()
  transform.yield
}
transform.named_sequence @b(%op: !op {transform.readonly}) {
  transform.include @a failures(propagate) (%op) : (!op) -> () // expected-error {{makes '@a' recursive}}
  transform.yield
}
// MAIN

// -----

transform.named_sequence @eats(%op: !op {transform.consumed}) {
  transform.yield
}
// MAIN
transform.include @eats failures(propagate) (%mul) : (!op) -> () // expected-note {{consumed here}}
transform.verify %mul : !op // expected-error {{a handle that was consumed}}

// -----

transform.named_sequence @unmarked(%op: !op) {
  transform.yield
}
// MAIN
transform.include @unmarked failures(propagate) (%mul) : (!op) -> () // expected-error {{each argument of '@unmarked' marked}}
