!inner = !llvm.struct<"inner \"part\"", (i16, array<2 x i8>)>
!outer = !llvm.struct<"outer", (array<3 x !inner>, i64, ptr)>
module attributes {llvm.data_layout = "e-i64:64-G1", llvm.target_triple = "spir64-unknown-unknown"} {
  llvm.mlir.global external @signalling(0xFFA00001 : f32) : f32
  llvm.mlir.global external @denormal(0x00000001 : f32) : f32
  llvm.mlir.global external @half(0xFC01 : f16) : f16
  llvm.mlir.global external @tenth(0.1 : f64) : f64
  llvm.mlir.global external @least(-9223372036854775808 : i64) : i64
  llvm.mlir.global external @bits(dense<[true, false]> : vector<2xi1>) : vector<2xi1>
  llvm.mlir.global weak local_unnamed_addr @"0 \\ \"é\""(dense<-0.0> : vector<3xf32>) : vector<3xf32>
  llvm.mlir.global external @nested() : !outer {
    %0 = llvm.mlir.undef : !outer
    %1 = llvm.mlir.constant("ab") : !llvm.array<2 x i8>
    %2 = llvm.insertvalue %1, %0[0, 1, 1] : !outer
    %3 = llvm.mlir.constant(-1 : i8) : i8
    %4 = llvm.insertvalue %3, %2[0, 1, 1, 0] : !outer
    %5 = llvm.mlir.addressof @nested : !llvm.ptr
    %6 = llvm.ptrtoint %5 : !llvm.ptr to i64
    %7 = llvm.insertvalue %6, %4[1] : !outer
    %8 = llvm.mlir.constant(2 : i64) : i64
    %9 = llvm.getelementptr inbounds|nuw %5[%8] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %10 = llvm.insertvalue %9, %7[2] : !outer
    llvm.return %10 : !outer
  }
  llvm.func @overloads(%0: f32, %1: vector<2xf64>, %2: i1) -> f32 {
    %3 = llvm.call_intrinsic "llvm.sqrt"(%1) : (vector<2xf64>) -> vector<2xf64>
    %4 = llvm.call_intrinsic "llvm.sqrt"(%0) : (f32) -> f32
    %5 = llvm.call_intrinsic "llvm.sqrt.f32"(%4) : (f32) -> f32
    llvm.br ^first
  ^first:
    llvm.cond_br %2, ^first, ^second {loop_annotation = #llvm.loop_annotation<unroll = <disable = true>>}
  ^second:
    llvm.cond_br %2, ^second, ^end {loop_annotation = #llvm.loop_annotation<unroll = <full = true>>}
  ^end:
    llvm.return %5 : f32
  }
}
