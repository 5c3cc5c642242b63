// test_corpus.py says how these kernels are launched and marked.

__kernel void rounded_up_range(__global float *out, int n) {
    if (FAULTY || get_global_id(0) < n) out[get_global_id(0)] = 1;  // finds: out-of-bounds
}

__kernel void local_halo(__global const float *in, __global float *wide) {
    __local float tile[64];
    int t = get_local_id(0);
    tile[t] = in[t];
    barrier(CLK_LOCAL_MEM_FENCE);
    float left = FAULTY || t ? tile[t - 1] : 0;  // finds: out-of-bounds
    wide[get_global_id(0)] = left;
}

__kernel void local_argument_too_small(__local float *scratch, __local float *spare) {
    if (FAULTY || get_local_id(0) < 32) scratch[get_local_id(0)] = 1;  // finds: out-of-bounds
}

__constant int primes[4] = {2, 3, 5, 7};

__kernel void constant_table(__global float *wide) {
    int prime = primes[get_local_id(0) % (4 + FAULTY)];  // finds: out-of-bounds
    wide[get_global_id(0)] = prime;
}

__kernel void private_array(__global float *wide) {
    float window[3];
    for (int k = 0; k < 3 + FAULTY; k++) window[k] = k;  // finds: out-of-bounds
    wide[get_global_id(0)] = window[get_local_id(0) % 3];
}

__kernel void cast_in_place_of_vload(__global const float *in, __global float *wide) {
    float4 four = FAULTY ? *(__global const float4 *)(in + 1) : vload4(0, in + 1);  // finds: misaligned
    wide[get_global_id(0)] = four.x + four.w;
}

__kernel void unwritten_buffer(__global const float *blank, __global const float *in, __global float *wide) {
    wide[get_global_id(0)] = 2 * (FAULTY ? blank : in)[get_local_id(0)];  // finds: uninitialized
}

__kernel void unwritten_local(__global float *wide) {
    __local float4 colours[64];
    if (!FAULTY || get_local_id(0) < 32) colours[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 colour = colours[63 - get_local_id(0)];  // finds: uninitialized
    wide[get_global_id(0)] = colour.y;
}

__kernel void reduction_without_barrier(__global const float *in) {
    __local float sums[64];
    int t = get_local_id(0);
    sums[t] = in[t];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 32; step; step /= 2) {
        if (t < step) sums[t] += sums[t + step];  // finds: race
        if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE);
    }
}

__kernel void barrier_for_the_other_space(__global float *wide, __global float *out) {
    wide[get_global_id(0)] = 1;  // finds: race
    barrier(FAULTY ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) out[get_group_id(0)] = wide[get_global_id(0) + 1];  // finds: race
}

__kernel void groups_add_to_one_total(__global int *counts) {
    if (get_local_id(0) != 0) return;
    if (FAULTY) *counts += 1;  // finds: race
    else atomic_inc(counts);
}

// Unlike CUDA, OpenCL needs every work-item of the group at a barrier.
__kernel void return_before_a_barrier(int n) {
    if (FAULTY && get_global_id(0) >= n) return;
    barrier(CLK_LOCAL_MEM_FENCE);  // finds: barrier
}
