// RUN: simplify

// Lanes that the mask turns off load as zero, whatever was stored.
// COUNT 1: cir.load
// COUNT 2: cir.store
module {
  cir.func @f(%p: !cir.ptr<global>, %q: !cir.ptr<local>, %v: vector<8xi32>, %m: vector<8xi1>) {
    cir.store %p, %v mask %m align 4 : vector<8xi32>
    %a = cir.load %p mask %m align 4 : vector<8xi32>
    %b = cir.load %p mask %m align 4 : vector<8xi32>
    %c = cir.binary add %a, %b : vector<8xi32>
    cir.store %q, %c align 4 : vector<8xi32>
    cir.return
  }
}
// -----
// CHECK-NOT: mask
// COUNT 1: cir.store
module {
  cir.func @f(%p: !cir.ptr<global>, %v: vector<8xi32>, %any: vector<8xi32>) {
    %all = cir.compare eq %any, %any : vector<8xi32>
    %none = cir.compare ne %any, %any : vector<8xi32>
    cir.store %p, %v mask %all align 4 : vector<8xi32>
    cir.store %p, %any mask %none align 4 : vector<8xi32>
    cir.return
  }
}
// -----
// An index wraps at the module's address width.
// CHECK: cir.constant 2147483647 : index
module attributes {kiln.address_bits = 32 : i32} {
  cir.func @f() -> index {
    %all = cir.constant -1 : index
    %one = cir.constant 1 : index
    %half = cir.binary lshr %all, %one : index
    cir.return %half
  }
}
// -----
// Loads under different masks differ, and so may what a scatter wrote and a gather reads.
// COUNT 3: cir.load
module {
  cir.func @f(%p: !cir.ptr<global>, %i: vector<8xindex>, %m: vector<8xi1>) -> vector<8xi32> {
    %a = cir.load %p mask %m align 4 : vector<8xi32>
    %b = cir.load %p align 4 : vector<8xi32>
    %c = cir.binary add %a, %b : vector<8xi32>
    %each = cir.offset %p[%i * 4] : !cir.ptr<global>
    cir.store %each, %c align 4 : vector<8xi32>
    %d = cir.load %each align 4 : vector<8xi32>
    cir.return %d
  }
}
