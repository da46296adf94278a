// RUN: plain.mlir
transform.named_sequence @is_add(%op: !op {transform.readonly}) -> !op {
  transform.match.operation_name %op ["index.add"] : !op
  transform.yield %op : !op
}
transform.named_sequence @first(%op: !op {transform.readonly}) -> !op {
  transform.annotate %op "first" : !op
  transform.yield %op : !op
}
transform.named_sequence @rest(%op: !op {transform.readonly}) -> !op {
  transform.annotate %op "rest" : !op
  transform.yield %op : !op
}
// MAIN
%new, %found = transform.foreach_match in %funcs @is_add -> @first, @anything -> @rest : (!op) -> (!op, !op)
%count = transform.num_associations %found : (!op) -> !int
transform.annotate %root "test.count" = %count : !op, !int

// -----

transform.named_sequence @seen(%op: !op {transform.readonly}) -> !op {
  transform.annotate %op "seen" : !op
  transform.yield %op : !op
}
// MAIN
%new, %found = transform.foreach_match restrict_root flatten_results in %funcs @anything -> @seen : (!op) -> (!op, !op)

// -----

transform.named_sequence @fails(%op: !op {transform.readonly}) {
  transform.match.operation_empty %op : !op // expected-silenceable {{not empty}}
  transform.annotate %op "seen" : !op
  transform.yield
}
// MAIN
%new = transform.foreach_match in %funcs @anything -> @fails : (!op) -> !op
