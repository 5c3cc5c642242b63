"""Evaluates many C expressions over arrays in one kernel, and measures errors in ulps."""

import numpy as np

import lanewise as lw

CUDA_TYPES = {
    "float32": "float",
    "float64": "double",
    "int32": "int",
    "uint32": "unsigned",
    "int64": "long long",
    "uint64": "unsigned long long",
    "uint16": "unsigned short",
}


def evaluate(expressions, result, header="", **inputs):
    """Returns {expression: values}. An input has one row for all expressions, or one for each."""
    expressions = list(expressions)
    count = next(iter(inputs.values())).shape[-1]
    shape = len(expressions), count
    arrays = [np.ascontiguousarray(np.broadcast_to(a, shape)) for a in inputs.values()]
    types = {name: CUDA_TYPES[a.dtype.name] for name, a in inputs.items()}
    parameters = "".join(f"const {kind} *{name}_in, " for name, kind in types.items())
    loads = "".join(f"{kind} {name} = {name}_in[i]; " for name, kind in types.items())
    steps = "".join(f"{{ {loads} out[i] = {text}; i += {count}; }}\n" for text in expressions)
    module = lw.Module(f"""{header}
        extern "C" __global__ void apply({parameters} {CUDA_TYPES[np.dtype(result).name]} *out) {{
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i >= {count}) return;
            {steps}
        }}""")
    out = np.zeros(shape, result)
    module["apply"][-(-count // 16), 16](*arrays, out)
    return dict(zip(expressions, out, strict=True))


def special_values(dtype):
    info = np.finfo(dtype)
    values = [0, 0.5, 1, 2, 3, np.inf, info.max, info.smallest_normal, info.smallest_subnormal]
    return np.array([*values, *(-float(v) for v in values), np.nan], dtype)


def any_floats(rng, dtype, count):
    """Every exponent is as likely as any other. NaNs are quiet."""
    x = np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype).copy()
    x[np.isnan(x)] = np.nan
    return x


def ulps(got, expected):
    """How many floats lie between each pair. A wrong NaN, infinity or zero's sign is far off."""
    with np.errstate(all="ignore"):
        expected = np.asarray(expected).astype(got.dtype)

    def rank(x):
        steps = np.abs(x).view(f"i{x.itemsize}").astype(np.int64)
        return np.where(np.signbit(x), -steps, steps)

    distance = np.abs(rank(got) - rank(expected)).astype(float)
    far = (np.isnan(got) != np.isnan(expected)) | (np.signbit(got) != np.signbit(expected))
    far |= np.isinf(got) != np.isinf(expected)
    return np.where(np.isnan(got) & np.isnan(expected), 0, np.where(far, np.inf, distance))


def misses(errors, bound, *columns):
    """The first few cases past the bound, as rows that read well in a failure."""
    return [(errors[i], *(c[i] for c in columns)) for i in np.flatnonzero(errors > bound)[:3]]
