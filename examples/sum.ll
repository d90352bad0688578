; Each work-item adds up every 256th word, and the first of a group adds its neighbour's sum and its own to the total.
target triple = "amdgcn-amd-amdhsa"

@sums = internal addrspace(3) global [256 x i32] poison, align 4

define amdgpu_kernel void @sum(ptr addrspace(1) %total, ptr addrspace(1) %words, i32 %count) {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %has_work = icmp ult i32 %item, %count
  br i1 %has_work, label %loop, label %share

loop:
  %i = phi i32 [ %item, %entry ], [ %next, %loop ]
  %so_far = phi i32 [ 0, %entry ], [ %more, %loop ]
  %index = zext i32 %i to i64
  %place = getelementptr inbounds i32, ptr addrspace(1) %words, i64 %index
  %word = load i32, ptr addrspace(1) %place
  %more = add i32 %so_far, %word
  %next = add i32 %i, 256
  %goes_on = icmp ult i32 %next, %count
  br i1 %goes_on, label %loop, label %share

share:
  %own = phi i32 [ 0, %entry ], [ %more, %loop ]
  %slot = getelementptr inbounds i32, ptr addrspace(3) @sums, i32 %item
  store i32 %own, ptr addrspace(3) %slot
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %is_first = icmp eq i32 %item, 0
  br i1 %is_first, label %first, label %done

first:
  %neighbour = load i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @sums, i32 1)
  %both = add i32 %own, %neighbour
  %old = atomicrmw add ptr addrspace(1) %total, i32 %both monotonic
  br label %done

done:
  ret void
}
