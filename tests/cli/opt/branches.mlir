llvm.func @f(%p: !llvm.ptr, %n: i32, %c: i1) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %first = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %second = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %a = llvm.load %p : !llvm.ptr -> i32
  %b = llvm.load %p : !llvm.ptr -> i32
  llvm.store %a, %first : i32, !llvm.ptr
  llvm.store %b, %second : i32, !llvm.ptr
  %later = llvm.load %p : !llvm.ptr -> i32
  %sum = llvm.add %later, %n : i32
  llvm.cond_br %c, ^left, ^right
^left:
  %again = llvm.add %later, %n : i32
  %left = llvm.mul %again, %sum : i32
  llvm.br ^join(%left : i32)
^right:
  %right = llvm.mul %sum, %sum : i32
  llvm.br ^join(%right : i32)
^join(%either: i32):
  %last = llvm.mul %sum, %sum : i32
  %result = llvm.sub %either, %last : i32
  llvm.return %result : i32
}
