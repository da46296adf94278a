module attributes {kiln.address_bits = 64 : i32} {
  cir.global @shared : !cir.ptr<local>, 16 align 4
  cir.global @WEIGHTS : !cir.ptr<constant>, 16 align 4 = "\01\00\00\00\02\00\00\00\03\00\00\00\04"
  cir.func @sums(%0: !cir.ptr<global>, %1: !cir.ptr<global>, %2: !cir.ptr<private>, %3: i32) attributes {kiln.kernel_args = {access_qual = ["none", "none", "none", "none"], addr_space = array<i32: 1, 1, 0, 0>, align = array<i64: 4, 4, 4, 4>, base_type = ["int*", "int*", "Settings", "int"], name = ["out", "in", "settings", "rounds"], size = array<i64: 4, 4, 8, 4>, type = ["int*", "int*", "Settings", "int"], type_qual = ["", "const", "", ""]}} {
    %4 = cir.constant 0 : i32
    %5 = index.constant 3
    %6 = cir.constant 1 : i32
    %7 = index.constant 0
    %8 = cir.constant 4 : i32
    %9 = cir.constant 16.0 : f32
    %10 = index.constant 4
    %11 = cir.constant 0.5 : f32
    %12 = cir.work_item local_id %4
    %13 = cir.work_item global_id %4
    %14 = cir.offset %1[%13 * 4] : !cir.ptr<global>
    %15 = cir.load %14 align 4 : i32
    %16 = cir.address_of @WEIGHTS : !cir.ptr<constant>
    %17 = index.and %12, %5
    %18 = cir.offset %16[%17 * 4] : !cir.ptr<constant>
    %19 = cir.load %18 align 4 : i32
    %20 = cir.binary mul %15, %19[nsw] : i32
    %21 = cir.address_of @shared : !cir.ptr<local>
    %22 = cir.offset %21[%12 * 4] : !cir.ptr<local>
    cir.store %22, %20 align 4 : i32
    cir.barrier %6
    %23 = index.cmp ugt(%12, %7)
    cir.if %23 {
      cir.yield
    } else {
      %24 = cir.load %2 align 4 : i32
      %25 = cir.loop %26(%27 = %24: i32, %28 = %4: i32) -> i32 {
        %29 = cir.compare slt %28, %3 : i32
        cir.if %29 {
          cir.yield
        } else {
          cir.break %26(%27)
        }
        %30 = cir.loop %31(%32 = %27: i32, %33 = %4: i32) -> i32 {
          %34 = cir.compare slt %33, %8 : i32
          cir.if %34 {
            cir.yield
          } else {
            cir.break %31(%32)
          }
          %35 = index.casts %33 : i32 to index
          %36 = cir.offset %21[%35 * 4] : !cir.ptr<local>
          %37 = cir.load %36 align 4 : i32
          %38 = cir.binary add %32, %37[nsw] : i32
          %39 = cir.binary add %33, %6[nsw] : i32
          cir.continue %31(%38, %39)
        }
        %40 = cir.binary add %28, %6[nsw] : i32
        cir.continue %26(%30, %40)
      }
      %41 = cir.binary mul %25, %25[nsw] : i32
      %42 = cir.cast sitofp %41 : i32 to f32
      %43 = cir.vector %42, %9 : vector<2xf32>
      %44 = cir.builtin "sqrt"(%43) : vector<2xf32>
      %45 = cir.offset %2[%10 * 1] : !cir.ptr<private>
      %46 = cir.load %45 align 4 : f32
      %47 = cir.splat %46 : vector<2xf32>
      %48 = cir.binary fmul %44, %47 : vector<2xf32>
      %49 = cir.work_item group_id %4
      %50 = cir.offset %0[%49 * 4] : !cir.ptr<global>
      %51 = cir.extract %48[%4] : vector<2xf32>
      %52 = cir.extract %48[%6] : vector<2xf32>
      %53 = cir.binary fadd %51, %52 : f32
      %54 = cir.binary fadd %53, %11 : f32
      %55 = cir.cast fptosi %54 : f32 to i32
      %56 = cir.atomic add %50, %55 : i32
      cir.yield
    }
    cir.return
  }
}
