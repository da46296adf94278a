module @outer {
module @inner {
llvm.func @use(...)
llvm.func @f(%a: i32, %b: i32, %x: f32, %y: f32, %p: !llvm.ptr, %s: !llvm.struct<(i32, f32)>, %v: vector<2xi32>, %n: i8, %bit: i1) {
  %k = llvm.mlir.constant(3 : i32) : i32
  %z = llvm.mlir.constant(0 : i32) : i32
  %big = llvm.mlir.constant(40 : i32) : i32
  %h = llvm.mlir.constant(2.0 : f32) : f32
  %m1 = llvm.mlir.constant(-1 : i8) : i8
  %0 = llvm.add %k, %a : i32
  %1 = llvm.mul %k, %a : i32
  %2 = llvm.and %k, %a : i32
  %3 = llvm.or %k, %a : i32
  %4 = llvm.xor %k, %a : i32
  %5 = llvm.fadd %h, %x : f32
  %6 = llvm.fmul %h, %x : f32
  %7 = llvm.shl %k, %big : i32
  %8 = llvm.zext %m1 : i8 to i32
  %9 = llvm.sext %m1 : i8 to i32
  %10 = llvm.add %k, %k : i32
  %11 = llvm.icmp "ne" %a, %a : i32
  %12 = llvm.icmp "sle" %a, %a : i32
  %13 = llvm.icmp "eq" %v, %v : vector<2xi32>
  %14 = llvm.bitcast %a : i32 to f32
  %15 = llvm.bitcast %14 : f32 to i32
  %16 = llvm.bitcast %14 : f32 to vector<2xi16>
  %17 = llvm.addrspacecast %p : !llvm.ptr to !llvm.ptr<4>
  %18 = llvm.addrspacecast %17 : !llvm.ptr<4> to !llvm.ptr
  %19 = llvm.getelementptr %p[0] : (!llvm.ptr) -> !llvm.ptr, i32
  %20 = llvm.getelementptr %p[%z] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  %21 = llvm.getelementptr %p[%k] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  %22 = llvm.insertvalue %a, %s[0] : !llvm.struct<(i32, f32)>
  %23 = llvm.extractvalue %22[0] : !llvm.struct<(i32, f32)>
  %24 = llvm.extractvalue %22[1] : !llvm.struct<(i32, f32)>
  %25 = llvm.zext %n : i8 to i16
  %26 = llvm.zext %25 : i16 to i32
  %27 = llvm.add %a, %z : i32
  %28 = llvm.and %k, %big : i32
  %29 = llvm.or %a, %z : i32
  %30 = llvm.icmp "eq" %k, %big : i32
  %31 = llvm.trunc %k : i32 to i8
  llvm.call @use(%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%15,%16,%18,%19,%20,%21,%23,%24,%26,%27,%28,%29,%30,%31) vararg(!llvm.func<void (...)>) : (i32,i32,i32,i32,i32,f32,f32,i32,i32,i32,i32,i1,i1,vector<2xi1>,i32,vector<2xi16>,!llvm.ptr,!llvm.ptr,!llvm.ptr,!llvm.ptr,i32,f32,i32,i32,i32,i32,i1,i8) -> ()
  llvm.return
}
}
}
