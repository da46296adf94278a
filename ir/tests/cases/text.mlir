// RUN: print
// CHECK: a, b = true, c = -1 : i8, d = 1.5
// CHECK: e = "tab\09\22", f = [1 : i64, {g = @f}]
// CHECK: h = vector<4xf16>, i = array<i32: 1, 2>
toy.func @f attributes {a, b = true, c = 255 : i8, d = 1.5 : f32, e = "tab\t\"", f = [1, {g = @f}],
                        h = vector<4xf16>, i = array<i32: 1, 2>} {
  toy.end
}
// -----
// Any op can be written in the generic form.
// CHECK: toy.add %, % : index
toy.func @f {
^bb0(%x: index):
  %y = "toy.add"(%x, %x) : (index, index) -> index
  toy.end
}
// -----
toy.func @f {
  toy.absent // expected-error {{toy.absent}}
}
// -----
toy.func @f {
  toy.use(%nothing) // expected-error {{%nothing}}
  toy.end
}
// -----
toy.func @f {
  toy.jump ^nowhere // expected-error {{^nowhere}}
}
