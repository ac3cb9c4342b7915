; Arithmetic on 64 bits, for a processor of 32. It is linked in after optimising, which would turn
; it into longer code.

; a * b >> bits, for 0 < bits < 32. The flag says that it does not fit 32 bits.
define {i32, i1} @shifted_product(i32 %a, i32 %b, i32 %bits) alwaysinline {
  %wide_a = sext i32 %a to i64
  %wide_b = sext i32 %b to i64
  %product = mul i64 %wide_a, %wide_b
  %low = trunc i64 %product to i32
  %upper = lshr i64 %product, 32
  %high = trunc i64 %upper to i32
  %result = call i32 @llvm.fshr.i32(i32 %high, i32 %low, i32 %bits)
  %excess = ashr i32 %high, %bits
  %sign = ashr i32 %result, 31
  %is_too_large = icmp ne i32 %excess, %sign
  %half = insertvalue {i32, i1} poison, i32 %result, 0
  %pair = insertvalue {i32, i1} %half, i1 %is_too_large, 1
  ret {i32, i1} %pair
}

; Python's n // d for a 64-bit n and a 32-bit d.
; The caller has ruled out d = 0, and a quotient that does not fit 64 bits.
; For a negative n and a positive d, n // d is ~(~n // d), and ~n is not negative.
define i64 @floor_divide_wide(i64 %n, i32 %d) #0 {
start:
  %fits = call i1 @fits(i64 %n)
  br i1 %fits, label %check_divisor, label %long
check_divisor:
  %is_positive = icmp sgt i32 %d, 0
  br i1 %is_positive, label %short, label %long
short:
  %quotient = call i32 @short_division(i64 %n, i32 %d)
  %wide_quotient = sext i32 %quotient to i64
  ret i64 %wide_quotient
long:
  %long_quotient = tail call i64 @wide_division(i64 %n, i32 %d)
  ret i64 %long_quotient
}

; The same for a site (see `sites.py`). It traps unless the quotient fits 32 bits.
define i32 @checked_divide(i64 %n, i32 %d) #0 {
start:
  %fits = call i1 @fits(i64 %n)
  br i1 %fits, label %check_divisor, label %long
check_divisor:
  %is_positive = icmp sgt i32 %d, 0
  br i1 %is_positive, label %short, label %long
short:
  %quotient = call i32 @short_division(i64 %n, i32 %d)
  ret i32 %quotient
long:  ; A jump keeps the return address, and the short way then needs no stack.
  %long_quotient = musttail call i32 @checked_division(i64 %n, i32 %d)
  ret i32 %long_quotient
}

; Most products fit 32 bits after all.
define i1 @fits(i64 %n) alwaysinline {
  %low = trunc i64 %n to i32
  %extended = sext i32 %low to i64
  %fits = icmp eq i64 %extended, %n
  ret i1 %fits
}

define i32 @short_division(i64 %n, i32 %d) alwaysinline {
  %low = trunc i64 %n to i32
  %sign = ashr i32 %low, 31
  %dividend = xor i32 %low, %sign
  %magnitude = udiv i32 %dividend, %d
  %quotient = xor i32 %magnitude, %sign
  ret i32 %quotient
}

define i32 @checked_division(i64 %n, i32 %d) #0 {
start:
  %site = call ptr @llvm.returnaddress(i32 0)
  %sign = ashr i64 %n, 63
  %dividend = xor i64 %n, %sign
  %shifted = lshr i64 %dividend, 32
  %high = trunc i64 %shifted to i32
  %is_plain = icmp slt i32 %high, %d
  br i1 %is_plain, label %plain, label %wide
plain:
  %low = trunc i64 %dividend to i32
  %magnitude = call i32 @long_division(i32 %low, i32 %high, i32 %d)
  %low_sign = trunc i64 %sign to i32
  %plain_quotient = xor i32 %magnitude, %low_sign
  %plain_fits = icmp sge i32 %magnitude, 0
  br i1 %plain_fits, label %done, label %overflow
wide:
  %wide_quotient = call i64 @wide_division(i64 %n, i32 %d)
  %narrow_quotient = trunc i64 %wide_quotient to i32
  %fits = call i1 @fits(i64 %wide_quotient)
  br i1 %fits, label %done, label %overflow
done:
  %quotient = phi i32 [%plain_quotient, %plain], [%narrow_quotient, %wide]
  ret i32 %quotient
overflow:
  call void @mp_trap_at(ptr %site)
  unreachable
}

define i64 @wide_division(i64 %n, i32 %d) #0 {
  %d_is_negative = icmp slt i32 %d, 0
  %minus_d = sub i32 0, %d
  %divisor = select i1 %d_is_negative, i32 %minus_d, i32 %d
  %minus_n = sub i64 0, %n
  %signed = select i1 %d_is_negative, i64 %minus_n, i64 %n
  %n_is_negative = icmp slt i64 %n, 0
  %n_is_positive = icmp sgt i64 %n, 0
  %is_negative = select i1 %d_is_negative, i1 %n_is_positive, i1 %n_is_negative
  %sign = sext i1 %is_negative to i64
  %dividend = xor i64 %signed, %sign

  %low = trunc i64 %dividend to i32
  %shifted = lshr i64 %dividend, 32
  %high = trunc i64 %shifted to i32
  %quotient_high = udiv i32 %high, %divisor
  %remainder = urem i32 %high, %divisor
  %quotient_low = call i32 @long_division(i32 %low, i32 %remainder, i32 %divisor)
  %wide_high = zext i32 %quotient_high to i64
  %wide_low = zext i32 %quotient_low to i64
  %placed_high = shl i64 %wide_high, 32
  %magnitude = or i64 %placed_high, %wide_low
  %result = xor i64 %magnitude, %sign
  ret i64 %result
}

; Unsigned, with `high` less than the divisor. This is Knuth's algorithm D, with digits of 16 bits.
; It needs the divisor's top bit set.
define i32 @long_division(i32 %low, i32 %high, i32 %divisor) #0 {
  %shift = call i32 @llvm.ctlz.i32(i32 %divisor, i1 true)
  %normal_divisor = shl i32 %divisor, %shift
  %normal_high = call i32 @llvm.fshl.i32(i32 %high, i32 %low, i32 %shift)
  %normal_low = shl i32 %low, %shift
  %first = call {i32, i32} @digit(i32 %normal_high, i32 %normal_low, i32 %normal_divisor)
  %first_digit = extractvalue {i32, i32} %first, 0
  %remainder = extractvalue {i32, i32} %first, 1
  %last_digits = shl i32 %normal_low, 16
  %second = call {i32, i32} @digit(i32 %remainder, i32 %last_digits, i32 %normal_divisor)
  %second_digit = extractvalue {i32, i32} %second, 0
  %raised = shl i32 %first_digit, 16
  %quotient = or i32 %raised, %second_digit
  ret i32 %quotient
}

; Brings down the top half of `digits`. Returns the quotient's next digit, and the remainder.
define {i32, i32} @digit(i32 %remainder, i32 %digits, i32 %divisor) alwaysinline {
start:
  %divisor_top = lshr i32 %divisor, 16
  %divisor_rest = and i32 %divisor, 65535
  %guess = udiv i32 %remainder, %divisor_top
  %top_remainder = urem i32 %remainder, %divisor_top
  %partial = call i32 @llvm.fshl.i32(i32 %top_remainder, i32 %digits, i32 16)
  %owed = mul i32 %guess, %divisor_rest
  %balance = sub i32 %partial, %owed
  %is_too_large = icmp ult i32 %partial, %owed
  br i1 %is_too_large, label %correct, label %done
correct:  ; The guess is at most two too large. Add the divisor back until the sum carries.
  %large_guess = phi i32 [%guess, %start], [%smaller_guess, %correct]
  %short_balance = phi i32 [%balance, %start], [%new_balance, %correct]
  %smaller_guess = sub i32 %large_guess, 1
  %new_balance = add i32 %short_balance, %divisor
  %has_carried = icmp ult i32 %new_balance, %divisor
  br i1 %has_carried, label %done, label %correct
done:
  %digit = phi i32 [%guess, %start], [%smaller_guess, %correct]
  %next_remainder = phi i32 [%balance, %start], [%new_balance, %correct]
  %half = insertvalue {i32, i32} poison, i32 %digit, 0
  %pair = insertvalue {i32, i32} %half, i32 %next_remainder, 1
  ret {i32, i32} %pair
}

declare hidden void @mp_trap_at(ptr) noreturn nounwind
declare ptr @llvm.returnaddress(i32)
declare i32 @llvm.ctlz.i32(i32, i1)
declare i32 @llvm.fshr.i32(i32, i32, i32)
declare i32 @llvm.fshl.i32(i32, i32, i32)

attributes #0 = { nounwind minsize optsize noinline }
