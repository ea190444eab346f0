// What all kernels share. A block is one warp, and lane l holds the topics l, l + 32, l + 64, ...
// So a row of counts is read in whole cache lines, and a lane keeps to its own shared-memory bank.
// SLOTS, the topics a lane holds, is set at compile time so that rows stay in registers.
// There are no headers, because NVRTC has no include path of its own.

typedef unsigned short u16;
typedef long long i64;
typedef unsigned long long u64;

#define KERNEL extern "C" __global__ void __launch_bounds__(32)
#define INLINE __device__ __forceinline__
#define LANE ((int)threadIdx.x)
#define WARP 0xffffffffu
#define PADDED (32 * SLOTS)

// Loops over this lane's slots j, which hold the topics k.
#define EACH_SLOT _Pragma("unroll") for (int j = 0, k = LANE; j < SLOTS; ++j, k += 32)

// Only the last slot can lie past the last topic.
INLINE bool is_topic(int j, int num_topics) {
    return j < SLOTS - 1 || 32 * j + LANE < num_topics;
}

// Reads a row of a (rows, topics) table, with zeros past the last topic.
template <typename T>
INLINE void load_row(T (&row)[SLOTS], const T* __restrict__ table, int index, int num_topics) {
    const T* first = table + (i64)index * num_topics;
    EACH_SLOT row[j] = is_topic(j, num_topics) ? first[k] : (T)0;
}

// Every lane gets the same bits, because each step adds the same two numbers in both partners.
template <typename T>
INLINE T warp_sum(T value) {
#pragma unroll
    for (int step = 16; step > 0; step >>= 1) value += __shfl_xor_sync(WARP, value, step);
    return value;
}

INLINE float row_sum(const float (&row)[SLOTS]) {
    float sum = 0.0f;
    EACH_SLOT sum += row[j];
    return warp_sum(sum);
}

// A bag's window is a sample of the rest of its document. This is the share that it covers.
INLINE float bag_share(int window, int length) {
    return fminf(1.0f, 2.0f * window / max(length - 1, 1));
}

// How many lanes before this one are in `mask`.
INLINE int rank_in(unsigned mask) { return __popc(mask & ((1u << LANE) - 1u)); }

// Sets a shared table to the number of times that each topic occurs in topics[:length].
INLINE void count_topics(int* table, const u16* topics, int length) {
    EACH_SLOT table[k] = 0;
    __syncwarp();
    for (int i = LANE; i < length; i += 32) atomicAdd(&table[topics[i]], 1);
    __syncwarp();
}
