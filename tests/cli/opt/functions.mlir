func.func private @outside(index, i1 {test.note}) -> (index {test.note = 1 : i32}, i1)

func.func @f(%x: index, %y: index {test.note}) -> (index, index, i1) attributes {test.note} {
  %zero = index.constant 0
  %two = index.constant 2
  %again = index.constant 2
  %same = index.add %x, %zero
  %a = index.mul %same, %y
  %b = index.mul %y, %x
  %unused = index.divu %a, %b
  %c = index.shl %a, %two
  %d = index.shl %b, %again
  %difference = index.sub %c, %x
  %equal = index.cmp eq(%difference, %zero)
  %e:2 = call @outside(%d, %equal) : (index, i1) -> (index, i1)
  %f:2 = func.call @outside(%d, %equal) : (index, i1) -> (index, i1)
  %narrow = index.casts %e#0 : index to i32
  %wide = index.castu %narrow : i32 to index
  return %wide, %f#0, %f#1 : index, index, i1
}

func.func private @returns_a_function() -> ((index) -> index)
