// RUN: print
// The verifier goes on after an error.
toy.func @f {
^bb0(%narrow: i32, %wide: i64):
  %sum = toy.add %narrow, %wide : i32 // expected-error {{requires the same type}}
  %one = "toy.add"(%narrow) : (i32) -> i32 // expected-error {{'toy.add' op}}
  %none = toy.constant : i32 // expected-error {{'value'}}
  toy.call @g // expected-error {{refers to '@g', which is not defined}}
  toy.end
}
// -----
toy.func @f { // expected-error {{does not end in a terminator}}
  toy.use()
}
// -----
toy.func @f {
  toy.end // expected-error {{must be the last op of its block}}
  toy.end
}
// -----
toy.func @f {
^entry:
  toy.jump ^entry // expected-error {{branches to the entry block}}
}
// -----
toy.func @f {
  toy.fork ^left, ^right
^left:
  %x = toy.constant {value = 1 : i32} : i32
  toy.jump ^right
^right:
  toy.use(%x) // expected-error {{operand #0 does not dominate this use}}
  toy.end
}
// -----
toy.func @f {
  toy.scope { // expected-error {{may have only one block}}
    toy.jump ^next
  ^next:
    toy.use()
  }
  toy.end
}
// -----
toy.func @f { toy.end } // expected-error {{defines '@f', which is defined again later}}
toy.func @f { toy.end }
