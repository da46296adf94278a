func.func @f(%a: index) -> index {
  %zero = index.constant 0
  %x = index.add %a, %zero
  %y = index.mul %x, %a
  %z = index.mul %a, %a
  %sum = index.add %y, %z
  return %sum : index
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @mark(%ops: !op {transform.readonly}) {
    transform.annotate %ops "test.seen" : !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
      transform.apply_patterns.canonicalization
    } {apply_cse} : !op
    %products = transform.structured.match ops{["index.mul"]} in %f : (!op) -> !op
    transform.include @mark failures(propagate) (%products) : (!op) -> ()
    transform.yield
  }
  transform.named_sequence @other(%root: !op {transform.readonly}) {
    %sums = transform.structured.match ops{["index.add"]} in %root : (!op) -> !op
    transform.include @mark failures(propagate) (%sums) : (!op) -> ()
    transform.yield
  }
  transform.named_sequence @failing(%root: !op {transform.readonly}) {
    transform.match.operation_name %root ["func.func"] : !op
    transform.yield
  }
}
