module attributes {kiln.address_bits = 64 : i32} {
  cir.global @table : !cir.ptr<constant>, 16 align 8 = "\01\FFa" {relocations = [[8 : i64, @table, 1 : i64]]}
  cir.global @tile : !cir.ptr<local>, 64 align 4
  cir.func @declared(f32, !cir.handle<sampler_t>) -> f32
  cir.func @half(%0: f32) -> f32 {
    %1 = cir.constant 0.5 : f32
    %2 = cir.binary fmul %0, %1[nnan, ninf] : f32
    cir.return %2
  }
  cir.func @all(%0: !cir.ptr<global>, %1: i32) {
    %2 = cir.constant 0 : i32
    %3 = cir.work_item global_id %2
    %4 = cir.offset %0[%3 * 4] : !cir.ptr<global>
    %5 = cir.load volatile %4 align 4 : f32
    %6, %7 = cir.loop %8(%9 = %2: i32, %10 = %5: f32) -> i32, f32 {
      %11 = cir.compare slt %9, %1 : i32
      cir.if %11 {
        cir.yield
      } else {
        cir.break %8(%9, %10)
      }
      %12 = cir.call @half(%10) : f32
      %13 = cir.builtin "sqrt"(%12) : f32
      %14 = cir.builtin unsigned "max"(%9, %1) : i32
      cir.continue %8(%14, %13)
    }
    %15 = cir.splat %7 : vector<2xf32>
    %16 = cir.negate %15 : vector<2xf32>
    %17 = cir.shuffle %15, %16, [3, -1] : vector<2xf32>
    %18 = cir.insert %17[%2], %5 : vector<2xf32>
    %19 = cir.extract %18[%6] : vector<2xf32>
    %20 = cir.vector %19, %5 : vector<2xf32>
    %21 = cir.compare olt %20, %18 : vector<2xf32>
    %22 = cir.poison : vector<2xf32>
    %23 = cir.select %21, %20, %22 : vector<2xf32>
    cir.store %4, %23 mask %21 align 4 : vector<2xf32>
    %24 = cir.alloca 16 align 4
    %25 = cir.address_of @tile : !cir.ptr<local>
    cir.fill %24, 16 align 4
    cir.prefetch %24
    cir.copy %25, %24, 16 align 4
    cir.barrier %2
    cir.fence read %2
    %26 = cir.cast trunc %3 : index to i32
    %27 = cir.atomic umax %25, %26 : i32
    %28 = cir.compare_exchange %25, %27, %1 : i32
    %29 = cir.compare eq %28, %1 : i32
    %30 = cir.unlikely %29
    cir.scope %31 {
      cir.return
    }
    cir.unreachable
  }
  cir.func @to_local(%0: !cir.ptr<generic>) -> !cir.ptr<local> {
    %1 = cir.narrow %0 : !cir.ptr<local>
    cir.return %1
  }
  cir.func @exchange(%0: i32, %1: i1) {
    %2 = cir.sub_group_shuffle %0[%0] : i32
    %3 = cir.sub_group_ballot %1
    %4 = cir.sub_group_combine inclusive max unsigned %2 : i32
    %5 = cir.sub_group_combine clustered add %3, %0 : i64
    cir.sub_group_barrier %0
    cir.return
  }
}
