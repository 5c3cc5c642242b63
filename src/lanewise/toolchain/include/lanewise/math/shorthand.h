// Short names for use inside math/. The first reading defines them and the second removes them.
#ifndef __LW_SHORTHAND
#define __LW_SHORTHAND

#define FUNCTION __LW_INLINE __LW_HOST_TOO __attribute__((overloadable))
#define FMA(a, b, c) __builtin_elementwise_fma((real)(a), (real)(b), (real)(c))
#define ABS __builtin_elementwise_abs
#define SQRT __builtin_elementwise_sqrt
#define RINT __builtin_elementwise_rint
#define COPYSIGN(magnitude, sign) __builtin_elementwise_copysign((real)(magnitude), sign)
#define RARELY(condition) __builtin_expect(condition, 0)
#ifdef __OPENCL_C_VERSION__
#define BITS(x) __builtin_astype((real)(x), word)
#define REAL(bits) __builtin_astype((word)(bits), real)
#else
#define BITS(x) __builtin_bit_cast(word, (real)(x))
#define REAL(bits) __builtin_bit_cast(real, (word)(bits))
#endif

#define MANTISSA PICK(23, 52)
#define BIAS PICK(127, 1023)
#define SIGN_SHIFT PICK(31, 63)
#define INF ((real)__builtin_inff())
#define NOT_A_NUMBER ((real)__builtin_nanf(""))
#define SMALLEST_NORMAL PICK(0x1p-126f, 0x1p-1022)
// Adding this rounds a number to an integer, which then stands in the low bits of the sum.
#define ROUNDER PICK(0x1.8p23f, 0x1.8p52)


#else
#undef FUNCTION
#undef FMA
#undef ABS
#undef SQRT
#undef RINT
#undef COPYSIGN
#undef RARELY
#undef BITS
#undef REAL
#undef MANTISSA
#undef BIAS
#undef SIGN_SHIFT
#undef INF
#undef NOT_A_NUMBER
#undef SMALLEST_NORMAL
#undef ROUNDER
#undef real
#undef word
#undef signed_word
#undef pair
#undef PICK
#undef IS_DOUBLE
#endif
