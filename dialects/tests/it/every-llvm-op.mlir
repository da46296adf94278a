module attributes {llvm.data_layout = "e-i64:64-G1", llvm.target_triple = "spir64-unknown-unknown"} {
  llvm.mlir.global private unnamed_addr constant @text("a\FF\00") {addr_space = 2 : i32, alignment = 1 : i64}
  llvm.mlir.global external @count(3 : i32) {addr_space = 1 : i32} : i32
  llvm.mlir.global external @elsewhere() {addr_space = 1 : i32} : i32
  llvm.mlir.global internal @tile() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<4 x f32> {
    %0 = llvm.mlir.undef : !llvm.array<4 x f32>
    llvm.return %0 : !llvm.array<4 x f32>
  }
  llvm.mlir.global internal constant @table() {addr_space = 2 : i32} : !llvm.struct<packed (array<2 x i8>, ptr<2>, i64)> {
    %0 = llvm.mlir.zero : !llvm.struct<packed (array<2 x i8>, ptr<2>, i64)>
    %1 = llvm.mlir.constant("hi") : !llvm.array<2 x i8>
    %2 = llvm.insertvalue %1, %0[0] : !llvm.struct<packed (array<2 x i8>, ptr<2>, i64)>
    %3 = llvm.mlir.addressof @text : !llvm.ptr<2>
    %4 = llvm.insertvalue %3, %2[1] : !llvm.struct<packed (array<2 x i8>, ptr<2>, i64)>
    llvm.return %4 : !llvm.struct<packed (array<2 x i8>, ptr<2>, i64)>
  }
  llvm.func spir_funccc @printf(!llvm.ptr<2>, ...) -> i32
  llvm.func spir_funccc @narrow(i8 {llvm.signext}) -> (i8 {llvm.zeroext}) attributes {convergent, memory_effects = #llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>, no_unwind, will_return}
  llvm.func spir_funccc @look(!llvm.target<"spirv.Image", !llvm.void, 1, 0, 0, 0, 0, 0, 0>, !llvm.struct<"pair", (i32, f16)>) attributes {memory_effects = #llvm.memory_effects<other = read, argMem = read, inaccessibleMem = read, errnoMem = read, targetMem0 = read, targetMem1 = read>}
  llvm.func internal @never() attributes {always_inline} {
    llvm.unreachable
  }
  llvm.func @integers(%0: i32, %1: i32) -> i1 attributes {no_inline} {
    %2 = llvm.add %0, %1 overflow<nsw, nuw> : i32
    %3 = llvm.sub %2, %1 overflow<nsw> : i32
    %4 = llvm.mul %3, %1 : i32
    %5 = llvm.shl %4, %1 overflow<nuw> : i32
    %6 = llvm.sdiv %5, %1 : i32
    %7 = llvm.udiv exact %6, %1 : i32
    %8 = llvm.srem %7, %1 : i32
    %9 = llvm.urem %8, %1 : i32
    %10 = llvm.and %9, %1 : i32
    %11 = llvm.or disjoint %10, %1 : i32
    %12 = llvm.xor %11, %1 : i32
    %13 = llvm.ashr exact %12, %1 : i32
    %14 = llvm.lshr %13, %1 : i32
    %15 = llvm.freeze %14 : i32
    %16 = llvm.mlir.constant(-2 : i32) : i32
    %17 = llvm.icmp "ule" %15, %16 : i32
    llvm.return %17 : i1
  }
  llvm.func @floats(%0: vector<2xf32>) -> vector<2xf32> {
    %1 = llvm.mlir.constant(dense<[1.5, 0x7FC00001]> : vector<2xf32>) : vector<2xf32>
    %2 = llvm.fadd %0, %1 {fastmathFlags = #llvm.fastmath<nnan, contract>} : vector<2xf32>
    %3 = llvm.fsub %2, %0 {fastmathFlags = #llvm.fastmath<ninf, arcp>} : vector<2xf32>
    %4 = llvm.fmul %3, %0 {fastmathFlags = #llvm.fastmath<nsz, afn>} : vector<2xf32>
    %5 = llvm.fdiv %4, %0 {fastmathFlags = #llvm.fastmath<reassoc>} : vector<2xf32>
    %6 = llvm.frem %5, %0 : vector<2xf32>
    %7 = llvm.fneg %6 {fastmathFlags = #llvm.fastmath<fast>} : vector<2xf32>
    %8 = llvm.fcmp "une" %7, %0 {fastmathFlags = #llvm.fastmath<nnan>} : vector<2xf32>
    %9 = llvm.select %8, %7, %0 : vector<2xi1>, vector<2xf32>
    %10 = llvm.call_intrinsic "llvm.fma"(%9, %0, %0) {fastmathFlags = #llvm.fastmath<nsz>} : (vector<2xf32>, vector<2xf32>, vector<2xf32>) -> vector<2xf32>
    %11 = llvm.mlir.constant(1 : i32) : i32
    %12 = llvm.extractelement %10[%11 : i32] : vector<2xf32>
    %13 = llvm.insertelement %12, %0[%11 : i32] : vector<2xf32>
    %14 = llvm.mlir.poison : vector<2xf32>
    %15 = llvm.shufflevector %13, %14 [1, -1] : vector<2xf32>
    llvm.return %15 : vector<2xf32>
  }
  llvm.func @casts(%0: i32) -> !llvm.ptr<4> {
    %1 = llvm.trunc %0 overflow<nsw> : i32 to i8
    %2 = llvm.zext nneg %1 : i8 to i16
    %3 = llvm.sext %2 : i16 to i32
    %4 = llvm.sitofp %3 : i32 to f32
    %5 = llvm.fptrunc %4 : f32 to f16
    %6 = llvm.fpext %5 : f16 to f64
    %7 = llvm.fptosi %6 : f64 to i32
    %8 = llvm.uitofp %7 : i32 to f64
    %9 = llvm.fptoui %8 : f64 to i64
    %10 = llvm.bitcast %9 : i64 to vector<2xi32>
    %11 = llvm.inttoptr %9 : i64 to !llvm.ptr<1>
    %12 = llvm.ptrtoint %11 : !llvm.ptr<1> to i64
    %13 = llvm.addrspacecast %11 : !llvm.ptr<1> to !llvm.ptr<4>
    llvm.return %13 : !llvm.ptr<4>
  }
  llvm.func @memory(%0: !llvm.ptr<1> {llvm.align = 4 : i64, llvm.noalias, llvm.nocapture}, %1: !llvm.ptr {llvm.byval = !llvm.struct<(i32, f32)>}, %2: i32, %3: vector<4xi1>, %4: vector<4xi64>) {
    %5 = llvm.mlir.constant(1 : i32) : i32
    %6 = llvm.alloca %5 x !llvm.array<4 x i32> {alignment = 16 : i64} : (i32) -> !llvm.ptr
    %7 = llvm.getelementptr inbounds|nuw %6[0, %2] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.array<4 x i32>
    %8 = llvm.getelementptr nusw %1[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, f32)>
    %9 = llvm.load %8 invariant {alignment = 2 : i64, nontemporal} : !llvm.ptr -> f32
    llvm.store %9, %7 : f32, !llvm.ptr
    %10 = llvm.load volatile %0 atomic syncscope("workgroup") acquire {alignment = 4 : i64} : !llvm.ptr<1> -> i32
    llvm.store volatile %10, %0 atomic seq_cst {alignment = 4 : i64} : i32, !llvm.ptr<1>
    %11 = llvm.atomicrmw _and %0, %2 monotonic : !llvm.ptr<1>, i32
    %12 = llvm.atomicrmw volatile fmax %0, %9 syncscope("singlethread") release {alignment = 8 : i64} : !llvm.ptr<1>, f32
    %13 = llvm.cmpxchg weak volatile %0, %2, %11 syncscope("device") acq_rel monotonic {alignment = 4 : i64} : !llvm.ptr<1>, i32
    %14 = llvm.extractvalue %13[0] : !llvm.struct<(i32, i1)>
    llvm.fence syncscope("workgroup") seq_cst
    %15 = llvm.intr.masked.load %0, %3 {alignment = 4 : i32} : (!llvm.ptr<1>, vector<4xi1>) -> vector<4xf32>
    %16 = llvm.getelementptr inbounds %0[%4] : (!llvm.ptr<1>, vector<4xi64>) -> vector<4x!llvm.ptr<1>>, f32
    %17 = llvm.intr.masked.gather %16, %3, %15 {alignment = 4 : i32} : (vector<4x!llvm.ptr<1>>, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
    llvm.intr.masked.store %17, %0, %3 {alignment = 16 : i32} : vector<4xf32>, vector<4xi1> into !llvm.ptr<1>
    llvm.intr.masked.scatter %17, %16, %3 {alignment = 4 : i32} : vector<4xf32>, vector<4xi1> into vector<4x!llvm.ptr<1>>
    "llvm.intr.memcpy"(%0, %1, %14) {arg_attrs = [{llvm.align = 4 : i64}, {}, {}], isVolatile = false} : (!llvm.ptr<1>, !llvm.ptr, i32) -> ()
    %18 = llvm.mlir.constant(0 : i8) : i8
    "llvm.intr.memset"(%6, %18, %2) {isVolatile = true} : (!llvm.ptr, i8, i32) -> ()
    llvm.return
  }
  llvm.func spir_kernelcc @control(%0: i8, %1: i1) attributes {reqd_work_group_size = array<i32: 4, 2, 1>} {
    llvm.br ^bb0(%0 : i8)
  ^bb0(%2: i8):
    %3 = llvm.call spir_funccc @narrow(%2) {convergent} : (i8 {llvm.signext}) -> (i8 {llvm.zeroext})
    llvm.cond_br %1, ^bb0(%3 : i8), ^bb1 {loop_annotation = #llvm.loop_annotation<unroll = <count = 4 : i32>>}
  ^bb1:
    %4 = llvm.mlir.addressof @text : !llvm.ptr<2>
    %5 = llvm.call spir_funccc @printf(%4, %3) vararg(!llvm.func<i32 (ptr<2>, ...)>) : (!llvm.ptr<2>, i8) -> i32
    llvm.call @never() : () -> ()
    llvm.return
  }
}
