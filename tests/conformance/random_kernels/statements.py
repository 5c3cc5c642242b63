"""Random statements that keep a kernel free of races, so that it has exactly one right result.

A statement is a list of parts, each a line or a nested body, and a body is a list of statements.
Removing any statement leaves a valid kernel: whatever must stay together is one statement.
"""

from dataclasses import dataclass, replace
from itertools import count

from .expressions import FIELDS, INPUTS, INTEGERS, REACH, Expressions, Index, Scope

SLOTS = 4  # elements of each output that a thread owns
OUTPUTS = ("u8", "u16", "i32", "u64", "f32")
ATOMICS = ("atomicAdd", "atomicMax", "atomicXor", "atomicOr", "atomicSub")
ROW = 41  # elements of `rows` that a thread owns
COUNTERS = 32  # for each of the atomics


@dataclass(frozen=True)
class Place:
    """Where a statement stands, and so what it may do."""

    scope: Scope
    depth: int
    together: bool = False  # all of the block's threads that have not returned are here
    mask: str | None = None  # names exactly the lanes of the warp that are here
    jumps: tuple[str, ...] = ()  # break, continue and goto statements that are allowed
    returns: str | None = None  # the return statement, if it is allowed
    writes: tuple[str, ...] = ()  # statements with {value} and maybe {index} that change memory
    loops: int = 0

    def inside(self, **changes):
        return replace(self, depth=self.depth - 1, **changes)

    def diverged(self, mask=None):
        """Under a condition that differs between threads. A jump must not skip a rendezvous."""
        jumps = () if self.together or self.mask else self.jumps
        return self.inside(together=False, mask=mask, jumps=jumps)


class Statements(Expressions):
    def __init__(self, random, threads, shared, owned):
        super().__init__(random)
        self.threads = threads
        self.shared = shared  # access to each shared array, whose length is `threads`
        self.owned = owned  # for each output, the index of a thread's own element {slot}
        self.declarations = []
        self.numbers = count()

    def declare(self, kind, prefix):
        """A new variable. All are declared at the top, so that a goto may pass anywhere."""
        name = f"{prefix}{next(self.numbers)}"
        self.declarations.append(f"{kind} {name} = 0;")
        return name

    def body(self, place, most=3):
        return [self.statement(place) for _ in range(self.random.randint(1, most))]

    def statement(self, place):
        nests, loops = place.depth > 0, place.depth > 0 and place.loops < 3
        in_kernel = place.scope.inputs
        weights = {
            self.assign: 6,
            self.store: 4 * in_kernel,
            self.floating: 1 * in_kernel,
            self.record: 1 * in_kernel,
            self.atomic: 1 * in_kernel,
            self.own_row: 1 * in_kernel,
            self.walk: 1.5 * (loops and in_kernel and place.loops < 2),
            self.sweep: 2.5 * (loops and in_kernel and place.loops < 2),
            self.neighbours: 2 * in_kernel,
            self.swap: 0.7 * any(access[:3] == "own" for access, _ in place.scope.arrays),
            self.grid_stride: 1 * (loops and in_kernel and not place.loops),
            self.write: 4 * bool(place.writes),
            self.jump: 3 * bool(place.jumps),
            self.leave: 0.5 * bool(place.returns),
            self.branch: 4 * nests,
            self.switch: 1 * nests,
            self.skip: 1 * nests,
            self.loop: 4 * loops,
            self.tangled_loop: 0.25 * loops,
            self.assign_uniform: 2 * place.together,
            self.phase: 4 * (place.together and nests and bool(self._readable(place))),
            self.tree: 1 * (place.together and bool(self._readable(place))),
            self.collective: 4 * bool(place.mask),
            self.masked_branch: 2 * (nests and bool(place.mask)),
            self.masked_loop: 1 * (loops and bool(place.mask)),
            self.masked_leave: 0.4 * (place.together and bool(place.mask)),
        }
        return self.random.choices(list(weights), list(weights.values()))[0](place)

    def mix(self, place, value):
        """Fold a value into a variable, so that neither is lost."""
        name = self.random.choice(place.scope.variables)
        return self.pick(f"{name} ^= {value};", f"{name} = (u64){name} * 3 + (u64){value};")

    def assign(self, place):
        if self.chance(0.25):
            return [f"{self.random.choice(place.scope.variables)} = {self.value(place.scope)};"]
        return [self.mix(place, self.value(place.scope))]

    def assign_uniform(self, place):
        name = self.random.choice(place.scope.uniforms)
        if self.shared and self.chance(0.3):
            vote = self.pick("__syncthreads_count", "__syncthreads_and", "__syncthreads_or")
            result = f"{vote}({self.condition(place.scope)})"
            return [f"{name} += {result if 'count' in vote else f'{result} != 0'};"]
        return [f"{name} += {self.value(place.scope.uniform())};"]

    def store(self, place):
        kind, scope = self.pick(*OUTPUTS), place.scope
        slot = self.pick(self.random.randrange(SLOTS), f"({self.below(scope, SLOTS, 1)})")
        target = f"out_{kind}[{self.owned[kind].format(slot=slot)}]"
        if kind == "f32":
            return [f"{target} += (i16){self.value(scope)};"]
        if self.chance(0.2):
            return [self.mix(place, target)]
        return [f"{target} {self.pick('=', '^=', '^=')} {self.value(scope)};"]

    def floating(self, place):
        """Products are exact, so fusing them with the sum changes nothing."""
        name, value = self.pick("single", "wide"), self.value(place.scope, 1)
        return [
            self.pick(
                f"{name} += (i8){value} * 0.375f;",
                f"{name} = {name} * 0.5f - (u8){value};",
                f"{name} += sqrtf((u16){value});",
                self.mix(place, f"(i32){name}"),
                self.mix(place, f"({name} < (i8){value})"),
            )
        ]

    def record(self, place):
        index, value = self.index(place.scope), self.value(place.scope, 1)
        return [
            self.pick(
                f"record = mid_record[{index}];",
                f"record.{self.pick(*FIELDS)} ^= {value};",
                f"record = stir(record, {value});",
                "out_record[gid] = record;",
                f"cursor = {self.pick('mid_i32', '(const i32 *)mid_u64')} + {index} / 2;",
                self.mix(place, f"cursor[{index} / 2]"),
            )
        ]

    def atomic(self, place):
        """Each counter meets one kind of atomic, so the order does not matter."""
        if self.chance(0.2):
            return [
                "{ u32 ticket = atomicAdd(tickets, 1u); atomicAdd(tickets + 1, ticket * ticket); }"
            ]
        kind, slot = self.random.randrange(len(ATOMICS)), self.below(place.scope, COUNTERS, 1)
        counters = self.pick("counters", "counters", "counters", "counters_again")
        address = f"{counters} + {kind * COUNTERS} + ({slot})"
        return [f"{ATOMICS[kind]}({address}, (u32){self.value(place.scope, 1)});"]

    def own_row(self, place, column=None):
        """`rows_again` is the same array as `rows`, and must show what was done through that."""
        at = f"gid * {ROW} + ({column or self.below(place.scope, ROW)})"
        value = f"(u32){self.value(place.scope, 1)}"
        return [
            self.pick(
                f"rows[{at}] ^= {value};",
                f"atomicAdd(&rows[{at}], {value});",
                self.mix(place, f"rows[{at}]"),
                self.mix(place, f"rows_again[{at}]"),
            )
        ]

    def walk(self, place):
        """A longer loop, in which each thread reads along a row of its own."""
        k, name, scope = self.declare("int", "k"), self.pick(*INPUTS), place.scope
        length = self.pick(ROW - 1, f"{ROW - 8} + m % 8", f"({self.below(scope, ROW, 1)})")
        row = f"({self.below(scope, 200, self.pick(0, 0, 1))})"
        start = self.pick(f"{row} * {ROW}", f"{row} * m", f"{2 * REACH} - ({row} + 1) * ({length})")
        first, end = self.declare("int", "first"), self.declare("int", "end")
        inner = self._iterating(place.diverged(), k, ROW - 2, False)
        body = [[self.mix(place, f"(i32)in_{name}[{first} + {k}]")]]
        body += [
            self.own_row(inner, self.pick(k, f"{k} + 1")) for _ in range(self.pick(0, 0, 1, 3))
        ]
        body += self.body(inner, 1) if self.chance(0.3) else []
        self.random.shuffle(body)
        header = f"for ({k} = 0; {k} < {end}; {k}++) {{"
        return [f"{first} = {start}, {end} = {length};", header, body, "}"]

    def sweep(self, place):
        """Loops whose indices are sums of their counters, and so can be checked ahead."""
        scope, headers, terms = place.scope, [], [f"{self.index(place.scope, 1)} / 2"]
        if self.chance(0.7):
            terms = [str(self.random.choice([i for i in scope.indices if i.high < REACH // 2]))]
        for _ in range(self.pick(1, 1, 2)):
            k, step = self.declare(self.pick("int", "int", "u32", "i64"), "k"), self.pick(1, 2, 3)
            end = f"({self.below(self.pick(scope, *[scope.uniform()] * 3), 14, 1)})"
            headers.append(
                self.pick(
                    f"for ({k} = 0; {k} < {end}; {k} += {step})",
                    f"for ({k} = m % 3; {k} <= m % 13; {k}++)",
                    f"for ({k} = m % 14; {k} > 0; {k}--)",
                    f"for ({k} = 0; {k} != {step} * (m % 5); {k} += {step})",
                    f"for ({k} = 1; {k} < m % 15 && {k} + gx < n; {k} += 1 + m % 2)",
                )
            )
            terms.append(f"(int){k} * {self.pick(1, 1, -1, 2, 17, 'm', '-m')}")
        at = " + ".join(terms)
        clamped = f"({at} < {REACH // 4} ? {at} : {REACH // 4})", f"({at} > 0 ? {at} : 0)"
        name = self.pick(*INPUTS)
        reads = (f"mid_{name}[{self.pick(at, at, *clamped)}]", f"in_{name}[{REACH} + {at}]")
        reads += (f"in_{name}[{2 * REACH - 1} - ({clamped[1]})]", f"in_{name}[{clamped[1]}]")
        body = [[self.mix(place, f"(i32){self.pick(*reads)}")] for _ in range(self.pick(1, 2))]
        if self.chance(0.3):
            body.append(self.own_row(place, f"{k} + {self.pick(0, 1, 20)}"))
        if self.chance(0.3):
            body[-1] = [f"if (mid_u8[{at}] & 1) {{", [body[-1]], "}"]
        return [" ".join(headers) + " {", body, "}"]

    def neighbours(self, place):
        """Adjacent elements, which become one access."""
        count, name = self.pick(2, 2, 3, 4, 5, 8, 16), self.pick(*INPUTS)
        if self.chance(0.3):
            first, value = self.random.randint(0, ROW - count), self.value(place.scope, 1)
            stores = (f"rows[gid * {ROW} + {first + i}] = got * {i + 3};" for i in range(count))
            return [f"{{ u32 got = (u32){value}; {' '.join(stores)} }}"]
        stride = self.pick(1, count, count, 4, 16)
        at = f"({self.below(place.scope, (2 * REACH - count) // stride + 1)}) * {stride}"
        total = " + ".join(f"(u32)(i32)in_{name}[at + {i}] * {2 * i + 1}" for i in range(count))
        return [f"{{ int at = {at}; {self.mix(place, f'({total})')} }}"]

    def swap(self, place):
        return ["{ auto *was = own; own = spare, spare = was; }"]

    def grid_stride(self, place):
        k, limit = self.declare("int", "k"), self.pick("n", "3 * n", "5000", "77 * m")
        inner = self._iterating(place.diverged(), k, REACH - 1, False)
        update = f"strided[{k}] = strided[{k}] * 3 + (u32){self.value(inner.scope)};"
        body = [[update], *(self.body(inner, 2) if self.chance(0.6) else [])]
        return [f"for ({k} = gid; {k} < {limit}; {k} += total) {{", body, "}"]

    def write(self, place):
        template, length = self.random.choice(place.writes)
        index, value = self.below(place.scope, length), self.value(place.scope)
        return [template.format(index=index, value=value)]

    def steer(self, place):
        """A scope for a condition, and the place of the code under it."""
        if self.chance(0.6 if place.together else 0.25):
            return place.scope.uniform(), place.inside()
        return place.scope, place.diverged()

    def jump(self, place):
        scope = place.scope.uniform() if place.together or place.mask else place.scope
        return [f"if {self.condition(scope)} {self.random.choice(place.jumps)}"]

    def leave(self, place):
        conditions = f"{self.condition(place.scope)} && {self.condition(place.scope, 0)}"
        return [f"if ({conditions}) {place.returns}"]

    def branch(self, place):
        scope, inner = self.steer(place)
        otherwise = ["} else {", self.body(inner)] if self.chance(0.5) else []
        return [f"if {self.condition(scope)} {{", self.body(inner), *otherwise, "}"]

    def switch(self, place):
        scope, inner = self.steer(place)
        inner = replace(inner, jumps=(*inner.jumps, "break;"))
        labels = [f"case {k}:" for k in self.random.sample(range(6), 3)] + ["default:"]
        self.random.shuffle(labels)
        parts = [f"switch ((u32){self.value(scope, 1)} % 6) {{"]
        for label in labels:
            parts += [label, self.body(inner, 1), self.pick("break;", "break;", ";")]
        return [*parts, "}"]

    def skip(self, place):
        """A label that the statements before it may jump to, from any depth."""
        label, inner = f"skip{next(self.numbers)}", self.steer(place)[1]
        inner = replace(inner, jumps=(*inner.jumps, f"goto {label};"))
        return ["{", self.body(inner), f"}} {label}:;"]

    def _iterating(self, inner, counter, last, uniform):
        indices = (*inner.scope.indices, *[Index(counter, 0, last, uniform)] * 4)
        scope, jumps = replace(inner.scope, indices=indices), (*inner.jumps, "break;", "continue;")
        return replace(inner, scope=scope, jumps=jumps, loops=inner.loops + 1)

    def loop(self, place):
        scope, inner = self.steer(place)
        k, last = self.declare("int", "k"), self.pick(2, 3, 5)
        trips = f"({self.below(scope, last + 1, 1)})"
        headers = [
            f"for ({k} = 0; {k} < {last}; {k}++) {{",
            f"for ({k} = 0; {k} < {trips}; {k}++) {{",
            f"for ({k} = {trips}; {k} > 0; {k} >>= 1) {{",
            f"for ({k} = {trips}; {k} <= {last} && {self.condition(scope, 0)}; {k} += 2) {{",
        ]
        # The variables and memory that a bound reads may change in the loop; its range does not.
        header, uniform = self.random.choice(headers), inner.together
        if not place.loops and self.chance(0.2):  # a hot kernel is compiled again for its m
            header, last = f"for ({k} = 0; {k} < m; {k}++) {{", 40
        if not (uniform or inner.mask) and "tid" in map(str, scope.indices) and self.chance(0.3):
            last = self.threads * 2 + self.random.randint(0, 9)
            header = f"for ({k} = tid; {k} <= {last}; {k} += threads) {{"
        parts = [header, self.body(self._iterating(inner, k, last, uniform)), "}"]
        return [*parts, self.mix(place, k)] if self.chance(0.4) else parts

    def tangled_loop(self, place):
        """A loop with a second entry, which makes the control flow irreducible."""
        scope, inner = self.steer(place)
        k = self.declare("int", "k")
        inner = self._iterating(inner, k, 3, inner.together)
        return [
            f"{k} = 0; if {self.condition(scope)} goto into_{k};",
            f"for (; {k} < ({self.below(scope, 4, 1)}); {k}++) {{",
            self.body(inner, 2),
            f"into_{k}:;",
            self.body(inner, 2),
            "}",
        ]

    def _readable(self, place):
        return [access for access, _ in place.scope.arrays if access in self.shared]

    def phase(self, place):
        """Between two barriers, a shared array is written without conflicts and not read."""
        access = self.random.choice(self._readable(place))
        own = access.format(self.pick("tid", "threads - 1 - tid", "(tid + m) % threads"))
        writes = [(f"{own} = {{value}};", 1), (f"{own} ^= {{value}};", 1)]
        if "u32" in access and self.chance(0.4):
            atomic = f"{self.pick(*ATOMICS)}(&{access.format('{index}')}, (u32){{value}});"
            writes = [(atomic, self.threads)]
        arrays = tuple(array for array in place.scope.arrays if array[0] != access)
        scope = replace(place.scope, arrays=arrays)
        inner = place.inside(scope=scope, jumps=(), writes=(*place.writes, *writes))
        body = [self.write(replace(inner, writes=writes)), *self.body(inner, 2)]
        return ["__syncthreads();", body, "__syncthreads();"]

    def tree(self, place):
        at, k = self.random.choice(self._readable(place)).format, self.declare("int", "k")
        return [
            "__syncthreads();",
            f"for ({k} = {self.pick(4, 32, 256)}; {k} > 0; {k} >>= 1) {{",
            f"  if (tid < {k} && tid + {k} < threads) {at('tid')} ^= {at(f'tid + {k}')};",
            "  __syncthreads();",
            "}",
        ]

    def collective(self, place):
        """What a shuffle reads from a lane that is not here is undefined, and is not used."""
        mask, scope, c = place.mask, place.scope, self.pick(1, 2, 3, 4, 8, 16)
        if self.chance(0.35):
            vote = self.pick("__ballot_sync", "!__any_sync", "!__all_sync")
            result = f"{vote}({mask}, {self.condition(scope)})"
            match = f"__match_any_sync({mask}, (u32){self.value(scope, 1)} % 3)"
            return [self.mix(place, self.pick(result, result, match))]
        kind, width = self.pick("i32", "u32", "u64"), self.pick(32, 32, 16, 8)
        value, at = f"({kind}){self.value(scope, 1)}", self.below(scope, width, 1)
        call, source = self.pick(
            (f"__shfl_sync({mask}, {value}, {at}, {width})", f"lane / {width} * {width} + ({at})"),
            (f"__shfl_xor_sync({mask}, {value}, {c})", f"lane ^ {c}"),
            (
                f"__shfl_up_sync({mask}, {value}, {c}, {width})",
                f"lane % {width} >= {c} ? lane - {c} : lane",
            ),
            (
                f"__shfl_down_sync({mask}, {value}, {c}, {width})",
                f"lane % {width} + {c} < {width} ? lane + {c} : lane",
            ),
            (f"through_shared({mask}, mailbox, tid, {value}, {c})", f"lane ^ {c}"),
        )
        use = self.mix(place, "got")
        return [f"{{ {kind} got = {call}; if ({mask} >> ({source}) & 1) {use} }}"]

    def masked_branch(self, place):
        mask, test = self.declare("u32", "mask"), self.condition(place.scope)
        return [
            f"{mask} = __ballot_sync({place.mask}, {test});",
            f"if ({mask} >> lane & 1) {{",
            self.body(place.diverged(mask)),
            "} else {",
            self.body(place.diverged(f"({place.mask} & ~{mask})"), 2),
            "}",
        ]

    def masked_loop(self, place):
        mask, k = self.declare("u32", "mask"), self.declare("int", "k")
        return [
            f"for ({k} = 0, {mask} = {place.mask};; {k}++) {{",
            f"  {mask} = __ballot_sync({mask}, {k} < ({self.below(place.scope, 5, 1)}));",
            f"  if (!({mask} >> lane & 1)) break;",
            self.body(self._iterating(place.diverged(mask), k, 3, False)),
            "}",
        ]

    def masked_leave(self, place):
        conditions = f"{self.condition(place.scope)} || {self.condition(place.scope, 0)}"
        return [f"live = __ballot_sync(live, {conditions}); if (!(live >> lane & 1)) return;"]

    def function(self, name, callable_functions):
        """A device function of two integers, as a statement."""
        outer, self.declarations = self.declarations, []
        indices = (Index("(int)(a & 15)", 0, 15), Index("3", 3, 3, uniform=True))
        scope = Scope(indices, ("a", "b"), functions=callable_functions, inputs=False)
        body = self.body(Place(scope, 2, returns="return b;"))
        locals_, self.declarations = self.declarations, outer
        kinds = [self.pick(*INTEGERS) for _ in range(3)]
        inline = self.pick("__forceinline__", "__noinline__", "")
        return [
            f"__device__ {inline} {kinds[0]} {name}({kinds[1]} a, {kinds[2]} b) {{",
            f"  const int m = 3; {' '.join(locals_)}",
            body,
            "  return a ^ b;",
            "}",
        ]
