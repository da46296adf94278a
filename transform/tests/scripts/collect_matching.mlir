// RUN: plain.mlir
transform.named_sequence @is_add(%op: !op {transform.readonly}) -> !op {
  transform.match.operation_name %op ["index.add"] : !op
  transform.yield %op : !op
}
// MAIN
%found = transform.collect_matching @is_add in %funcs : (!op) -> !op
transform.annotate %found "seen" : !op

// -----

transform.named_sequence @twice(%op: !op {transform.readonly}) -> !op {
  %two = transform.merge_handles %op, %op : !op
  transform.yield %two : !op
}
// MAIN
%found = transform.collect_matching @twice in %funcs : (!op) -> !op // expected-silenceable {{one entry, not 2}}

// -----

transform.named_sequence @edits(%op: !op {transform.readonly}) -> !op {
  transform.apply_dce to %op : !op // expected-error {{may not change the payload}}
  transform.yield %op : !op
}
// MAIN
%found = transform.collect_matching @edits in %funcs : (!op) -> !op
// KILN-ONLY: MLIR crashes after its error
