func.func @f(%a: index, %b: index) -> index {
  %x = index.add %a, %b
  %y = index.add %a, %b
  %product = index.mul %x, %y
  %dead = index.and %product, %a
  return %product : index
}
func.func @g(%a: index, %v: vector<4xi32>) -> (index, vector<4xi32>) {
  %zero = index.constant 0
  %one = index.constant 1
  %two = index.shl %one, %one
  %same = index.sub %a, %zero
  %quotient = index.divu %same, %two
  return %quotient, %v : index, vector<4xi32>
}
