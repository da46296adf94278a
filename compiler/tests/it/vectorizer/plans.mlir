// RUN: vectorize-segments
// The plan in the text is obeyed, whatever the cost model would choose.
// CHECK: align 4 : vector<4xi32>
cir.func @kiln.k(%args: !cir.ptr<private>, %grid: !cir.ptr<private>, %arena: !cir.ptr<private>) attributes {
    kiln.launch = {cpu = "avx2", lane_dimension = 0, local_size = array<i64: 64, 1, 1>},
    kiln.next_pass = "vectorize-segments", kiln.storage = {arena = 0, stack = 0}} {
  %p = cir.load %args align 8 : !cir.ptr<global>
  cir.scope %segment attributes {kiln.segment = 0, kiln.plan = {versions = [{width = 4}]}} {
    %x = cir.constant 0 : i32
    %id = cir.work_item local_id %x
    %place = cir.offset %p[%id * 4] : !cir.ptr<global>
    cir.store %place, %x align 4 : i32
    cir.break %segment
  }
  cir.return
}
// -----
// COUNT 0: vector<
// CHECK: cir.loop
// CHECK: cir.store
cir.func @kiln.k(%args: !cir.ptr<private>, %grid: !cir.ptr<private>, %arena: !cir.ptr<private>) attributes {
    kiln.launch = {cpu = "avx2", lane_dimension = 0, local_size = array<i64: 64, 1, 1>},
    kiln.next_pass = "vectorize-segments", kiln.storage = {arena = 0, stack = 0}} {
  %p = cir.load %args align 8 : !cir.ptr<global>
  cir.scope %segment attributes {kiln.segment = 0, kiln.plan = {scalar}} {
    %x = cir.constant 0 : i32
    %id = cir.work_item local_id %x
    %place = cir.offset %p[%id * 4] : !cir.ptr<global>
    cir.store %place, %x align 4 : i32
    cir.break %segment
  }
  cir.return
}
// -----
// expected-error@unknown {{'width' in 'kiln.plan' must be a power of two up to 64}}
cir.func @kiln.k(%args: !cir.ptr<private>, %grid: !cir.ptr<private>, %arena: !cir.ptr<private>) attributes {
    kiln.launch = {cpu = "avx2", lane_dimension = 0, local_size = array<i64: 64, 1, 1>},
    kiln.next_pass = "vectorize-segments", kiln.storage = {arena = 0, stack = 0}} {
  %p = cir.load %args align 8 : !cir.ptr<global>
  cir.scope %segment attributes {kiln.segment = 0, kiln.plan = {versions = [{width = 3}]}} {
    %x = cir.constant 0 : i32
    %id = cir.work_item local_id %x
    %place = cir.offset %p[%id * 4] : !cir.ptr<global>
    cir.store %place, %x align 4 : i32
    cir.break %segment
  }
  cir.return
}
// -----
// expected-error@unknown {{whose last entry does not speculate}}
cir.func @kiln.k(%args: !cir.ptr<private>, %grid: !cir.ptr<private>, %arena: !cir.ptr<private>) attributes {
    kiln.launch = {cpu = "avx2", lane_dimension = 0, local_size = array<i64: 64, 1, 1>},
    kiln.next_pass = "vectorize-segments", kiln.storage = {arena = 0, stack = 0}} {
  %p = cir.load %args align 8 : !cir.ptr<global>
  cir.scope %segment attributes {kiln.segment = 0, kiln.plan = {versions = [{width = 4, speculates}]}} {
    %x = cir.constant 0 : i32
    %id = cir.work_item local_id %x
    %place = cir.offset %p[%id * 4] : !cir.ptr<global>
    cir.store %place, %x align 4 : i32
    cir.break %segment
  }
  cir.return
}
// -----
// expected-error@unknown {{of a height that divides the local size}}
cir.func @kiln.k(%args: !cir.ptr<private>, %grid: !cir.ptr<private>, %arena: !cir.ptr<private>) attributes {
    kiln.launch = {cpu = "avx2", lane_dimension = 0, local_size = array<i64: 64, 1, 1>},
    kiln.next_pass = "vectorize-segments", kiln.storage = {arena = 0, stack = 0}} {
  %p = cir.load %args align 8 : !cir.ptr<global>
  cir.scope %segment attributes {kiln.segment = 0, kiln.plan = {tile = {width = 4, height = 2}, versions = [{width = 4}]}} {
    %x = cir.constant 0 : i32
    %id = cir.work_item local_id %x
    %place = cir.offset %p[%id * 4] : !cir.ptr<global>
    cir.store %place, %x align 4 : i32
    cir.break %segment
  }
  cir.return
}
// -----
// expected-error@unknown {{segment 0 has no vector form}}
cir.func @kiln.k(%args: !cir.ptr<private>, %grid: !cir.ptr<private>, %arena: !cir.ptr<private>) attributes {
    kiln.launch = {cpu = "avx2", lane_dimension = 0, local_size = array<i64: 1, 1, 1>},
    kiln.next_pass = "vectorize-segments", kiln.storage = {arena = 0, stack = 0}} {
  %p = cir.load %args align 8 : !cir.ptr<global>
  cir.scope %segment attributes {kiln.segment = 0, kiln.plan = {versions = [{width = 4}]}} {
    %x = cir.constant 0 : i32
    %id = cir.work_item local_id %x
    %place = cir.offset %p[%id * 4] : !cir.ptr<global>
    cir.store %place, %x align 4 : i32
    cir.break %segment
  }
  cir.return
}
// -----
// expected-error@unknown {{'local_size' in 'kiln.launch' must be three sizes}}
cir.func @kiln.k(%args: !cir.ptr<private>, %grid: !cir.ptr<private>, %arena: !cir.ptr<private>) attributes {
    kiln.launch = {cpu = "avx2", lane_dimension = 0, local_size = array<i64: 0, 1, 1>},
    kiln.next_pass = "vectorize-segments", kiln.storage = {arena = 0, stack = 0}} {
  %p = cir.load %args align 8 : !cir.ptr<global>
  cir.scope %segment attributes {kiln.segment = 0, kiln.plan = {scalar}} {
    %x = cir.constant 0 : i32
    %id = cir.work_item local_id %x
    %place = cir.offset %p[%id * 4] : !cir.ptr<global>
    cir.store %place, %x align 4 : i32
    cir.break %segment
  }
  cir.return
}
// -----
// RUN: cse
// RUN: finish-group
// expected-error@unknown {{the pass that comes next is `vectorize-segments`}}
cir.func @kiln.k(%args: !cir.ptr<private>, %grid: !cir.ptr<private>, %arena: !cir.ptr<private>) attributes {
    kiln.launch = {cpu = "avx2", lane_dimension = 0, local_size = array<i64: 64, 1, 1>},
    kiln.next_pass = "vectorize-segments", kiln.storage = {arena = 0, stack = 0}} {
  %p = cir.load %args align 8 : !cir.ptr<global>
  cir.scope %segment attributes {kiln.segment = 0, kiln.plan = {scalar}} {
    %x = cir.constant 0 : i32
    %id = cir.work_item local_id %x
    %place = cir.offset %p[%id * 4] : !cir.ptr<global>
    cir.store %place, %x align 4 : i32
    cir.break %segment
  }
  cir.return
}
// -----
// RUN: plan-segments
// RUN: run-vectorizer
// expected-error@unknown {{run `assume-launch` first}}
cir.func @f() {
  cir.return
}
