; What joins translated code to MicroPython. `word` stands for an integer as wide as a pointer.
; The numbers given to @function are places in mp_fun_table: see MicroPython's py/nativeglue.h.

; The .mpy loader fills in the addresses of mp_fun_table, of the name "call", and of the trap code.
@pointers = hidden externally_initialized constant [3 x ptr] zeroinitializer, align 8

declare i64 @dispatch(ptr, i32, i32, i32, i32)

; The module's only function. Its first call is the import, and stores it under the name "call".
; Any later one is call(block, operation, ...). The operation is 256 times an offset in the block,
; plus a method's number or one of the special numbers that `eelfw.boards.compiled` names.
define ptr @entry(ptr %self, word %count, word %named, ptr %arguments) #0 section ".text.entry" {
  %is_import = icmp eq word %count, 0
  br i1 %is_import, label %import, label %decode
import:
  %names = call ptr @pointer(i32 1)
  %short_name = load i16, ptr %names
  %name = zext i16 %short_name to word
  %store_global = call ptr @function(i32 13)
  call void %store_global(word %name, ptr %self)
  %none = call ptr @function(i32 0)
  ret ptr %none
decode:
  %block_object = load ptr, ptr %arguments
  %from_object = call ptr @function(i32 3)
  %block = call ptr %from_object(ptr %block_object, word 4)
  %operation = call i32 @argument(ptr %arguments, word %count, word 1)
  %offset = lshr i32 %operation, 8
  %at = getelementptr i8, ptr %block, i32 %offset
  %method = and i32 %operation, 255
  %rest = getelementptr ptr, ptr %arguments, i32 2
  switch i32 %method, label %run [
    i32 255, label %read
    i32 254, label %write
    i32 253, label %bytes
    i32 252, label %take_trap
    i32 251, label %bind
    i32 250, label %guard
  ]
write:  ; A number is read or written in a single access, so an interrupt never sees half of it.
  %new_number = call i32 @argument(ptr %arguments, word %count, word 2)
  store volatile i32 %new_number, ptr %at
  br label %read
read:
  %number = load volatile i32, ptr %at
  br label %return
bytes:  ; A bytearray that shares its memory with the array at that offset.
  %length = load i32, ptr %at
  %wide_length = call word @to_word(i32 %length)
  %first = getelementptr i32, ptr %at, i32 1
  %new_bytearray = call ptr @function(i32 59)
  %bytearray = call ptr %new_bytearray(word %wide_length, ptr %first)
  ret ptr %bytearray
take_trap:
  %code_at = call ptr @pointer(i32 2)
  %code = load volatile i32, ptr %code_at
  store volatile i32 0, ptr %code_at
  br label %return
bind:  ; This function, with the remaining arguments as its first. Calling that allocates nothing.
  %closed_count = sub word %count, 2
  %new_closure = call ptr @function(i32 43)
  %closure = call ptr %new_closure(ptr %self, word %closed_count, ptr %rest)
  ret ptr %closure
guard:
  call void @run_guarded(ptr %at, ptr %rest)
  br label %return
run:
  %a = call i32 @argument(ptr %arguments, word %count, word 2)
  %b = call i32 @argument(ptr %arguments, word %count, word 3)
  %c = call i32 @argument(ptr %arguments, word %count, word 4)
  %result = call i64 @dispatch(ptr %at, i32 %method, i32 %a, i32 %b, i32 %c)
  %value = trunc i64 %result to i32
  br label %return
return:
  %answer = phi i32 [%number, %read], [%code, %take_trap], [0, %guard], [%value, %run]
  %answer_object = call ptr @mp_from_int(i32 %answer)
  ret ptr %answer_object
}

; The arguments are a method's number, and a function that is called with the exception if the
; method raises one. This is MicroPython's try and except: nlr_push returns again after a raise.
define internal void @run_guarded(ptr %owner, ptr %arguments) #1 {
  %buffer = alloca [20 x ptr]  ; an nlr_buf_t, whose second word gets the exception
  %nlr_push = call ptr @function(i32 32)
  %has_raised = call i32 %nlr_push(ptr %buffer) returns_twice
  %is_first_return = icmp eq i32 %has_raised, 0
  br i1 %is_first_return, label %try, label %except
try:
  %method = call i32 @argument(ptr %arguments, word 1, word 0)
  call i64 @dispatch(ptr %owner, i32 %method, i32 0, i32 0, i32 0)
  %nlr_pop = call ptr @function(i32 33)
  call void %nlr_pop()
  ret void
except:
  %handler_at = getelementptr ptr, ptr %arguments, i32 1
  %handler = load ptr, ptr %handler_at
  %exception_at = getelementptr ptr, ptr %buffer, i32 1
  %call = call ptr @function(i32 27)
  call ptr %call(ptr %handler, word 1, ptr %exception_at)
  ret void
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

; On the stm32 and unix ports, an integer of up to 31 bits is the object 2 * n + 1.
define ptr @mp_from_int(i32 %number) #1 {
  %pair = call {i32, i1} @llvm.sadd.with.overflow.i32(i32 %number, i32 %number)
  %is_large = extractvalue {i32, i1} %pair, 1
  br i1 %is_large, label %large, label %small
small:
  %doubled = extractvalue {i32, i1} %pair, 0
  %tagged = or i32 %doubled, 1
  %wide = call word @to_word(i32 %tagged)
  %small_object = inttoptr word %wide to ptr
  ret ptr %small_object
large:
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
  %is_small = ptrtoint ptr %object to i1
  br i1 %is_small, label %small, label %other
small:
  %tagged = ptrtoint ptr %object to word
  %wide = ashr word %tagged, 1
  %address = inttoptr word %wide to ptr
  %small_number = ptrtoint ptr %address to i32
  ret i32 %small_number
other:
  %from_object = call ptr @function(i32 3)
  %number = call i32 %from_object(ptr %object, word 2)
  ret i32 %number
}

; A list is its type, its capacity, its length and its items. MicroPython indexes anything else,
; and takes the third argument, MP_OBJ_SENTINEL, as the request for a load.
define ptr @mp_item(ptr %object, i32 %index) #1 {
  %tag = ptrtoint ptr %object to i2
  %is_in_memory = icmp eq i2 %tag, 0
  br i1 %is_in_memory, label %check_type, label %other
check_type:
  %type = load ptr, ptr %object
  %list_type = call ptr @function(i32 75)
  %is_list = icmp eq ptr %type, %list_type
  br i1 %is_list, label %check_index, label %other
check_index:
  %length_at = getelementptr ptr, ptr %object, i32 2
  %length = load i32, ptr %length_at
  %is_inside = icmp ult i32 %index, %length
  br i1 %is_inside, label %list, label %other
list:
  %items_at = getelementptr ptr, ptr %object, i32 3
  %items = load ptr, ptr %items_at
  %item_at = getelementptr ptr, ptr %items, i32 %index
  %list_item = load ptr, ptr %item_at
  ret ptr %list_item
other:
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

; An argument that was not given is 0.
define internal i32 @argument(ptr %arguments, word %count, word %place) #1 {
  %is_given = icmp ult word %place, %count
  br i1 %is_given, label %given, label %absent
given:
  %at = getelementptr ptr, ptr %arguments, word %place
  %object = load ptr, ptr %at
  %number = call i32 @mp_to_int(ptr %object)
  ret i32 %number
absent:
  ret i32 0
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
