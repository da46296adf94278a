module attributes {kiln.address_bits = 64 : i32} {
  cir.func @k(%0: !cir.ptr<global>, %1: i32) attributes {kiln.kernel_args = {access_qual = ["none", "none"], addr_space = array<i32: 1, 0>, align = array<i64: 4, 4>, base_type = ["int*", "int"], name = ["p", "n"], size = array<i64: 4, 4>, type = ["int*", "int"], type_qual = ["", ""]}} {
    %2 = cir.constant 0 : i32
    %3 = cir.constant 4 : i32
    %4 = cir.constant 1 : i32
    %5 = cir.loop %6(%7 = %1: i32, %8 = %2: i32) -> i32 {
      %9 = cir.compare slt %8, %3 : i32
      cir.if %9 {
        cir.yield
      } else {
        cir.break %6(%7)
      }
      %10 = cir.binary xor %7, %8 : i32
      %11 = cir.binary add %8, %4[nsw] : i32
      cir.continue %6(%10, %11)
    }
    %12 = cir.loop %13(%14 = %5: i32, %15 = %2: i32) -> i32 {
      %16 = cir.compare slt %15, %1 : i32
      cir.if %16 {
        cir.yield
      } else {
        cir.break %13(%14)
      }
      %17 = cir.binary mul %1, %1[nsw] : i32
      %18 = cir.binary add %14, %17[nsw] : i32
      %19 = cir.binary add %15, %4[nsw] : i32
      cir.continue %13(%18, %19)
    }
    cir.store %0, %12 align 4 : i32
    cir.return
  }
}
