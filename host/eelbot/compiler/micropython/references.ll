; A reference in a board's block. On a 32-bit processor it is its target's address. An address of
; 64 bits would not fit, so there it is the distance from the reference itself.

define ptr @follow(ptr %at) alwaysinline {
  %reference = load i32, ptr %at, !invariant.load !{}
  %address = load ptr, ptr %at, align 4, !invariant.load !{}
  %sum = getelementptr i8, ptr %at, i32 %reference
  %is_address = call i1 @are_addresses()
  %target = select i1 %is_address, ptr %address, ptr %sum
  ret ptr %target
}

; Writes every reference, from the chain that `FrozenState.chained` has put in their places.
define void @place_references(ptr %block, i32 %size) nounwind minsize optsize {
start:
  %end = getelementptr i8, ptr %block, i32 %size
  %last = getelementptr i32, ptr %end, i32 -1
  br label %place
place:
  %at = phi ptr [%last, %start], [%next_at, %place]
  %last_target = phi ptr [%block, %start], [%target, %place]
  %link = load i32, ptr %at
  %step = ashr i32 %link, 16
  %target = getelementptr i32, ptr %last_target, i32 %step
  %address = ptrtoint ptr %target to i32
  %own_address = ptrtoint ptr %at to i32
  %distance = sub i32 %address, %own_address
  %is_address = call i1 @are_addresses()
  %reference = select i1 %is_address, i32 %address, i32 %distance
  store i32 %reference, ptr %at
  %gap = and i32 %link, 65535
  %back = sub i32 0, %gap
  %next_at = getelementptr i32, ptr %at, i32 %back
  %is_first = icmp eq i32 %gap, 0
  br i1 %is_first, label %done, label %place
done:
  ret void
}

define i1 @are_addresses() alwaysinline {
  %size = ptrtoint ptr getelementptr (ptr, ptr null, i32 1) to i32
  %is_narrow = icmp eq i32 %size, 4
  ret i1 %is_narrow
}
