llvm.func @branches(%p: !llvm.ptr, %n: i32) {
  llvm.br ^outer(%n : i32)
^outer(%i: i32):
  llvm.br ^inner(%i : i32)
^inner(%j: i32):
  %square = llvm.mul %n, %n : i32
  %row = llvm.xor %square, %i : i32
  %share = llvm.sdiv %square, %n : i32
  %next = llvm.add %j, %share : i32
  %more = llvm.icmp "slt" %next, %row : i32
  llvm.cond_br %more, ^inner(%next : i32), ^outer(%next : i32)
^unreached:
  llvm.store %n, %p : i32, !llvm.ptr
  llvm.return
}

func.func @structured(%n: index) -> index {
  %last = cir.loop %again(%i = %n: index) -> index {
    %step = index.shl %n, %n
    %next = index.sub %i, %step
    %done = index.cmp ult(%next, %n)
    cir.if %done {
      cir.break %again(%next)
    } else {
      cir.yield
    }
    cir.continue %again(%next)
  }
  return %last : index
}
