; The primitives for NVIDIA's OpenCL driver.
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

define i32 @_Z12get_work_dimv() alwaysinline {
  %count = call i32 @llvm.nvvm.read.ptx.sreg.envreg9()
  ret i32 %count
}

; NVIDIA's driver has no short groups.
define i64 @_Z23get_enqueued_local_sizej(i32 %d) alwaysinline {
  %size = call i64 @_Z14get_local_sizej(i32 %d)
  ret i64 %size
}

define i64 @_Z15get_global_sizej(i32 %d) alwaysinline {
  %groups = call i64 @_Z14get_num_groupsj(i32 %d)
  %size = call i64 @_Z14get_local_sizej(i32 %d)
  %items = mul nuw i64 %groups, %size
  ret i64 %items
}

; `vprintf` takes generic addresses, and a module with `constant` parameters may not make one of a
; constant's. So a string is copied, up to `%last`.
define void @kiln.copy_string(ptr %to, ptr addrspace(4) %from, i64 %last) {
start:
  br label %next
next:
  %at = phi i64 [ 0, %start ], [ %after, %next ]
  %source = getelementptr i8, ptr addrspace(4) %from, i64 %at
  %letter = load i8, ptr addrspace(4) %source
  %is_last = icmp eq i64 %at, %last
  %kept = select i1 %is_last, i8 0, i8 %letter
  %target = getelementptr i8, ptr %to, i64 %at
  store i8 %kept, ptr %target
  %after = add i64 %at, 1
  %ends = icmp eq i8 %kept, 0
  br i1 %ends, label %done, label %next
done:
  ret void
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

define i32 @_Z22get_max_sub_group_sizev() alwaysinline {
  ret i32 32
}

define i32 @_Z22get_sub_group_local_idv() alwaysinline {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  ret i32 %lane
}

define i64 @kiln.active_lanes() alwaysinline convergent {
  %lanes = call i32 @llvm.nvvm.activemask()
  %wide = zext i32 %lanes to i64
  ret i64 %wide
}

define i64 @kiln.ballot(i64 %members, i32 %vote) alwaysinline convergent {
  %mask = trunc i64 %members to i32
  %bit = icmp ne i32 %vote, 0
  %votes = call i32 @llvm.nvvm.vote.ballot.sync(i32 %mask, i1 %bit)
  %wide = zext i32 %votes to i64
  ret i64 %wide
}

define i32 @kiln.read_lane(i64 %members, i32 %word, i32 %lane) alwaysinline convergent {
  %mask = trunc i64 %members to i32
  %fetched = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 %mask, i32 %word, i32 %lane, i32 31)
  ret i32 %fetched
}

define void @kiln.sub_group_barrier() alwaysinline convergent {
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  ret void
}
