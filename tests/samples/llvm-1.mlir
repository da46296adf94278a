module attributes {llvm.data_layout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1", llvm.target_triple = "spir64-unknown-unknown"} {
  llvm.mlir.global internal @shared() {addr_space = 3 : i32, alignment = 4 : i64} : !llvm.array<4 x i32> {
    %0 = llvm.mlir.undef : !llvm.array<4 x i32>
    llvm.return %0 : !llvm.array<4 x i32>
  }
  llvm.mlir.global internal constant @WEIGHTS("\01\00\00\00\02\00\00\00\03\00\00\00\04\00\00\00") {addr_space = 2 : i32, alignment = 4 : i64}
  llvm.func spir_kernelcc @sums(%0: !llvm.ptr<1> {llvm.align = 4 : i64}, %1: !llvm.ptr<1> {llvm.align = 4 : i64}, %2: !llvm.ptr {llvm.align = 4 : i64, llvm.byval = !llvm.struct<(array<2 x i32>)>}, %3: i32) attributes {convergent, kiln.kernel_args = {access_qual = ["none", "none", "none", "none"], addr_space = array<i32: 1, 1, 0, 0>, align = array<i64: 4, 4, 4, 4>, base_type = ["int*", "int*", "Settings", "int"], name = ["out", "in", "settings", "rounds"], size = array<i64: 4, 4, 8, 4>, type = ["int*", "int*", "Settings", "int"], type_qual = ["", "const", "", ""]}, no_unwind} {
    %4 = llvm.mlir.constant(0 : i32) : i32
    %5 = llvm.mlir.constant(3 : i64) : i64
    %6 = llvm.mlir.addressof @WEIGHTS : !llvm.ptr<2>
    %7 = llvm.mlir.addressof @shared : !llvm.ptr<3>
    %8 = llvm.mlir.constant(1 : i32) : i32
    %9 = llvm.mlir.constant(0 : i64) : i64
    %10 = llvm.mlir.constant(4 : i32) : i32
    %11 = llvm.mlir.constant(16.0 : f32) : f32
    %12 = llvm.mlir.constant(4 : i64) : i64
    %13 = llvm.mlir.constant(1 : i64) : i64
    %14 = llvm.mlir.constant(0.5 : f32) : f32
    %15 = llvm.call spir_funccc @_Z12get_local_idj(%4) : (i32) -> i64
    %16 = llvm.call spir_funccc @_Z13get_global_idj(%4) : (i32) -> i64
    %17 = llvm.getelementptr inbounds %1[%16] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i32
    %18 = llvm.load %17 {alignment = 4 : i64} : !llvm.ptr<1> -> i32
    %19 = llvm.and %15, %5 : i64
    %20 = llvm.getelementptr inbounds %6[%19] : (!llvm.ptr<2>, i64) -> !llvm.ptr<2>, i32
    %21 = llvm.load %20 {alignment = 4 : i64} : !llvm.ptr<2> -> i32
    %22 = llvm.mul %18, %21 overflow<nsw> : i32
    %23 = llvm.getelementptr inbounds %7[%15] : (!llvm.ptr<3>, i64) -> !llvm.ptr<3>, i32
    llvm.store %22, %23 {alignment = 4 : i64} : i32, !llvm.ptr<3>
    llvm.call spir_funccc @_Z7barrierj(%8) {convergent} : (i32) -> ()
    %24 = llvm.icmp "ugt" %15, %9 : i64
    llvm.cond_br %24, ^bb0, ^bb1
  ^bb1:
    %25 = llvm.load %2 {alignment = 4 : i64} : !llvm.ptr -> i32
    llvm.br ^bb2(%25, %4 : i32, i32)
  ^bb2(%26: i32, %27: i32):
    %28 = llvm.icmp "slt" %27, %3 : i32
    llvm.cond_br %28, ^bb3, ^bb4
  ^bb3:
    llvm.br ^bb5(%26, %4 : i32, i32)
  ^bb5(%29: i32, %30: i32):
    %31 = llvm.icmp "slt" %30, %10 : i32
    llvm.cond_br %31, ^bb6, ^bb7
  ^bb6:
    %32 = llvm.sext %30 : i32 to i64
    %33 = llvm.getelementptr inbounds %7[%32] : (!llvm.ptr<3>, i64) -> !llvm.ptr<3>, i32
    %34 = llvm.load %33 {alignment = 4 : i64} : !llvm.ptr<3> -> i32
    %35 = llvm.add %29, %34 overflow<nsw> : i32
    %36 = llvm.add %30, %8 overflow<nsw> : i32
    llvm.br ^bb5(%35, %36 : i32, i32)
  ^bb7:
    %37 = llvm.add %27, %8 overflow<nsw> : i32
    llvm.br ^bb2(%29, %37 : i32, i32)
  ^bb4:
    %38 = llvm.mul %26, %26 overflow<nsw> : i32
    %39 = llvm.sitofp %38 : i32 to f32
    %40 = llvm.mlir.poison : vector<2xf32>
    %41 = llvm.insertelement %39, %40[%4 : i32] : vector<2xf32>
    %42 = llvm.insertelement %11, %41[%8 : i32] : vector<2xf32>
    %43 = llvm.call spir_funccc @_Z4sqrtDv2_f(%42) : (vector<2xf32>) -> vector<2xf32>
    %44 = llvm.getelementptr inbounds %2[%13] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %45 = llvm.load %44 {alignment = 4 : i64} : !llvm.ptr -> f32
    %46 = llvm.mlir.poison : vector<2xf32>
    %47 = llvm.mlir.constant(0 : i32) : i32
    %48 = llvm.insertelement %45, %46[%47 : i32] : vector<2xf32>
    %49 = llvm.shufflevector %48, %46 [0, 0] : vector<2xf32>
    %50 = llvm.fmul %43, %49 : vector<2xf32>
    %51 = llvm.call spir_funccc @_Z12get_group_idj(%4) : (i32) -> i64
    %52 = llvm.getelementptr inbounds %0[%51] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i32
    %53 = llvm.extractelement %50[%4 : i32] : vector<2xf32>
    %54 = llvm.extractelement %50[%8 : i32] : vector<2xf32>
    %55 = llvm.fadd %53, %54 : f32
    %56 = llvm.fadd %55, %14 : f32
    %57 = llvm.fptosi %56 : f32 to i32
    %58 = llvm.atomicrmw add %52, %57 monotonic : !llvm.ptr<1>, i32
    llvm.br ^bb0
  ^bb0:
    llvm.return
  }
  llvm.func spir_funccc @_Z12get_local_idj(i32) -> i64 attributes {memory_effects = #llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>, no_unwind, will_return}
  llvm.func spir_funccc @_Z13get_global_idj(i32) -> i64 attributes {memory_effects = #llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>, no_unwind, will_return}
  llvm.func spir_funccc @_Z7barrierj(i32) attributes {convergent, no_unwind}
  llvm.func spir_funccc @_Z4sqrtDv2_f(vector<2xf32>) -> vector<2xf32> attributes {memory_effects = #llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>, no_unwind, will_return}
  llvm.func spir_funccc @_Z12get_group_idj(i32) -> i64 attributes {memory_effects = #llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>, no_unwind, will_return}
}
