// RUN: plain.mlir
transform.apply_conversion_patterns to %funcs {
  transform.apply_conversion_patterns.dialect_to_llvm "index"
} with type_converter {
  transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter {index_bitwidth = 32}
} {legal_dialects = ["llvm"], partial_conversion} : !op
// CHECK: llvm.mul
// CHECK: to i32
// COUNT 0: index.

// -----

transform.apply_conversion_patterns to %funcs { // expected-silenceable {{leaves 'func.func', which is not legal}}
  transform.apply_conversion_patterns.dialect_to_llvm "index"
} with type_converter {
  transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter {index_bitwidth = 32}
} {legal_dialects = ["llvm"]} : !op

// -----

transform.apply_conversion_patterns to %funcs {
  transform.apply_conversion_patterns.dialect_to_llvm "transform" // expected-error {{there is no pass `convert-transform-to-llvm`}}
} with type_converter {
  transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter {index_bitwidth = 32}
} {legal_dialects = ["llvm"]} : !op
