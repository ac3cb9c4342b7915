; What joins translated code to MicroPython. `word` stands for an integer as wide as a pointer.
; The numbers given to @function are places in mp_fun_table: see MicroPython's py/nativeglue.h.

; The .mpy loader fills in the addresses of mp_fun_table, of the name "call", and of the trap code.
@pointers = hidden externally_initialized constant [3 x ptr] zeroinitializer, align 8

declare i64 @dispatch(ptr, i32, i32, i32, i32)

; The module's only function. Its first call is the import, and stores it under the name "call".
;   call(block, offset, method, a, b, c) runs a method, and raises Exception if that traps.
;   call(block, offset) reads a number, and call(block, offset, number) writes one. Each is a
;     single access, so an interrupt never sees half of it.
;   call(None) returns the code of the place where the last call failed, and sets that code to 0.
define ptr @entry(ptr %self, word %count, word %named, ptr %arguments) #0 section ".text.entry" {
  %code_at = call ptr @pointer(i32 2)
  switch word %count, label %locate [word 0, label %import word 1, label %take_code]
import:
  %names = call ptr @pointer(i32 1)
  %short_name = load i16, ptr %names
  %name = zext i16 %short_name to word
  %store_global = call ptr @function(i32 13)
  call void %store_global(word %name, ptr %self)
  %none = call ptr @function(i32 0)
  ret ptr %none
take_code:
  %last_code = load volatile i32, ptr %code_at
  store volatile i32 0, ptr %code_at
  %code_object = call ptr @mp_from_int(i32 %last_code)
  ret ptr %code_object
locate:
  %block_object = load ptr, ptr %arguments
  %from_object = call ptr @function(i32 3)
  %block = call ptr %from_object(ptr %block_object, word 4)
  %offset = call i32 @argument(ptr %arguments, i32 1)
  %at = getelementptr i8, ptr %block, i32 %offset
  switch word %count, label %run [word 2, label %read word 3, label %write]
write:
  %new_number = call i32 @argument(ptr %arguments, i32 2)
  store volatile i32 %new_number, ptr %at
  br label %read
read:
  %number = load volatile i32, ptr %at
  %number_object = call ptr @mp_from_int(i32 %number)
  ret ptr %number_object
run:
  %method = call i32 @argument(ptr %arguments, i32 2)
  %a = call i32 @argument(ptr %arguments, i32 3)
  %b = call i32 @argument(ptr %arguments, i32 4)
  %c = call i32 @argument(ptr %arguments, i32 5)
  %result = call i64 @dispatch(ptr %at, i32 %method, i32 %a, i32 %b, i32 %c)
  %value = trunc i64 %result to i32
  %value_object = call ptr @mp_from_int(i32 %value)
  ret ptr %value_object
}

define void @mp_trap(i32 %code) noreturn #1 {
  %code_at = call ptr @pointer(i32 2)
  store volatile i32 %code, ptr %code_at
  %exception = call ptr @function(i32 82)
  %raise = call ptr @function(i32 34)
  call void %raise(ptr %exception)
  unreachable
}

; If the callee raises, the code of the call's place stays behind for the handler to take.
define ptr @mp_call(ptr %callee, i32 %count, ptr %arguments, i32 %code) #1 {
  %code_at = call ptr @pointer(i32 2)
  %outer_code = load volatile i32, ptr %code_at
  store volatile i32 %code, ptr %code_at
  %call = call ptr @function(i32 27)
  %wide_count = call word @to_word(i32 %count)
  %result = call ptr %call(ptr %callee, word %wide_count, ptr %arguments)
  store volatile i32 %outer_code, ptr %code_at
  ret ptr %result
}

define ptr @mp_from_int(i32 %number) #1 {
  %value = call word @to_word(i32 %number)
  %to_object = call ptr @function(i32 4)
  %object = call ptr %to_object(word %value, word 2)
  ret ptr %object
}

define ptr @mp_from_bool(i32 %truth) #1 {
  %place = add i32 %truth, 1
  %object = call ptr @function(i32 %place)
  ret ptr %object
}

define i32 @mp_to_int(ptr %object) #1 {
  %from_object = call ptr @function(i32 3)
  %number = call i32 %from_object(ptr %object, word 2)
  ret i32 %number
}

; The third argument is MP_OBJ_SENTINEL, which asks for a load.
define ptr @mp_item(ptr %object, i32 %index) #1 {
  %key = call ptr @mp_from_int(i32 %index)
  %subscript = call ptr @function(i32 15)
  %item = call ptr %subscript(ptr %object, ptr %key, word 4)
  ret ptr %item
}

; Operator 5 is MP_UNARY_OP_LEN.
define i32 @mp_len(ptr %object) #1 {
  %unary = call ptr @function(i32 17)
  %length = call ptr %unary(i32 5, ptr %object)
  %number = call i32 @mp_to_int(ptr %length)
  ret i32 %number
}

define i32 @mp_is_none(ptr %object) #1 {
  %none = call ptr @function(i32 0)
  %is_none = icmp eq ptr %object, %none
  %number = zext i1 %is_none to i32
  ret i32 %number
}

define i32 @mp_is_true(ptr %object) #1 {
  %is_true = call ptr @function(i32 16)
  %truth = call zeroext i1 %is_true(ptr %object)
  %number = zext i1 %truth to i32
  ret i32 %number
}

define internal i32 @argument(ptr %arguments, i32 %place) #1 {
  %at = getelementptr ptr, ptr %arguments, i32 %place
  %object = load ptr, ptr %at
  %number = call i32 @mp_to_int(ptr %object)
  ret i32 %number
}

; The sign is extended. IR has no cast that allows both types to be the same, but an offset does.
define internal word @to_word(i32 %number) alwaysinline {
  %address = getelementptr i8, ptr null, i32 %number
  %value = ptrtoint ptr %address to word
  ret word %value
}

define internal ptr @function(i32 %place) alwaysinline {
  %table = call ptr @pointer(i32 0)
  %at = getelementptr ptr, ptr %table, i32 %place
  %function = load ptr, ptr %at
  ret ptr %function
}

define internal ptr @pointer(i32 %place) alwaysinline {
  %at = getelementptr ptr, ptr @pointers, i32 %place
  %pointer = load volatile ptr, ptr %at
  ret ptr %pointer
}

attributes #0 = { nounwind minsize optsize }
attributes #1 = { nounwind minsize optsize noinline }
