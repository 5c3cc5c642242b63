// Viterbi's forward pass: a work-group per sequence, and a work-item per hidden state. It leaves
// the score of the best path to each state, and where that path came from at each step.
#define MOST 64

__kernel void viterbi(__global const float *transitions, __global const float *emissions,
                      __global const uchar *symbols, __global uchar *origins,
                      __global float *scores, int states, int length)
{
    __local float previous[MOST];

    int state = get_local_id(0), base = get_group_id(0) * length;
    float score = 0.0f;
    for (int t = 0; t < length; t++) {
        previous[state] = score;
        barrier(CLK_LOCAL_MEM_FENCE);
        float best = -1e30f;
        int origin = 0;
        for (int from = 0; from < states; from++) {
            float candidate = previous[from] + transitions[from * states + state];
            if (candidate > best) {
                best = candidate;
                origin = from;
            }
        }
        score = best + emissions[symbols[base + t] * states + state];
        origins[(base + t) * states + state] = origin;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    scores[get_group_id(0) * states + state] = score;
}
