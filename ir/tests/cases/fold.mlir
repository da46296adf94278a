// RUN: fold
// Folds chain, and the ops that they leave unused go.
// CHECK: toy.constant {value = 7 : i32}
// COUNT 1: toy.constant
// COUNT 0: toy.add
toy.func @f {
  %one = toy.constant {value = 1 : i32} : i32
  %three = toy.constant {value = 3 : i32} : i32
  %four = toy.add %one, %three : i32
  %seven = toy.add %four, %three : i32
  toy.use(%seven)
  toy.end
}
// -----
// A fold may give a value that is there. An op with an effect stays.
toy.func @f {
^bb0(%x: i32):
  %zero = toy.constant {value = 0 : i32} : i32
  toy.scope {
    %same = toy.add %x, %zero : i32
    %twice = toy.add %same, %same : i32
    toy.use(%twice)
  }
  toy.end
}
// OUTPUT: module {
// OUTPUT:   toy.func @f {
// OUTPUT:   ^bb0(%0: i32):
// OUTPUT:     toy.scope {
// OUTPUT:       %1 = toy.add %0, %0 : i32
// OUTPUT:       toy.use(%1)
// OUTPUT:     }
// OUTPUT:     toy.end
// OUTPUT:   }
// OUTPUT: }
