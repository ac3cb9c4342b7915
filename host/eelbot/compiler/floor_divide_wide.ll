; Python's n // d for a 64-bit n and a 32-bit d, on a processor that divides only 32 bits.
; The caller has ruled out d = 0, and a quotient that does not fit.
define i64 @floor_divide_wide(i64 %n, i32 %d) noinline nounwind optsize {
start:
  ; Most products fit 32 bits after all. For a negative n, n // d is ~(~n // d).
  %low = trunc i64 %n to i32
  %sign = ashr i32 %low, 31
  %shifted = lshr i64 %n, 32
  %high = trunc i64 %shifted to i32
  %fits = icmp eq i32 %high, %sign
  br i1 %fits, label %check_divisor, label %long

check_divisor:
  %is_positive = icmp sgt i32 %d, 0
  br i1 %is_positive, label %short, label %long

short:
  %dividend = xor i32 %low, %sign
  %magnitude = udiv i32 %dividend, %d
  %quotient = xor i32 %magnitude, %sign
  %result = sext i32 %quotient to i64
  ret i64 %result

long:
  %long_result = tail call i64 @long_division(i64 %n, i32 %d)
  ret i64 %long_result
}

define internal i64 @long_division(i64 %n, i32 %d) noinline nounwind optsize {
start:
  ; Make the divisor positive, and the dividend as above.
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
  %first_remainder = urem i32 %high, %divisor

  ; The rest is Knuth's algorithm D, with digits of 16 bits. It needs the divisor's top bit set.
  %shift = call i32 @llvm.ctlz.i32(i32 %divisor, i1 true)
  %normal_divisor = shl i32 %divisor, %shift
  %normal_high = call i32 @llvm.fshl.i32(i32 %first_remainder, i32 %low, i32 %shift)
  %normal_low = shl i32 %low, %shift
  %divisor_top = lshr i32 %normal_divisor, 16
  %divisor_rest = and i32 %normal_divisor, 65535
  br label %guess

guess:
  %is_last = phi i1 [false, %start], [true, %keep]
  %remainder = phi i32 [%normal_high, %start], [%next_remainder, %keep]
  %digits = phi i32 [%normal_low, %start], [%next_digits, %keep]
  %quotient = phi i32 [0, %start], [%next_quotient, %keep]
  %first_guess = udiv i32 %remainder, %divisor_top
  %top_remainder = urem i32 %remainder, %divisor_top
  %partial = call i32 @llvm.fshl.i32(i32 %top_remainder, i32 %digits, i32 16)
  %owed = mul i32 %first_guess, %divisor_rest
  %first_balance = sub i32 %partial, %owed
  %is_too_large = icmp ult i32 %partial, %owed
  br i1 %is_too_large, label %correct, label %keep

; The guess is at most two too large. Add the divisor back until the sum carries.
correct:
  %large_guess = phi i32 [%first_guess, %guess], [%smaller_guess, %correct]
  %short_balance = phi i32 [%first_balance, %guess], [%new_balance, %correct]
  %smaller_guess = sub i32 %large_guess, 1
  %new_balance = add i32 %short_balance, %normal_divisor
  %has_carried = icmp ult i32 %new_balance, %normal_divisor
  br i1 %has_carried, label %keep, label %correct

keep:
  %digit = phi i32 [%first_guess, %guess], [%smaller_guess, %correct]
  %next_remainder = phi i32 [%first_balance, %guess], [%new_balance, %correct]
  %raised_quotient = shl i32 %quotient, 16
  %next_quotient = or i32 %raised_quotient, %digit
  %next_digits = shl i32 %digits, 16
  br i1 %is_last, label %done, label %guess

done:
  %wide_high = zext i32 %quotient_high to i64
  %wide_low = zext i32 %next_quotient to i64
  %placed_high = shl i64 %wide_high, 32
  %magnitude = or i64 %placed_high, %wide_low
  %result = xor i64 %magnitude, %sign
  ret i64 %result
}

declare i32 @llvm.ctlz.i32(i32, i1)
declare i32 @llvm.fshl.i32(i32, i32, i32)
