"""The parts of the language that are written in the language, once for every type and dialect.

Python floats are weak, so these compute in the precision of their arguments.
"""

import math
from typing import Any

from lanewise.language import api as lw
from lanewise.language.api import Intrinsic

__kernel_library__ = True

# What C offers and Python does not. `builtins` lowers them.
quotient = Intrinsic("quotient")  # rounds towards zero
remainder = Intrinsic("remainder")  # has the sign of the dividend
exponent_of = Intrinsic("exponent_of")  # floor(log2(abs(x)))
same_bits = Intrinsic("same_bits")
like = Intrinsic("like")  # like(x, y) is y as the type of x
copy_packet = Intrinsic("copy_packet")  # (target, source, their starts, count), in wide accesses


def call(function: Any, *arguments: Any) -> Any:
    return function(*arguments)


# Integers


def floor_divide(a: Any, b: Any) -> Any:
    if b == -1:  # C's division would trap on the most negative a
        return -a
    return quotient(a, b) - (remainder(a, b) != 0 and (a < 0) != (b < 0))


def modulo(a: Any, b: Any) -> Any:
    if 0 <= a < b:  # as it mostly is for a neighbour on a ring, and division is slow
        return a
    if b == -1:
        return 0
    left = remainder(a, b)
    return left + b if (left < 0 if b > 0 else left > 0) else left


def floor_divide_unsigned(a: Any, b: Any) -> Any:
    """For a signed operand with one that needs all 64 bits."""
    whole, left = divmod(lw.uint64(abs(a)), lw.uint64(abs(b)))
    return whole if (a < 0) == (b < 0) else -whole - (left != 0)


def modulo_unsigned(a: Any, b: Any) -> Any:
    size = lw.uint64(abs(b))
    left = lw.uint64(abs(a)) % size
    if left != 0 and (a < 0) != (b < 0):
        left = size - left
    return -left if b < 0 else left


def integer_power(base: Any, exponent: Any) -> Any:
    result = 1
    while exponent > 0:
        if exponent & 1:
            result *= base
        base *= base
        exponent >>= 1
    return result


def greatest_divisor(a: Any, b: Any) -> Any:
    x, y = lw.uint64(abs(a)), lw.uint64(abs(b))
    while y:
        x, y = y, x % y
    return x


def reverse_bits(x: Any) -> Any:
    x = (x & 0x55555555) << 1 | x >> 1 & 0x55555555
    x = (x & 0x33333333) << 2 | x >> 2 & 0x33333333
    x = (x & 0x0F0F0F0F) << 4 | x >> 4 & 0x0F0F0F0F
    x = (x & 0x00FF00FF) << 8 | x >> 8 & 0x00FF00FF
    return (x & 0xFFFF) << 16 | x >> 16


# Floats


def float_modulo(a: Any, b: Any) -> Any:
    left = math.fmod(a, b)
    if left == 0:
        return math.copysign(0.0, b)
    return left + b if (left < 0) != (b < 0) else left


def float_floor_divide(a: Any, b: Any) -> Any:
    """Agrees with `float_modulo`, which floor(a / b) does not: 1 // 0.1 is 9."""
    if b == 0:
        return a / b
    left = math.fmod(a, b)
    whole = (a - left) / b
    if left != 0 and (left < 0) != (b < 0):
        whole -= 1
    if whole == 0:
        return math.copysign(0.0, a / b)
    below = like(a, math.floor(whole))
    return below + 1 if whole - below > 0.5 else below


def round_to_digits(x: Any, digits: Any) -> Any:
    scale = like(x, 10.0 ** abs(digits))
    scaled = x * scale if digits >= 0 else x / scale
    if not math.isfinite(scaled):
        return x
    whole = like(x, round(scaled))
    if digits < 0:
        return whole * scale if whole != 0 else whole
    if abs(scaled - whole) == 0.5:  # a tie, unless the product was rounded to one
        error = lw.fma(x, scale, -scaled)
        if error != 0:
            whole = scaled + math.copysign(0.5, error)
    return whole / scale


def round_integer(x: Any, digits: Any) -> Any:
    if digits >= 0:
        return x
    scale = 10 ** min(-digits, 18)
    whole, left = divmod(x, scale)
    return (whole + (2 * left + (whole & 1) > scale)) * scale


def frexp(x: Any) -> Any:
    if x == 0 or not math.isfinite(x):
        return x, 0
    exponent = exponent_of(x) + 1
    return math.ldexp(x, -exponent), exponent


def modf(x: Any) -> Any:
    whole = like(x, math.trunc(x))
    return math.copysign(0.0 if math.isinf(x) else x - whole, x), whole


def sine_and_cosine(x: Any) -> Any:
    return math.sin(x), math.cos(x)


def is_close(a: Any, b: Any, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    gap = abs(a - b)
    return a == b or (math.isfinite(gap) and gap <= max(rel_tol * max(abs(a), abs(b)), abs_tol))


def sign(x: Any) -> Any:
    return like(x, (x > 0) - (x < 0)) if x == x else x


def maximum(a: Any, b: Any) -> Any:
    """NumPy's, which passes on a NaN."""
    return a if a >= b or a != a else b


def minimum(a: Any, b: Any) -> Any:
    return a if a <= b or a != a else b


def nan_maximum(a: Any, b: Any) -> Any:
    return b if b > a or a != a else a


def nan_minimum(a: Any, b: Any) -> Any:
    return b if b < a or a != a else a


# Complex numbers. The inverse functions follow Kahan's "Branch Cuts for Complex Elementary
# Functions", which keeps the sign of zero on the cuts.


def complex_divide(p: Any, q: Any) -> Any:
    """Smith's method, which does not overflow on the way."""
    if abs(q.real) >= abs(q.imag):
        if q.real == 0:
            return complex(p.real / abs(q.real), p.imag / abs(q.real))
        ratio = q.imag / q.real
        scale = q.real + q.imag * ratio
        return complex((p.real + p.imag * ratio) / scale, (p.imag - p.real * ratio) / scale)
    ratio = q.real / q.imag
    scale = q.real * ratio + q.imag
    return complex((p.real * ratio + p.imag) / scale, (p.imag * ratio - p.real) / scale)


def complex_before(p: Any, q: Any, or_equal: Any) -> Any:
    """NumPy's order: by the real parts, then the imaginary ones."""
    if p.real == q.real:
        return p.imag <= q.imag if or_equal else p.imag < q.imag
    return p.real < q.real and p.imag == p.imag and q.imag == q.imag


def complex_power(p: Any, q: Any) -> Any:
    if q == 0:
        return like(p, 1)
    if p == 0 and q.real > 0:
        return like(p, 0)
    return complex_exp(q * complex_log(p))


def complex_phase(z: Any) -> Any:
    return math.atan2(z.imag, z.real)


def complex_polar(z: Any) -> Any:
    return abs(z), complex_phase(z)


def complex_rect(radius: Any, angle: Any) -> Any:
    if not math.isfinite(angle) and (radius == 0 or math.isinf(radius)):
        return complex(abs(radius), 0.0 if radius == 0 else math.nan)
    if angle == 0:
        return complex(radius, angle * math.copysign(1.0, radius))
    return complex(radius * math.cos(angle), radius * math.sin(angle))


def complex_exp(z: Any) -> Any:
    return complex_rect(math.exp(z.real), z.imag)


def complex_log(z: Any, base: Any = None) -> Any:
    natural = complex(math.log(abs(z)), complex_phase(z))
    return natural if base is None else natural / complex_log(base + 0j)


def complex_log10(z: Any) -> Any:
    natural = complex_log(z)
    return complex(natural.real / math.log(10), natural.imag / math.log(10))


def complex_log2(z: Any) -> Any:
    natural = complex_log(z)
    return complex(natural.real / math.log(2), natural.imag / math.log(2))


def complex_sqrt(z: Any) -> Any:
    if math.isinf(z.imag):
        return complex(math.inf, z.imag)
    if z == 0:
        return complex(0.0, z.imag)
    large = math.sqrt(abs(z.real) / 2 + abs(z) / 2)
    small = abs(z.imag) / (2 * large)
    if math.isinf(z.real) and z.real < 0:
        return complex(small, math.copysign(math.inf, z.imag))
    if z.real >= 0:
        return complex(large, math.copysign(small, z.imag))
    return complex(small, math.copysign(large, z.imag))


def _times(a: Any, b: Any) -> Any:
    """A product in which zero outweighs infinity and NaN."""
    if (a == 0 and not math.isfinite(b)) or (b == 0 and not math.isfinite(a)):
        return math.copysign(0.0, a) * math.copysign(1.0, b)
    return a * b


def _turned(function: Any, z: Any) -> Any:
    """-i f(iz), which makes a circular function of a hyperbolic one."""
    w = function(complex(-z.imag, z.real))
    return complex(w.imag, -w.real)


def complex_sinh(z: Any) -> Any:
    x, y = z.real, z.imag
    if math.isinf(x) and not math.isfinite(y):
        return complex(math.inf, math.nan * y)
    return complex(_times(math.sinh(x), math.cos(y)), _times(math.cosh(x), math.sin(y)))


def complex_cosh(z: Any) -> Any:
    x, y = z.real, z.imag
    if math.isinf(x) and not math.isfinite(y):
        return complex(math.inf, math.nan * y)
    return complex(_times(math.cosh(x), math.cos(y)), _times(math.sinh(x), math.sin(y)))


def complex_tanh(z: Any) -> Any:
    if math.isinf(z.real):
        return complex(math.copysign(1.0, z.real), _times(0.0, math.sin(2 * z.imag)))
    if z.imag == 0:
        return complex(math.tanh(z.real), z.imag)
    t, u, secant = math.tanh(z.real), math.tan(z.imag), 1 / math.cosh(z.real)
    scale = 1 + (t * u) ** 2
    return complex(t * (1 + u * u) / scale, u / scale * secant * secant)


def complex_sin(z: Any) -> Any:
    return _turned(complex_sinh, z)


def complex_cos(z: Any) -> Any:
    return complex_cosh(complex(-z.imag, z.real))


def complex_tan(z: Any) -> Any:
    return _turned(complex_tanh, z)


def complex_acos(z: Any) -> Any:
    if complex_isinf(z):
        return complex(math.atan2(abs(z.imag), z.real), -math.copysign(math.inf, z.imag))
    p = complex_sqrt(complex(1 - z.real, -z.imag))
    q = complex_sqrt(complex(1 + z.real, z.imag))
    angle = math.pi / 2 if z.real == 0 else 2 * math.atan2(p.real, q.real)
    return complex(angle, math.asinh(q.real * p.imag - q.imag * p.real))


def complex_acosh(z: Any) -> Any:
    w = complex_acos(z)
    return complex(abs(w.imag), math.copysign(w.real, z.imag))


def complex_asinh(z: Any) -> Any:
    if complex_isinf(z):
        return complex(math.copysign(math.inf, z.real), math.atan2(z.imag, abs(z.real)))
    if z.imag == 0:
        return complex(math.asinh(z.real), z.imag)
    p = complex_sqrt(complex(1 + z.imag, -z.real))
    q = complex_sqrt(complex(1 - z.imag, z.real))
    real = math.asinh(p.real * q.imag - q.real * p.imag)
    return complex(real, math.atan2(z.imag, p.real * q.real - p.imag * q.imag))


def complex_asin(z: Any) -> Any:
    return _turned(complex_asinh, z)


def complex_atanh(z: Any) -> Any:
    x, y = abs(z.real), z.imag
    if complex_isinf(z):
        angle = math.copysign(math.pi / 2, y) if y == y else y
        return complex(math.copysign(0.0, z.real), angle)
    real = 0.0 if x == 0 else math.log1p(4 * x / ((1 - x) ** 2 + y * y)) / 4
    return complex(math.copysign(real, z.real), math.atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2)


def complex_atan(z: Any) -> Any:
    return _turned(complex_atanh, z)


def complex_isnan(z: Any) -> Any:
    return math.isnan(z.real) or math.isnan(z.imag)


def complex_isinf(z: Any) -> Any:
    return math.isinf(z.real) or math.isinf(z.imag)


def complex_isfinite(z: Any) -> Any:
    return math.isfinite(z.real) and math.isfinite(z.imag)


# Arrays


def slice_span(start: Any, stop: Any, step: Any, extent: Any) -> Any:
    """The first position and the length of a slice."""
    low, high = (0, extent) if step > 0 else (-1, extent - 1)
    first, end = (low, high) if step > 0 else (high, low)
    if start is not None:
        first = min(max(start + extent if start < 0 else start, low), high)
    if stop is not None:
        end = min(max(stop + extent if stop < 0 else stop, low), high)
    return max(first, 0), len(range(first, end, step))


def resolve_shape(shape: Any, size: Any) -> Any:
    """Whether the shape suits that many elements, then its extents with any -1 worked out."""
    known, unknown, fits = 1, 0, True
    for extent in shape:
        unknown += extent == -1
        fits = fits and -1 <= extent <= max(size, 2**30)
        known = min(known * abs(extent), size + 1)
    missing = size // known if known > 0 else 0
    fits = fits and (known == size if unknown == 0 else unknown == 1 and known * missing == size)
    return fits, *[missing if extent == -1 else extent for extent in shape]


def fold(combine: Any, total: Any, items: Any, ndim: Any) -> Any:
    if ndim == 0:
        return combine(total, items[()])
    for item in items:
        total = combine(total, item) if ndim == 1 else fold(combine, total, item, ndim - 1)
    return total


def _total(array: Any, term: Any) -> Any:
    return fold(lambda total, x: total + term(x), 0, array, array.ndim)


def array_mean(array: Any) -> Any:
    return array.sum() / array.size


def array_var(array: Any) -> Any:
    mean = array_mean(array)
    return _total(array, lambda x: abs(x - mean) ** 2) / array.size


def array_std(array: Any) -> Any:
    return math.sqrt(array_var(array))


def array_count_nonzero(array: Any) -> Any:
    return _total(array, bool)


def array_nansum(array: Any) -> Any:
    return _total(array, lambda x: x if x == x else 0)


def array_nanprod(array: Any) -> Any:
    return fold(lambda total, x: total * x if x == x else total, 1, array, array.ndim)


def array_nanmean(array: Any) -> Any:
    return array_nansum(array) / _total(array, lambda x: x == x)


def _broadcast_row(operand: Any, ndim: Any, position: Any, length: Any) -> Any:
    if getattr(operand, "ndim", 0) < ndim:
        return operand
    if len(operand) != 1 and len(operand) != length:
        raise ValueError(f"an axis of {len(operand)} cannot be broadcast to {length}")
    return operand[position if len(operand) > 1 else 0]


def apply_to_arrays(function: Any, out: Any, *operands: Any) -> None:
    for k in range(len(out)):
        rows = [_broadcast_row(operand, out.ndim, k, len(out)) for operand in operands]
        if out.ndim == 1:
            out[k] = function(*rows)
        else:
            apply_to_arrays(function, out[k], *rows)


# Threads that work together, for devices that lack an instruction


def atomic_update(cell: Any, combine: Any, value: Any) -> Any:
    """Any atomic operation, from compare-and-swap. The first swap only reads."""
    old = lw.atomic.cas(cell, (), 0, 0)
    while True:
        new = like(old, combine(old, value))
        if same_bits(new, old):
            return old
        seen = lw.atomic.cas(cell, (), old, new)
        if same_bits(seen, old):
            return old
        old = seen


def increment(old: Any, limit: Any) -> Any:
    return 0 if old >= limit else old + 1


def decrement(old: Any, limit: Any) -> Any:
    return limit if old == 0 or old > limit else old - 1


def barrier_count(predicate: Any) -> Any:
    count = lw.shared.array(1, lw.int32)
    lw.syncthreads()
    count[0] = 0
    lw.syncthreads()
    if predicate:
        lw.atomic.add(count, 0, 1)
    lw.syncthreads()
    return count[0]


def matching_lanes(mask: Any, bits: Any) -> Any:
    lanes = 0
    for lane in range(lw.warpsize):
        lanes |= (lw.shfl_sync(mask, bits, lane) == bits) << lane
    return lanes & mask
