// RUN: plain.mlir
%users = transform.foreach %adds : !op -> !op {
^bb0(%add: !op):
  %user = transform.get_consumers_of_result %add[0] : (!op) -> !op
  transform.yield %user : !op
}
%count = transform.num_associations %users : (!op) -> !int
transform.annotate %root "test.count" = %count : !op, !int

// -----

transform.foreach %adds, %mul with_zip_shortest : !op, !op {
^bb0(%a: !op, %m: !op):
  transform.annotate %a "seen" : !op
}

// -----

transform.foreach %adds, %mul : !op, !op { // expected-silenceable {{1 entries, but another has 2}}
^bb0(%a: !op, %m: !op):
}
