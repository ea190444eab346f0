// Updates and summaries of the count tables. All sums are integers, so their order is immaterial.

#define EACH_ROW(rows) \
    for (i64 i = 32 * (i64)blockIdx.x + LANE; i < (rows); i += 32 * (i64)gridDim.x)

// Moves one count for each (word, old topic, new topic) row. Their number stays on the device.
KERNEL apply_moves(const int* moves, const u64* used, int* counts, int num_topics) {
    const i64 rows = (i64)*used;
    EACH_ROW(rows) {
        int* row = counts + (i64)moves[3 * i] * num_topics;
        atomicAdd(row + moves[3 * i + 1], -1);
        atomicAdd(row + moves[3 * i + 2], 1);
    }
}

// Adds each (word, topic, difference) row.
KERNEL apply_changes(const int* changes, i64 rows, int* counts, int num_topics) {
    EACH_ROW(rows) {
        int* row = counts + (i64)changes[3 * i] * num_topics;
        atomicAdd(row + changes[3 * i + 1], changes[3 * i + 2]);
    }
}

// Adds each topic's size, n_k, to `sizes`.
KERNEL sum_topics(const int* __restrict__ counts, u64* sizes, int num_terms, int num_topics) {
    i64 sums[SLOTS];
    EACH_SLOT sums[j] = 0;
    for (i64 word = blockIdx.x; word < num_terms; word += gridDim.x) {
        int row[SLOTS];
        load_row(row, counts, (int)word, num_topics);
        EACH_SLOT sums[j] += row[j];
    }
    EACH_SLOT if (is_topic(j, num_topics)) atomicAdd(sizes + k, (u64)sums[j]);
}

// Fills the (4, topics) `scales`: 1 / (n_k + V eta), the same with one token fewer, and those two
// with gamma.
KERNEL scale_topics(
    const u64* sizes, float* scales, int num_terms, int num_topics, double eta, double gamma) {
    EACH_ROW(4 * num_topics) {
        const int row = (int)i / num_topics;
        const u64 size = sizes[(int)i % num_topics];
        const u64 others = size - (row % 2 == 1 && size > 0);
        scales[i] = (float)(1.0 / ((double)others + num_terms * (row < 2 ? eta : gamma)));
    }
}

// Counts the documents that use topic k exactly n > 0 times: in the (topics, width) table `common`
// if n < width, and otherwise by appending a row (k, n, 1) to `rare`.
KERNEL count_usage(
    const i64* offsets, const u16* topics, u64* common, i64* rare, u64* used, int width) {
    __shared__ int in_document[PADDED];
    const i64 start = offsets[blockIdx.x];
    count_topics(in_document, topics + start, (int)(offsets[blockIdx.x + 1] - start));
    for (int k = LANE; k < PADDED; k += 32) {
        const int n = in_document[k];
        if (n >= width) {
            i64* row = rare + 3 * atomicAdd(used, 1ull);
            row[0] = k;
            row[1] = n;
            row[2] = 1;
        } else if (n > 0) {
            atomicAdd(common + k * width + n, 1ull);
        }
    }
}
