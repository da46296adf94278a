// Blocks are out of order, one is never reached, and one branch has two edges to one block.
llvm.func @fibonacci_or_next(%n: i32, %next: i1 {llvm.zeroext}) -> i32 {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  llvm.br ^test(%zero, %zero, %one : i32, i32, i32)
^end(%result: i32):
  llvm.return %result : i32
^never:
  llvm.br ^end(%n : i32)
^choose:
  llvm.cond_br %next, ^end(%b : i32), ^end(%a : i32)
^step:
  %sum = llvm.add %a, %b : i32
  %later = llvm.add %i, %one : i32
  llvm.br ^test(%later, %b, %sum : i32, i32, i32)
^test(%i: i32, %a: i32, %b: i32):
  %more = llvm.icmp "slt" %i, %n : i32
  llvm.cond_br %more, ^step, ^choose
}

// data[i] = data[i] * data[i] - 1 for each bit i of `lanes`, with two roundings.
llvm.func @square_less_one(%data: !llvm.ptr<1>, %lanes: i32) {
  %mask = llvm.bitcast %lanes : i32 to vector<32xi1>
  %x = llvm.intr.masked.load %data, %mask {alignment = 4 : i32} : (!llvm.ptr<1>, vector<32xi1>) -> vector<32xf32>
  %one = llvm.mlir.constant(dense<1.0> : vector<32xf32>) : vector<32xf32>
  %square = llvm.fmul %x, %x {fastmathFlags = #llvm.fastmath<fast>} : vector<32xf32>
  %y = llvm.fsub %square, %one {fastmathFlags = #llvm.fastmath<fast>} : vector<32xf32>
  llvm.intr.masked.store %y, %data, %mask {alignment = 4 : i32} : vector<32xf32>, vector<32xi1> into !llvm.ptr<1>
  llvm.return
}

llvm.mlir.global private constant @words("not right\00")
llvm.mlir.global external @verdict() : !llvm.ptr {
  %words = llvm.mlir.addressof @words : !llvm.ptr
  %rest = llvm.getelementptr %words[1] : (!llvm.ptr) -> !llvm.ptr, i32
  llvm.return %rest : !llvm.ptr
}
