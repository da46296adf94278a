module attributes {kiln.address_bits = 64 : i32} {
  cir.global @shared : !cir.ptr<local>, 16 align 4
  cir.global @WEIGHTS : !cir.ptr<constant>, 16 align 4 = "\01\00\00\00\02\00\00\00\03\00\00\00\04"
  cir.func @sums(%0: !cir.ptr<global>, %1: !cir.ptr<global>, %2: !cir.ptr<private>, %3: i32) attributes {kiln.kernel_args = {access_qual = ["none", "none", "none", "none"], addr_space = array<i32: 1, 1, 0, 0>, align = array<i64: 4, 4, 4, 4>, base_type = ["int*", "int*", "Settings", "int"], name = ["out", "in", "settings", "rounds"], size = array<i64: 4, 4, 8, 4>, type = ["int*", "int*", "Settings", "int"], type_qual = ["", "const", "", ""]}} {
    %4 = cir.alloca 8 align 8
    %5 = cir.alloca 8 align 8
    %6 = cir.alloca 4 align 4
    %7 = cir.alloca 8 align 8
    %8 = cir.alloca 4 align 4
    %9 = cir.alloca 4 align 4
    %10 = cir.alloca 4 align 4
    %11 = cir.alloca 8 align 8
    cir.store %4, %0 align 8 : !cir.ptr<global>
    cir.store %5, %1 align 8 : !cir.ptr<global>
    cir.store %6, %3 align 4 : i32
    %12 = cir.constant 0 : i32
    %13 = cir.work_item local_id %12
    cir.store %7, %13 align 8 : index
    %14 = cir.load %5 align 8 : !cir.ptr<global>
    %15 = cir.constant 0 : i32
    %16 = cir.work_item global_id %15
    %17 = cir.offset %14[%16 * 4] : !cir.ptr<global>
    %18 = cir.load %17 align 4 : i32
    %19 = cir.load %7 align 8 : index
    %20 = cir.call @weigh(%18, %19) : i32
    %21 = cir.address_of @shared : !cir.ptr<local>
    %22 = cir.load %7 align 8 : index
    %23 = cir.offset %21[%22 * 4] : !cir.ptr<local>
    cir.store %23, %20 align 4 : i32
    %24 = cir.constant 1 : i32
    cir.barrier %24
    %25 = cir.load %7 align 8 : index
    %26 = cir.constant 0 : index
    %27 = cir.compare ugt %25, %26 : index
    cir.if %27 {
      cir.return
    } else {
      cir.yield
    }
    %28 = cir.load %2 align 4 : i32
    cir.store %8, %28 align 4 : i32
    %29 = cir.constant 0 : i32
    cir.store %9, %29 align 4 : i32
    cir.loop %30 {
      %31 = cir.load %9 align 4 : i32
      %32 = cir.load %6 align 4 : i32
      %33 = cir.compare slt %31, %32 : i32
      cir.if %33 {
        cir.yield
      } else {
        cir.break %30
      }
      cir.scope %34 {
        %35 = cir.constant 0 : i32
        cir.store %10, %35 align 4 : i32
        cir.loop %36 {
          %37 = cir.load %10 align 4 : i32
          %38 = cir.constant 4 : i32
          %39 = cir.compare slt %37, %38 : i32
          cir.if %39 {
            cir.yield
          } else {
            cir.break %36
          }
          cir.scope %40 {
            %41 = cir.address_of @shared : !cir.ptr<local>
            %42 = cir.load %10 align 4 : i32
            %43 = cir.cast sext %42 : i32 to index
            %44 = cir.offset %41[%43 * 4] : !cir.ptr<local>
            %45 = cir.load %44 align 4 : i32
            %46 = cir.load %8 align 4 : i32
            %47 = cir.binary add %46, %45[nsw] : i32
            cir.store %8, %47 align 4 : i32
            cir.break %40
          }
          %48 = cir.constant 1 : i32
          %49 = cir.load %10 align 4 : i32
          %50 = cir.binary add %49, %48[nsw] : i32
          cir.store %10, %50 align 4 : i32
          cir.continue %36
        }
        cir.break %34
      }
      %51 = cir.constant 1 : i32
      %52 = cir.load %9 align 4 : i32
      %53 = cir.binary add %52, %51[nsw] : i32
      cir.store %9, %53 align 4 : i32
      cir.continue %30
    }
    %54 = cir.load %8 align 4 : i32
    %55 = cir.load %8 align 4 : i32
    %56 = cir.binary mul %54, %55[nsw] : i32
    %57 = cir.cast sitofp %56 : i32 to f32
    %58 = cir.constant 16.0 : f32
    %59 = cir.vector %57, %58 : vector<2xf32>
    %60 = cir.builtin "sqrt"(%59) : vector<2xf32>
    %61 = cir.constant 4 : index
    %62 = cir.offset %2[%61 * 1] : !cir.ptr<private>
    %63 = cir.load %62 align 4 : f32
    %64 = cir.splat %63 : vector<2xf32>
    %65 = cir.binary fmul %60, %64 : vector<2xf32>
    cir.store %11, %65 align 8 : vector<2xf32>
    %66 = cir.load %4 align 8 : !cir.ptr<global>
    %67 = cir.constant 0 : i32
    %68 = cir.work_item group_id %67
    %69 = cir.offset %66[%68 * 4] : !cir.ptr<global>
    %70 = cir.load %11 align 8 : vector<2xf32>
    %71 = cir.constant 0 : i32
    %72 = cir.extract %70[%71] : vector<2xf32>
    %73 = cir.load %11 align 8 : vector<2xf32>
    %74 = cir.constant 1 : i32
    %75 = cir.extract %73[%74] : vector<2xf32>
    %76 = cir.binary fadd %72, %75 : f32
    %77 = cir.constant 0.5 : f32
    %78 = cir.binary fadd %76, %77 : f32
    %79 = cir.cast fptosi %78 : f32 to i32
    %80 = cir.atomic add %69, %79 : i32
    cir.return
  }
  cir.func @weigh(%0: i32, %1: index) -> i32 {
    %2 = cir.alloca 4 align 4
    %3 = cir.alloca 8 align 8
    cir.store %2, %0 align 4 : i32
    cir.store %3, %1 align 8 : index
    %4 = cir.load %2 align 4 : i32
    %5 = cir.address_of @WEIGHTS : !cir.ptr<constant>
    %6 = cir.load %3 align 8 : index
    %7 = cir.constant 4 : index
    %8 = cir.binary urem %6, %7 : index
    %9 = cir.offset %5[%8 * 4] : !cir.ptr<constant>
    %10 = cir.load %9 align 4 : i32
    %11 = cir.binary mul %4, %10[nsw] : i32
    cir.return %11
  }
}
