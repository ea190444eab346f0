// Deterministic inference and sense vectors, a warp to a document. cpu/inference.py has the steps.

// Copies the known tokens to `words`, and returns their number.
INLINE int gather_known(int* words, const int* tokens, int size) {
    int length = 0;
    for (int base = 0; base < size; base += 32) {
        const int word = base + LANE < size ? tokens[base + LANE] : -1;
        const unsigned known = __ballot_sync(WARP, word >= 0);
        if (word >= 0) words[length + rank_in(known)] = word;
        length += __popc(known);
    }
    __syncwarp();
    return length;
}

// Sets first[i] to the first position of words[i], and repeats[i] to the word's count there and to
// 0 elsewhere. `table` is a hash table of 2 * length positions. Which lane wins a cell can vary,
// but the least position of a word cannot.
INLINE void count_repeats(int* first, int* repeats, int* table, const int* words, int length) {
    for (int i = LANE; i < 2 * length; i += 32) table[i] = -1;
    for (int i = LANE; i < length; i += 32) repeats[i] = 0;
    __syncwarp();
    for (int i = LANE; i < length; i += 32) {
        int cell = (int)(((u64)((unsigned)words[i] * 0x9E3779B9u) * (u64)(2 * length)) >> 32);
        for (;;) {
            const int found = atomicCAS(table + cell, -1, i);
            if (found < 0 || words[found] == words[i]) break;
            cell = cell + 1 < 2 * length ? cell + 1 : 0;
        }
        atomicMin(table + cell, i);
        first[i] = cell;
    }
    __syncwarp();
    for (int i = LANE; i < length; i += 32) {
        first[i] = table[first[i]];
        atomicAdd(repeats + first[i], 1);
    }
    __syncwarp();
}

// Reads a word's counts plus eta, with zeros past the last topic.
INLINE void load_word(
    float (&row)[SLOTS], const float* __restrict__ counts, int word, float eta, int num_topics) {
    load_row(row, counts, word, num_topics);
    EACH_SLOT row[j] += is_topic(j, num_topics) ? eta : 0.0f;
}

INLINE float dot(const float (&a)[SLOTS], const float (&b)[SLOTS]) {
    float sum = 0.0f;
    EACH_SLOT sum += a[j] * b[j];
    return warp_sum(sum);
}

INLINE void normalize(float (&row)[SLOTS]) {
    const float inverse = 1.0f / row_sum(row);
    EACH_SLOT row[j] *= inverse;
}

INLINE void store_row(float* table, i64 index, const float (&row)[SLOTS], int num_topics) {
    EACH_SLOT if (is_topic(j, num_topics)) table[index * num_topics + k] = row[j];
}

// Sets `prior` to (n_d + alpha) / (n_k + V eta), by EM over the distinct words.
INLINE void fit_prior(
    float (&prior)[SLOTS], const int* words, const int* repeats, int length,
    const float* __restrict__ counts, const float* __restrict__ alpha,
    const float* __restrict__ topic_scale, float eta, int steps, int num_topics) {
    load_row(prior, topic_scale, 0, num_topics);
    for (int step = 0; step < steps; ++step) {
        float gathered[SLOTS], row[SLOTS];
        EACH_SLOT gathered[j] = 0.0f;
        for (int i = 0; i < length; ++i) {
            if (repeats[i] == 0) continue;
            load_word(row, counts, words[i], eta, num_topics);
            const float weight = repeats[i] / dot(prior, row);
            EACH_SLOT gathered[j] += weight * row[j];
        }
        EACH_SLOT if (is_topic(j, num_topics)) {
            prior[j] = (alpha[k] + prior[j] * gathered[j]) * topic_scale[k];
        }
    }
}

// mu of Equation 6, weighted by `posterior`.
INLINE float expected_weight(
    const float (&posterior)[SLOTS], const float (&local)[SLOTS], const float (&global)[SLOTS],
    int num_topics) {
    float mu = 0.0f;
    EACH_SLOT if (is_topic(j, num_topics)) {
        mu += posterior[j] * __fdividef(local[j], local[j] + global[j]);
    }
    return fminf(warp_sum(mu), 1.0f);
}

// Block b analyses the document order[b]. `scratch` has five ints a token, and the results for
// tokens are written only if `keep`. `transform` is (2, topics): see Tables.context_transform.
KERNEL analyze_documents(
    const i64* order, const i64* offsets, const int* tokens, int* scratch,
    const float* __restrict__ counts, const float* __restrict__ alpha,
    const float* __restrict__ topic_scale, const float* __restrict__ global_vectors,
    const float* __restrict__ word_weights, const float* __restrict__ transform,
    float* sense_vectors, float* sense_weights, float* token_topics, float* bag_weights,
    float* document_topics, float* document_vectors,
    int num_topics, int ordered, int paper, int keep, int window, int steps,
    float eta, float strength) {
    // Sums over the window of global vectors, of first posteriors and of counts. They slide, so
    // they are doubles. A lane touches only its own topics.
    __shared__ double near_global[PADDED];
    __shared__ double near_posterior[PADDED];
    __shared__ double near_counts[PADDED];
    __shared__ double theta[PADDED];
    __shared__ double bag[PADDED];
    const i64 document = order[blockIdx.x], start = offsets[document];
    const int size = (int)(offsets[document + 1] - start);
    int* words = scratch + 5 * start;
    int *first = words + size, *repeats = first + size;
    const int length = gather_known(words, tokens + start, size);
    count_repeats(first, repeats, repeats + size, words, length);
    float prior[SLOTS], own[SLOTS], global[SLOTS], sense[SLOTS], posterior[SLOTS];
    fit_prior(prior, words, repeats, length, counts, alpha, topic_scale, eta, steps, num_topics);

    const int reach = ordered ? window : length;
    const float pull = ordered ? strength : strength * bag_share(window, length);
    EACH_SLOT near_global[k] = near_posterior[k] = near_counts[k] = theta[k] = bag[k] = 0.0;
    int low = 0, high = 0, seen = 0;  // The sums cover words[low:high]; `seen` of them are done.
    for (i64 position = start; position < start + size; ++position) {
        const int word = tokens[position], known = word >= 0;
        if (!known && !keep) continue;
        // One body adds and removes, so that a word leaves with the very bits that it came with.
        while (high < min(seen + reach + known, length) || low < seen - reach) {
            const bool entering = low >= seen - reach;
            const int neighbour = words[entering ? high++ : low++];
            const float sign = entering ? 1.0f : -1.0f;
            load_word(own, counts, neighbour, eta, num_topics);
            load_row(global, global_vectors, neighbour, num_topics);
            const float to_posterior = sign * (1.0f / dot(prior, own));
            EACH_SLOT {
                near_global[k] += sign * global[j];
                near_posterior[k] += prior[j] * own[j] * to_posterior;
                if (paper) near_counts[k] += sign * own[j];
            }
        }
        const int neighbours = high - low - known;
        const float share = 1.0f / max(neighbours, 1);
        float mu = 1.0f, weight = 0.0f;
        if (known) {
            load_word(own, counts, word, eta, num_topics);
            load_row(global, global_vectors, word, num_topics);
            const float to_posterior = 1.0f / dot(prior, own);
            float (&local)[SLOTS] = sense;
            EACH_SLOT {
                posterior[j] = prior[j] * own[j] * to_posterior;
                local[j] = fmaxf((float)(near_global[k] - global[j]), 0.0f) * share;
            }
            if (neighbours && paper) {
                mu = expected_weight(posterior, local, global, num_topics);
                EACH_SLOT if (is_topic(j, num_topics)) {
                    // Equations 5 and 7. `prior` holds the topic's scale, so pi is divided by it.
                    const float pi = (float)(near_counts[k] - own[j]) * share * transform[k] +
                                     __fdividef(transform[num_topics + k], topic_scale[k]);
                    posterior[j] = prior[j] * ((1.0f - mu) * own[j] + mu * fmaxf(pi, 0.0f));
                }
            } else if (neighbours) {
                EACH_SLOT if (is_topic(j, num_topics)) {
                    const float near = fmaxf((float)(near_posterior[k] - posterior[j]), 0.0f);
                    posterior[j] = (prior[j] + pull * near * topic_scale[k]) * own[j];
                }
            }
            normalize(posterior);
            mu = neighbours ? expected_weight(posterior, local, global, num_topics) : 0.0f;
            weight = word_weights[word] / sqrtf((float)repeats[first[seen++]]);
            EACH_SLOT {
                sense[j] = mu * local[j] + (1.0f - mu) * global[j];  // Definition 5
                theta[k] += posterior[j];
                bag[k] += weight * sense[j];
            }
        } else {
            load_row(own, alpha, 0, num_topics);
            EACH_SLOT {
                sense[j] = neighbours ? fmaxf((float)near_global[k], 0.0f) : own[j];
                posterior[j] = neighbours ? fmaxf((float)near_posterior[k], 0.0f) : own[j];
            }
            normalize(sense);
            normalize(posterior);
        }
        if (keep) {
            store_row(sense_vectors, position, sense, num_topics);
            store_row(token_topics, position, posterior, num_topics);
            if (LANE == 0) {
                sense_weights[position] = mu;
                bag_weights[position] = weight;
            }
        }
    }
    load_row(own, alpha, 0, num_topics);
    EACH_SLOT {
        posterior[j] = (float)(theta[k] + own[j]);
        sense[j] = length ? (float)bag[k] : own[j];
    }
    normalize(posterior);
    normalize(sense);
    store_row(document_topics, document, posterior, num_topics);
    store_row(document_vectors, document, sense, num_topics);
}
