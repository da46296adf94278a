!op = !transform.any_op
!value = !transform.any_value
!int = !transform.param<i64>
module attributes {transform.with_named_sequence} {
  transform.named_sequence @anything(%op: !op {transform.readonly}) -> !op {
    transform.yield %op : !op
  }
SEQUENCES
  transform.named_sequence @__transform_main(%module: !op) {
    transform.sequence %module : !op failures(MODE) {
    ^bb0(%root: !op):
      %all = transform.collect_matching @anything in %root : (!op) -> !op
      %funcs = transform.select "FUNCTION" in %all : (!op) -> !op
      %adds = transform.select "index.add" in %all : (!op) -> !op
      %mul = transform.select "index.mul" in %all : (!op) -> !op
BODY
    }
    transform.yield
  }
}
