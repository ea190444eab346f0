// What training asks of the tokens and the counts besides sampling. All sums are integers, and so
// equal to the CPU's. `one` is the fixed-point number 1.

// Gives each token a first topic: from its word's `known` counts, or if it has none, uniformly.
KERNEL draw_start(
    const i64* offsets, const i64* origins, const int* words, u16* topics,
    const int* __restrict__ known, const i64* __restrict__ known_totals, u64 key, int num_topics) {
    const i64 start = offsets[blockIdx.x], length = offsets[blockIdx.x + 1] - start;
    for (i64 i = LANE; i < length; i += 32) {
        const u64 bits = random_bits(key, origins[blockIdx.x] + i);
        const double number = (double)(i64)(bits >> 11) * (1.0 / 9007199254740992.0);
        const i64 word = words[start + i];
        int topic = (int)(number * num_topics);
        if (known_totals[word]) {
            const int* row = known + word * num_topics;
            i64 rest = (i64)(number * (double)known_totals[word]) - row[0];
            for (topic = 0; rest >= 0 && topic < num_topics - 1;) rest -= row[++topic];
        }
        topics[start + i] = (u16)topic;
    }
}

// Adds each token to the counts.
KERNEL tally(const int* words, const u16* topics, i64 rows, int* counts, int num_topics) {
    EACH_ROW(rows) atomicAdd(counts + (i64)words[i] * num_topics + topics[i], 1);
}

// Adds the counts to `sums`.
KERNEL add_counts(const int* __restrict__ counts, u64* sums, int num_terms, int num_topics) {
    EACH_ROW((i64)num_terms * num_topics) if (counts[i]) sums[i] += (u64)counts[i];
}

// Counts the cells that hold n > 0: in `frequencies` if n < 256, and otherwise by listing n.
KERNEL count_frequencies(
    const int* __restrict__ counts, u64* frequencies, int* large, u64* used,
    int num_terms, int num_topics) {
    __shared__ int in_block[256];
    for (int n = LANE; n < 256; n += 32) in_block[n] = 0;
    __syncwarp();
    EACH_ROW((i64)num_terms * num_topics) {
        const int n = counts[i];
        if (n >= 256) large[atomicAdd(used, 1ull)] = n;
        else if (n > 0) atomicAdd(&in_block[n], 1);
    }
    __syncwarp();
    for (int n = LANE; n < 256; n += 32) {
        if (in_block[n]) atomicAdd(frequencies + n, (u64)in_block[n]);
    }
}

// See Sampler.agreement_sums.
KERNEL sum_agreement(
    const i64* offsets, const int* words, const u16* topics, u64* sums,
    int num_topics, int window, i64 one) {
    const i64 start = offsets[blockIdx.x];
    const int length = (int)(offsets[blockIdx.x + 1] - start);
    words += start;
    topics += start;
    for (int i = LANE; i < length; i += 32) {
        const int low = max(i - window, 0), high = min(i + window + 1, length);
        int agreeing = 0;
        for (int n = low; n < high; ++n) agreeing += topics[n] == topics[i] && words[n] != words[i];
        const i64 agreement = (2 * agreeing + 1) * one / (2 * (high - low) - 1);
        atomicAdd(sums + (i64)words[i] * num_topics + topics[i], (u64)agreement);
    }
}

// See Sampler.passage_sums.
KERNEL sum_passages(
    const i64* offsets, const int* words, const u16* topics, u64* sums, u64* passages,
    int num_topics, i64 longest, i64 one) {
    __shared__ int uses[PADDED];
    const i64 first = offsets[blockIdx.x], length = offsets[blockIdx.x + 1] - first;
    const i64 parts = (length + longest - 1) / longest;
    for (i64 part = 0; part < parts; ++part) {
        const i64 start = first + length * part / parts, stop = first + length * (part + 1) / parts;
        count_topics(uses, topics + start, (int)(stop - start));
        int shares[SLOTS];
        EACH_SLOT shares[j] = (int)(uses[k] * one / (stop - start));
        for (i64 base = start; base < stop; base += 32) {
            // A lane looks back for its word. The warp then adds a row for each first occurrence.
            const int word = base + LANE < stop ? words[base + LANE] : -1;
            bool is_first = word >= 0;
            for (i64 n = base + LANE - 1; is_first && n >= start; --n) is_first = words[n] != word;
            if (is_first) atomicAdd(passages + word, 1ull);
            for (unsigned left = __ballot_sync(WARP, is_first); left; left &= left - 1) {
                u64* row = sums + (i64)__shfl_sync(WARP, word, __ffs(left) - 1) * num_topics;
                EACH_SLOT if (shares[j]) atomicAdd(row + k, (u64)shares[j]);
            }
        }
    }
}
