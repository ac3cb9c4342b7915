; Python's n // d for a 64-bit n and a 32-bit d, on a processor that divides only 32 bits.
; The caller has ruled out d = 0, and a quotient that does not fit.
define i64 @floor_divide_wide(i64 %n, i32 %d) noinline nounwind optsize {
start:
  ; Make the divisor positive. Then, for a negative n, n // d is ~(~n // d).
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

  %first_low = trunc i64 %dividend to i32
  %shifted = lshr i64 %dividend, 32
  %high = trunc i64 %shifted to i32
  %is_short = icmp eq i32 %high, 0
  br i1 %is_short, label %short, label %long

short:
  %short_quotient = udiv i32 %first_low, %divisor
  br label %done

long:
  ; Long division. Each step brings down as many bits as fit beside the remainder.
  %long_high = udiv i32 %high, %divisor
  %first_remainder = urem i32 %high, %divisor
  %largest_remainder = sub i32 %divisor, 1
  %at_least_16_bits = or i32 %largest_remainder, 65535
  %room = call i32 @llvm.ctlz.i32(i32 %at_least_16_bits, i1 true)
  br label %step

step:
  %left = phi i32 [32, %long], [%next_left, %step]
  %low = phi i32 [%first_low, %long], [%next_low, %step]
  %remainder = phi i32 [%first_remainder, %long], [%next_remainder, %step]
  %quotient = phi i32 [0, %long], [%next_quotient, %step]
  %bits = call i32 @llvm.umin.i32(i32 %room, i32 %left)
  %other_bits = sub i32 32, %bits
  %raised = shl i32 %remainder, %bits
  %brought_down = lshr i32 %low, %other_bits
  %partial = or i32 %raised, %brought_down
  %digit = udiv i32 %partial, %divisor
  %next_remainder = urem i32 %partial, %divisor
  %raised_quotient = shl i32 %quotient, %bits
  %next_quotient = or i32 %raised_quotient, %digit
  %next_low = shl i32 %low, %bits
  %next_left = sub i32 %left, %bits
  %is_last = icmp eq i32 %next_left, 0
  br i1 %is_last, label %done, label %step

done:
  %quotient_high = phi i32 [0, %short], [%long_high, %step]
  %quotient_low = phi i32 [%short_quotient, %short], [%next_quotient, %step]
  %wide_high = zext i32 %quotient_high to i64
  %wide_low = zext i32 %quotient_low to i64
  %placed_high = shl i64 %wide_high, 32
  %magnitude = or i64 %placed_high, %wide_low
  %result = xor i64 %magnitude, %sign
  ret i64 %result
}

declare i32 @llvm.ctlz.i32(i32, i1)
declare i32 @llvm.umin.i32(i32, i32)
