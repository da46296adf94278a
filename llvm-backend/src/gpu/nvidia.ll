; The built-ins that libclc lacks, gets wrong or makes slow on NVIDIA's OpenCL driver.
; docs/gpus.md says what the driver is taken to put in each %envreg.

define i64 @_Z12get_local_idj(i32 %d) alwaysinline {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %answer = call i64 @kiln.pick(i32 %d, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %answer
}

define i64 @_Z14get_local_sizej(i32 %d) alwaysinline {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  %answer = call i64 @kiln.pick(i32 %d, i32 %x, i32 %y, i32 %z, i32 1)
  ret i64 %answer
}

define i64 @_Z14get_num_groupsj(i32 %d) alwaysinline {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.envreg6()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.envreg7()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.envreg8()
  %answer = call i64 @kiln.pick(i32 %d, i32 %x, i32 %y, i32 %z, i32 1)
  ret i64 %answer
}

; The driver may run one launch in several parts. This is the group's place in its part.
define i64 @kiln.group_in_part(i32 %d) alwaysinline {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %answer = call i64 @kiln.pick(i32 %d, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %answer
}

define i64 @kiln.first_group_of_part(i32 %d) alwaysinline {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.envreg0()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.envreg1()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.envreg2()
  %answer = call i64 @kiln.pick(i32 %d, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %answer
}

define i64 @kiln.first_id_of_part(i32 %d) alwaysinline {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.envreg3()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.envreg4()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.envreg5()
  %answer = call i64 @kiln.pick(i32 %d, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %answer
}

define i64 @_Z12get_group_idj(i32 %d) alwaysinline {
  %first = call i64 @kiln.first_group_of_part(i32 %d)
  %group = call i64 @kiln.group_in_part(i32 %d)
  %id = add nuw nsw i64 %first, %group
  ret i64 %id
}

; In 32 bits, as in the driver's own code.
define i64 @_Z13get_global_idj(i32 %d) alwaysinline {
  %first = call i64 @kiln.first_id_of_part(i32 %d)
  %group = call i64 @kiln.group_in_part(i32 %d)
  %size = call i64 @_Z14get_local_sizej(i32 %d)
  %local = call i64 @_Z12get_local_idj(i32 %d)
  %before = mul i64 %group, %size
  %start = add i64 %first, %before
  %id = add i64 %start, %local
  %low = trunc i64 %id to i32
  %wide = zext i32 %low to i64
  ret i64 %wide
}

define i64 @_Z17get_global_offsetj(i32 %d) alwaysinline {
  %first = call i64 @kiln.first_id_of_part(i32 %d)
  %groups = call i64 @kiln.first_group_of_part(i32 %d)
  %size = call i64 @_Z14get_local_sizej(i32 %d)
  %before = mul i64 %groups, %size
  %offset = sub i64 %first, %before
  ret i64 %offset
}

; No register is known to hold the number of dimensions, so it comes as a last argument.
; Every work-item stores the same number here, where any function can read it.
@kiln.work_dim = internal addrspace(3) global i32 undef

define void @kiln.set_work_dim(i32 %count) alwaysinline {
  store i32 %count, ptr addrspace(3) @kiln.work_dim
  ret void
}

define i32 @_Z12get_work_dimv() alwaysinline {
  %count = load i32, ptr addrspace(3) @kiln.work_dim
  ret i32 %count
}

; `bar.sync` also orders the group's accesses to memory of every kind.
define void @_Z7barrierj(i32 %flags) alwaysinline convergent {
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  ret void
}

define i1 @kiln.is_local(ptr %p) alwaysinline {
  %answer = call i1 @llvm.nvvm.isspacep.shared(ptr %p)
  ret i1 %answer
}

define i1 @kiln.is_private(ptr %p) alwaysinline {
  %answer = call i1 @llvm.nvvm.isspacep.local(ptr %p)
  ret i1 %answer
}

define void @kiln.fence_for_group() alwaysinline {
  call void @llvm.nvvm.membar.cta()
  ret void
}

define void @kiln.fence_for_device() alwaysinline {
  call void @llvm.nvvm.membar.gl()
  ret void
}

; These two instructions are within OpenCL's bounds for the full-precision functions.
define float @_Z4exp2f(float %x) alwaysinline {
  %y = call float @llvm.nvvm.ex2.approx.f32(float %x)
  ret float %y
}

define float @_Z5rsqrtf(float %x) alwaysinline {
  %y = call float @llvm.nvvm.rsqrt.approx.f(float %x)
  ret float %y
}

define float @_Z11native_exp2f(float %x) alwaysinline {
  %y = call float @llvm.nvvm.ex2.approx.ftz.f32(float %x)
  ret float %y
}

define float @_Z11native_log2f(float %x) alwaysinline {
  %y = call float @llvm.nvvm.lg2.approx.ftz.f(float %x)
  ret float %y
}

define float @_Z10native_sinf(float %x) alwaysinline {
  %y = call float @llvm.nvvm.sin.approx.ftz.f(float %x)
  ret float %y
}

define float @_Z10native_cosf(float %x) alwaysinline {
  %y = call float @llvm.nvvm.cos.approx.ftz.f(float %x)
  ret float %y
}

define float @_Z11native_sqrtf(float %x) alwaysinline {
  %y = call float @llvm.nvvm.sqrt.approx.ftz.f(float %x)
  ret float %y
}

define float @_Z12native_rsqrtf(float %x) alwaysinline {
  %y = call float @llvm.nvvm.rsqrt.approx.ftz.f(float %x)
  ret float %y
}

define float @_Z12native_recipf(float %x) alwaysinline {
  %y = call float @llvm.nvvm.rcp.approx.ftz.f(float %x)
  ret float %y
}

define float @_Z13native_divideff(float %x, float %y) alwaysinline {
  %quotient = call float @llvm.nvvm.div.approx.ftz.f(float %x, float %y)
  ret float %quotient
}

define float @_Z10native_tanf(float %x) alwaysinline {
  %sin = call float @_Z10native_sinf(float %x)
  %cos = call float @_Z10native_cosf(float %x)
  %y = call float @_Z13native_divideff(float %sin, float %cos)
  ret float %y
}

define float @_Z10native_expf(float %x) alwaysinline {
  %scaled = fmul float %x, 0x3FF7154760000000 ; log2(e)
  %y = call float @_Z11native_exp2f(float %scaled)
  ret float %y
}

define float @_Z12native_exp10f(float %x) alwaysinline {
  %scaled = fmul float %x, 0x400A934F00000000 ; log2(10)
  %y = call float @_Z11native_exp2f(float %scaled)
  ret float %y
}

define float @_Z10native_logf(float %x) alwaysinline {
  %log = call float @_Z11native_log2f(float %x)
  %y = fmul float %log, 0x3FE62E4300000000 ; ln(2)
  ret float %y
}

define float @_Z12native_log10f(float %x) alwaysinline {
  %log = call float @_Z11native_log2f(float %x)
  %y = fmul float %log, 0x3FD3441360000000 ; log10(2)
  ret float %y
}

define float @_Z11native_powrff(float %x, float %y) alwaysinline {
  %log = call float @_Z11native_log2f(float %x)
  %scaled = fmul float %log, %y
  %power = call float @_Z11native_exp2f(float %scaled)
  ret float %power
}
