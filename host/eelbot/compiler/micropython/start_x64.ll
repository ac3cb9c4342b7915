; The start of an x86-64 module, which undoes `packing.pack_x64_calls` on import.

@pointers = external hidden constant [3 x ptr]

declare hidden ptr @entry(ptr, word, word, ptr)

define hidden ptr @start(ptr %self, word %count, word %named, ptr %arguments) #0 section ".text.start" {
begin:
  %is_import = icmp eq word %count, 0
  br i1 %is_import, label %test, label %done
test:
  %place = phi i32 [0, %begin], [%after_opcode, %read], [%after_call, %unpack]
  %at = getelementptr i8, ptr @entry, i32 %place
  %last_at = getelementptr i8, ptr %at, i32 4
  %is_inside = icmp ult ptr %last_at, @pointers
  br i1 %is_inside, label %read, label %done
read:
  %opcode = load volatile i8, ptr %at
  %after_opcode = add i32 %place, 1
  %is_call = icmp eq i8 %opcode, u0xE8
  br i1 %is_call, label %unpack, label %test
unpack:
  %operand_at = getelementptr i8, ptr %at, i32 1
  %target = load volatile i32, ptr %operand_at, align 1
  %distance = sub i32 %target, %place
  store volatile i32 %distance, ptr %operand_at, align 1
  %after_call = add i32 %place, 5
  br label %test
done:
  %result = musttail call ptr @entry(ptr %self, word %count, word %named, ptr %arguments)
  ret ptr %result
}

attributes #0 = { nounwind minsize optsize }
