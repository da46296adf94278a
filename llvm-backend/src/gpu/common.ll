; The built-ins that are the same on every GPU, given those of nvidia.ll or amd.ll.

define i64 @kiln.pick(i32 %d, i32 %x, i32 %y, i32 %z, i32 %beyond) alwaysinline {
  %is_x = icmp eq i32 %d, 0
  %is_y = icmp eq i32 %d, 1
  %is_z = icmp eq i32 %d, 2
  %from_z = select i1 %is_z, i32 %z, i32 %beyond
  %from_y = select i1 %is_y, i32 %y, i32 %from_z
  %from_x = select i1 %is_x, i32 %x, i32 %from_y
  %answer = zext i32 %from_x to i64
  ret i64 %answer
}

; OpenCL 1.2 promises order only within a group, but programs count on more for global memory.
define void @_Z9mem_fencej(i32 %flags) alwaysinline {
  %global = and i32 %flags, 2 ; CLK_GLOBAL_MEM_FENCE
  %is_local = icmp eq i32 %global, 0
  br i1 %is_local, label %group, label %device
group:
  call void @kiln.fence_for_group()
  ret void
device:
  call void @kiln.fence_for_device()
  ret void
}

define void @_Z14read_mem_fencej(i32 %flags) alwaysinline {
  call void @_Z9mem_fencej(i32 %flags)
  ret void
}

define void @_Z15write_mem_fencej(i32 %flags) alwaysinline {
  call void @_Z9mem_fencej(i32 %flags)
  ret void
}

; `to_global` and its kin.
define ptr addrspace(1) @__to_global(ptr %p) alwaysinline {
  %is_local = call i1 @kiln.is_local(ptr %p)
  %is_private = call i1 @kiln.is_private(ptr %p)
  %is_elsewhere = or i1 %is_local, %is_private
  %is_there = xor i1 %is_elsewhere, true
  %narrow = addrspacecast ptr %p to ptr addrspace(1)
  %answer = select i1 %is_there, ptr addrspace(1) %narrow, ptr addrspace(1) null
  ret ptr addrspace(1) %answer
}

define ptr addrspace(3) @__to_local(ptr %p) alwaysinline {
  %is_there = call i1 @kiln.is_local(ptr %p)
  %narrow = addrspacecast ptr %p to ptr addrspace(3)
  %null = inttoptr i64 -16777216 to ptr addrspace(3) ; see LOCAL_BIAS
  %answer = select i1 %is_there, ptr addrspace(3) %narrow, ptr addrspace(3) %null
  ret ptr addrspace(3) %answer
}

define ptr @__to_private(ptr %p) alwaysinline {
  %is_there = call i1 @kiln.is_private(ptr %p)
  %answer = select i1 %is_there, ptr %p, ptr null
  ret ptr %answer
}

define i32 @_Z16get_sub_group_idv() alwaysinline {
  %x = call i64 @_Z12get_local_idj(i32 0)
  %y = call i64 @_Z12get_local_idj(i32 1)
  %z = call i64 @_Z12get_local_idj(i32 2)
  %width = call i64 @_Z14get_local_sizej(i32 0)
  %height = call i64 @_Z14get_local_sizej(i32 1)
  %rows_before = mul i64 %z, %height
  %row = add i64 %rows_before, %y
  %before = mul i64 %row, %width
  %item = add i64 %before, %x
  %narrow = trunc i64 %item to i32
  %size = call i32 @_Z22get_max_sub_group_sizev()
  %id = udiv i32 %narrow, %size
  ret i32 %id
}
