// Exact Gibbs sampling, a warp to a document. The word-topic counts are only read, so the result
// does not depend on the order in which blocks run. Tokens come in tiles of 32, one to a lane, so
// that their loads, stores and random numbers cost a 32nd each.
//
// Block b has the tokens offsets[b]:offsets[b + 1], which start at origins[b] in the whole corpus.
// `scales` is (4, topics): see scale_topics.

// The first 24 of the bits that the CPU draws: the SplitMix64 stream of `key`, at `token`.
INLINE float uniform(u64 key, i64 token) {
    u64 bits = key + (u64)token * 0x9E3779B97F4A7C15ull;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ull;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBull;
    return (float)(unsigned)((bits ^ (bits >> 31)) >> 40) * (1.0f / 16777216.0f);
}

// Returns the topic at which the cumulative mass passes the share `number` of its total.
// `cumulative` runs over this lane's slots. Going lane by lane takes one scan, whatever K is.
INLINE int draw(const float (&cumulative)[SLOTS], float number, int num_topics) {
    float through = cumulative[SLOTS - 1];
#pragma unroll
    for (int step = 1; step < 32; step <<= 1) {
        const float before = __shfl_up_sync(WARP, through, step);
        if (LANE >= step) through += before;
    }
    const float target = number * __shfl_sync(WARP, through, 31);
    const float rest = target - (through - cumulative[SLOTS - 1]);
    int slot = 0;
    EACH_SLOT slot += cumulative[j] <= rest;
    // Rounding can carry the target past the last lane or slot that has a topic.
    slot = min(slot, (num_topics - 1 - LANE) / 32);
    const bool last = LANE == min(num_topics, 32) - 1;
    const unsigned passed = __ballot_sync(WARP, through > target || last);
    return __shfl_sync(WARP, 32 * slot + LANE, __ffs(passed) - 1);
}

// Only the lane that holds a topic touches its count, so no barrier is needed. -1 is no topic.
INLINE void add_to(int* table, int topic, int amount) {
    if (topic >= 0 && (topic & 31) == LANE) table[topic] += amount;
}

// Appends a row (word, was, topic) for each token of the tile that moved.
INLINE void record_moves(int* moves, u64* used, int word, int was, int topic) {
    const unsigned moved = __ballot_sync(WARP, topic != was);
    u64 first = 0;
    if (LANE == 0 && moved) first = atomicAdd(used, (u64)__popc(moved));
    first = __shfl_sync(WARP, first, 0);
    if (topic != was) {
        int* row = moves + 3 * (first + rank_in(moved));
        row[0] = word;
        row[1] = was;
        row[2] = topic;
    }
}

// context="hybrid", and "none" when strength is 0:
//     p(k) is proportional to (n_dk + strength m_k + alpha_k) (n_wk + eta) / (n_k + V eta)
// where m_k counts topic k in the window, and every count leaves the token itself out.
KERNEL sample_hybrid(
    const i64* offsets, const i64* origins, const int* words, u16* topics,
    const int* __restrict__ counts, const float* __restrict__ alpha,
    const float* __restrict__ scales, int* moves, u64* used,
    u64 key, int num_topics, int ordered, int window, float eta, float strength) {
    __shared__ int in_document[PADDED];
    __shared__ int in_window[PADDED];
    const i64 start = offsets[blockIdx.x], origin = origins[blockIdx.x];
    const int length = (int)(offsets[blockIdx.x + 1] - start);
    words += start;
    topics += start;
    const bool sliding = ordered && strength > 0.0f;
    const float window_weight = sliding ? strength : 0.0f;
    const float document_weight = ordered ? 1.0f : 1.0f + strength * bag_share(window, length);
    float prior[SLOTS], scale[SLOTS];
    load_row(prior, alpha, 0, num_topics);
    load_row(scale, scales, 0, num_topics);
    count_topics(in_document, topics, length);
    count_topics(in_window, topics, sliding ? min(window, length) : 0);

    for (int base = 0; base < length; base += 32) {
        const int mine = base + LANE;
        const bool live = mine < length;
        const int word = live ? words[mine] : 0, was = live ? topics[mine] : 0;
        const int entering = sliding && mine + window < length ? topics[mine + window] : -1;
        const int leaving = sliding && live && mine > window ? topics[mine - window - 1] : -1;
        const float number = uniform(key, origin + mine);
        int topic = was, row[SLOTS];
        load_row(row, counts, __shfl_sync(WARP, word, 0), num_topics);

        for (int t = 0; t < min(32, length - base); ++t) {
            const int old = __shfl_sync(WARP, was, t);
            const float old_scale = scales[num_topics + old];
            if (sliding) {
                // A token that leaves from within this tile has its new topic only in a register.
                const int lane = t > window ? t - window - 1 : t;
                const int left = __shfl_sync(WARP, t > window ? topic : leaving, lane);
                add_to(in_window, __shfl_sync(WARP, entering, t), 1);
                add_to(in_window, left, -1);
            }
            float cumulative[SLOTS], sum = 0.0f;
            EACH_SLOT {
                const int own = k == old;
                const float theta = document_weight * (in_document[k] - own) +
                                    window_weight * (in_window[k] - own) + prior[j];
                sum += theta * ((row[j] - own) + eta) * (own ? old_scale : scale[j]);
                cumulative[j] = sum;
            }
            // The next token's row arrives during the scan.
            load_row(row, counts, __shfl_sync(WARP, word, min(t + 1, 31)), num_topics);
            const int drawn = draw(cumulative, __shfl_sync(WARP, number, t), num_topics);
            if (drawn != old) {
                add_to(in_document, old, -1);
                add_to(in_document, drawn, 1);
                if (sliding) {
                    add_to(in_window, old, -1);
                    add_to(in_window, drawn, 1);
                }
                if (LANE == t) topic = drawn;
            }
        }
        __syncwarp();
        if (live) topics[mine] = (u16)topic;
        __syncwarp();
        record_moves(moves, used, word, was, topic);
    }
}

INLINE void pool(i64* pooled, const int* __restrict__ counts, int word, int sign, int num_topics) {
    int row[SLOTS];
    load_row(row, counts, word, num_topics);
    EACH_SLOT pooled[k] += sign * row[j];
}

// context="paper": draws by Equation 7 with the token's stored mu, then sets mu by Equation 6.
KERNEL sample_paper(
    const i64* offsets, const i64* origins, const int* words, u16* topics, float* weights,
    const int* __restrict__ counts, const float* __restrict__ alpha,
    const float* __restrict__ scales, int* moves, u64* used,
    u64 key, int num_topics, int ordered, int window, float eta, float gamma) {
    __shared__ int in_document[PADDED];
    __shared__ i64 pooled[PADDED];  // The counts of the window's words, the pivot included.
    const i64 start = offsets[blockIdx.x], origin = origins[blockIdx.x];
    const int length = (int)(offsets[blockIdx.x + 1] - start);
    const int reach = ordered ? window : length;
    words += start;
    topics += start;
    weights += start;
    count_topics(in_document, topics, length);
    EACH_SLOT pooled[k] = 0;
    for (int i = 0; i < min(reach, length); ++i) pool(pooled, counts, words[i], 1, num_topics);
    int repeats = 0;

    for (int base = 0; base < length; base += 32) {
        const int mine = base + LANE;
        const bool live = mine < length;
        const int word = live ? words[mine] : 0, was = live ? topics[mine] : 0;
        const float number = uniform(key, origin + mine);
        float weight = live ? weights[mine] : 0.0f;
        int topic = was;

        for (int t = 0; t < min(32, length - base); ++t) {
            const int i = base + t, pivot = words[i], old = __shfl_sync(WARP, was, t);
            if (i + reach < length) pool(pooled, counts, words[i + reach], 1, num_topics);
            if (i > reach) pool(pooled, counts, words[i - reach - 1], -1, num_topics);
            const int low = max(i - reach, 0), high = min(i + reach + 1, length);
            const int neighbours = high - low - 1;
            // Each copy of the pivot's word in the window also leaves the token itself out.
            if (ordered || i == 0 || pivot != words[i - 1]) {
                int copies = 0;
                for (int n = low + LANE; n < high; n += 32) copies += words[n] == pivot;
                repeats = warp_sum(copies) - 1;
            }
            const float stored = __shfl_sync(WARP, weight, t);
            const float mu = neighbours ? stored : 0.0f, share = 1.0f / max(neighbours, 1);

            int row[SLOTS];
            load_row(row, counts, pivot, num_topics);
            float global[SLOTS], local[SLOTS], cumulative[SLOTS], sum = 0.0f;
            EACH_SLOT {
                global[j] = local[j] = 0.0f;
                if (is_topic(j, num_topics)) {
                    const int own = k == old;
                    global[j] = (row[j] - own) + eta;
                    local[j] = (float)(pooled[k] - row[j] - own * repeats) * share + gamma;
                    const float phi = global[j] * scales[own * num_topics + k];  // Equation 4
                    const float pi = local[j] * scales[(2 + own) * num_topics + k];  // Equation 5
                    const float theta = (in_document[k] - own) + alpha[k];  // Equation 8
                    sum += theta * ((1.0f - mu) * phi + mu * pi);  // Equation 7
                }
                cumulative[j] = sum;
            }
            const int drawn = draw(cumulative, __shfl_sync(WARP, number, t), num_topics);
            add_to(in_document, old, -1);
            add_to(in_document, drawn, 1);

            float in_global = 0.0f, in_local = 0.0f;  // Equation 6
            EACH_SLOT {
                in_global = k == drawn ? global[j] : in_global;
                in_local = k == drawn ? local[j] : in_local;
            }
            in_global = __shfl_sync(WARP, in_global, drawn & 31);
            in_local = __shfl_sync(WARP, in_local, drawn & 31);
            in_global /= row_sum(global);
            in_local /= row_sum(local);
            if (LANE == t) {
                topic = drawn;
                weight = neighbours ? in_local / (in_global + in_local) : 0.0f;
            }
        }
        if (live) {
            topics[mine] = (u16)topic;
            weights[mine] = weight;
        }
        record_moves(moves, used, word, was, topic);
    }
}
