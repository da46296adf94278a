; The primitives for version 5 of AMD's code objects.

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}

define i64 @_Z12get_local_idj(i32 %d) alwaysinline {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %answer = call i64 @kiln.pick(i32 %d, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %answer
}

define i64 @_Z12get_group_idj(i32 %d) alwaysinline {
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  %y = call i32 @llvm.amdgcn.workgroup.id.y()
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  %answer = call i64 @kiln.pick(i32 %d, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %answer
}

; The address of one of three numbers that the runtime puts after the kernel's arguments.
define ptr addrspace(4) @kiln.hidden_argument(i32 %first, i32 %size, i32 %d) alwaysinline {
  %base = call align 8 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %index = call i32 @llvm.umin.i32(i32 %d, i32 2)
  %distance = mul i32 %index, %size
  %offset = add i32 %first, %distance
  %address = getelementptr inbounds i8, ptr addrspace(4) %base, i32 %offset
  ret ptr addrspace(4) %address
}

; hidden_block_count_x, _y and _z. They leave out a short last group.
define i64 @kiln.full_groups(i32 %d) alwaysinline {
  %address = call ptr addrspace(4) @kiln.hidden_argument(i32 0, i32 4, i32 %d)
  %value = load i32, ptr addrspace(4) %address, !invariant.load !{}
  %wide = zext i32 %value to i64
  %exists = icmp ult i32 %d, 3
  %answer = select i1 %exists, i64 %wide, i64 1
  ret i64 %answer
}

; hidden_group_size_x, _y and _z
define i64 @_Z23get_enqueued_local_sizej(i32 %d) alwaysinline {
  %address = call ptr addrspace(4) @kiln.hidden_argument(i32 12, i32 2, i32 %d)
  %value = load i16, ptr addrspace(4) %address, !invariant.load !{}
  %wide = zext i16 %value to i64
  %exists = icmp ult i32 %d, 3
  %answer = select i1 %exists, i64 %wide, i64 1
  ret i64 %answer
}

; hidden_remainder_x, _y and _z: the size of that group. LLVM takes them for zero in a kernel whose
; groups are uniform.
define i64 @kiln.remainder(i32 %d) alwaysinline {
  %address = call ptr addrspace(4) @kiln.hidden_argument(i32 18, i32 2, i32 %d)
  %value = load i16, ptr addrspace(4) %address, !invariant.load !{}
  %wide = zext i16 %value to i64
  %exists = icmp ult i32 %d, 3
  %answer = select i1 %exists, i64 %wide, i64 0
  ret i64 %answer
}

define i64 @_Z14get_num_groupsj(i32 %d) alwaysinline {
  %full = call i64 @kiln.full_groups(i32 %d)
  %rest = call i64 @kiln.remainder(i32 %d)
  %short = call i64 @llvm.umin.i64(i64 %rest, i64 1)
  %count = add nuw i64 %full, %short
  ret i64 %count
}

define i64 @_Z14get_local_sizej(i32 %d) alwaysinline {
  %group = call i64 @_Z12get_group_idj(i32 %d)
  %full = call i64 @kiln.full_groups(i32 %d)
  %size = call i64 @_Z23get_enqueued_local_sizej(i32 %d)
  %rest = call i64 @kiln.remainder(i32 %d)
  %has_rest = icmp ne i64 %rest, 0
  %is_last = icmp uge i64 %group, %full
  %is_short = and i1 %has_rest, %is_last
  %answer = select i1 %is_short, i64 %rest, i64 %size
  ret i64 %answer
}

define i64 @_Z15get_global_sizej(i32 %d) alwaysinline {
  %full = call i64 @kiln.full_groups(i32 %d)
  %size = call i64 @_Z23get_enqueued_local_sizej(i32 %d)
  %rest = call i64 @kiln.remainder(i32 %d)
  %most = mul nuw i64 %full, %size
  %items = add nuw i64 %most, %rest
  ret i64 %items
}

; hidden_global_offset_x, _y and _z
define i64 @_Z17get_global_offsetj(i32 %d) alwaysinline {
  %address = call ptr addrspace(4) @kiln.hidden_argument(i32 40, i32 8, i32 %d)
  %value = load i64, ptr addrspace(4) %address, !invariant.load !{}
  %exists = icmp ult i32 %d, 3
  %answer = select i1 %exists, i64 %value, i64 0
  ret i64 %answer
}

; hidden_grid_dims
define i32 @_Z12get_work_dimv() alwaysinline {
  %address = call ptr addrspace(4) @kiln.hidden_argument(i32 64, i32 2, i32 0)
  %value = load i16, ptr addrspace(4) %address, !invariant.load !{}
  %count = zext i16 %value to i32
  ret i32 %count
}

define i64 @_Z13get_global_idj(i32 %d) alwaysinline {
  %first = call i64 @_Z17get_global_offsetj(i32 %d)
  %group = call i64 @_Z12get_group_idj(i32 %d)
  %size = call i64 @_Z23get_enqueued_local_sizej(i32 %d)
  %local = call i64 @_Z12get_local_idj(i32 %d)
  %before = mul i64 %group, %size
  %start = add i64 %first, %before
  %id = add i64 %start, %local
  ret i64 %id
}

define void @_Z7barrierj(i32 %flags) alwaysinline convergent {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

define i1 @kiln.is_local(ptr %p) alwaysinline {
  %answer = call i1 @llvm.amdgcn.is.shared(ptr %p)
  ret i1 %answer
}

define i1 @kiln.is_private(ptr %p) alwaysinline {
  %answer = call i1 @llvm.amdgcn.is.private(ptr %p)
  ret i1 %answer
}

define void @kiln.fence_for_group() alwaysinline {
  fence syncscope("workgroup") acq_rel
  ret void
}

define void @kiln.fence_for_device() alwaysinline {
  fence syncscope("agent") acq_rel
  ret void
}

define i32 @_Z22get_max_sub_group_sizev() alwaysinline {
  %size = call i32 @llvm.amdgcn.wavefrontsize()
  ret i32 %size
}

define i32 @_Z22get_sub_group_local_idv() alwaysinline {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  ret i32 %lane
}

define i64 @kiln.active_lanes() alwaysinline convergent {
  %lanes = call i64 @kiln.ballot(i64 -1, i32 1)
  ret i64 %lanes
}

; A wavefront runs in step, so it needs no `%members`.
define i64 @kiln.ballot(i64 %members, i32 %vote) alwaysinline convergent {
  %bit = icmp ne i32 %vote, 0
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %bit)
  ret i64 %votes
}

define i32 @kiln.read_lane(i64 %members, i32 %word, i32 %lane) alwaysinline convergent {
  %address = shl i32 %lane, 2
  %fetched = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %word)
  ret i32 %fetched
}

define void @kiln.sub_group_barrier() alwaysinline convergent {
  fence syncscope("wavefront") release
  call void @llvm.amdgcn.wave.barrier()
  fence syncscope("wavefront") acquire
  ret void
}
