// Viterbi's forward pass: a block per sequence, and a thread per hidden state. It leaves the score
// of the best path to each state, and where that path came from at each step.
#define MOST 64

extern "C" __global__ void viterbi(const float *transitions, const float *emissions,
                                   const unsigned char *symbols, unsigned char *origins,
                                   float *scores, int states, int length)
{
    __shared__ float previous[MOST];

    int state = threadIdx.x, base = blockIdx.x * length;
    float score = 0.0f;
    for (int t = 0; t < length; t++) {
        previous[state] = score;
        __syncthreads();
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
        __syncthreads();
    }
    scores[blockIdx.x * states + state] = score;
}
