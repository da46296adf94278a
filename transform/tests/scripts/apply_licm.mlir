// RUN: loops.mlir
%kernel = transform.apply_registered_pass "simplify" to %funcs : (!op) -> !op
%inside = transform.collect_matching @anything in %kernel : (!op) -> !op
%loops = transform.select "cir.loop" in %inside : (!op) -> !op
%counted, %open = transform.split_handle %loops : (!op) -> (!op, !op)
%ops = transform.select "cir.binary" in %inside : (!op) -> !op
transform.apply_licm to %open : !op
%mix, %step, %square, %sum, %next = transform.split_handle %ops : (!op) -> (!op, !op, !op, !op, !op)
%around = transform.get_parent_op %square : (!op) -> !op
transform.match.operation_name %around ["cir.func"] : !op
transform.annotate %square "hoisted" : !op
// CHECK: hoisted

// -----

// RUN: plain.mlir
transform.apply_licm to %mul : !op // expected-silenceable {{'index.mul' is no loop}}
