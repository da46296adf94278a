// RUN: loops.mlir
%kernel = transform.apply_registered_pass "simplify" to %funcs : (!op) -> !op
%inside = transform.collect_matching @anything in %kernel : (!op) -> !op
%loops = transform.select "cir.loop" in %inside : (!op) -> !op
%counted, %open = transform.split_handle %loops : (!op) -> (!op, !op)
%gone = transform.apply_registered_pass "unroll" to %counted : (!op) -> !op
transform.match.operation_empty %gone : !op
// CHECK: cir.scope

// -----

%kernel = transform.apply_registered_pass "simplify" to %funcs : (!op) -> !op
%inside = transform.collect_matching @anything in %kernel : (!op) -> !op
%loops = transform.select "cir.loop" in %inside : (!op) -> !op
%counted, %open = transform.split_handle %loops : (!op) -> (!op, !op)
%same = transform.apply_registered_pass "unroll" with options = {factor = 3} to %open : (!op) -> !op
transform.annotate %same "seen" : !op
// CHECK: disable = true>>, seen}

// -----

%kernel = transform.apply_registered_pass "simplify" to %funcs : (!op) -> !op
%inside = transform.collect_matching @anything in %kernel : (!op) -> !op
%loops = transform.select "cir.loop" in %inside : (!op) -> !op
%counted, %open = transform.split_handle %loops : (!op) -> (!op, !op)
%gone = transform.apply_registered_pass "unroll" to %open : (!op) -> !op // expected-silenceable {{the number of rounds is not known}}

// -----

%kernel = transform.apply_registered_pass "simplify" to %funcs : (!op) -> !op
%inside = transform.collect_matching @anything in %kernel : (!op) -> !op
%loops = transform.select "cir.loop" in %inside : (!op) -> !op
%counted, %open = transform.split_handle %loops : (!op) -> (!op, !op)
%same = transform.apply_registered_pass "unroll" with options = {factor = 100000} to %open : (!op) -> !op // expected-silenceable {{would have more than}}

// -----

%kernel = transform.apply_registered_pass "simplify" to %funcs : (!op) -> !op
%inside = transform.collect_matching @anything in %kernel : (!op) -> !op
%loops = transform.select "cir.loop" in %inside : (!op) -> !op
%counted, %open = transform.split_handle %loops : (!op) -> (!op, !op)
%same = transform.apply_registered_pass "unroll" with options = {factor = 0} to %open : (!op) -> !op // expected-silenceable {{`factor` must be at least 1}}

// -----

%kernel = transform.apply_registered_pass "simplify" to %funcs : (!op) -> !op
%inside = transform.collect_matching @anything in %kernel : (!op) -> !op
%loops = transform.select "cir.loop" in %inside : (!op) -> !op
%counted, %open = transform.split_handle %loops : (!op) -> (!op, !op)
%same = transform.apply_registered_pass "unroll" with options = {factor = 2} to %kernel : (!op) -> !op // expected-silenceable {{`factor` is for a 'cir.loop'}}
