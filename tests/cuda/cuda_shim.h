// Runs CUDA kernels whose block is one warp on the host, for the tests.
//
// A lane is a fiber. It runs alone until its next warp collective, and the lanes take turns in an
// order that the seed decides, as do the blocks. So a lane that reads what another wrote with no
// collective between them gets results that change with the seed. A launch also fails if the lanes
// meet at different collectives, if an argument has the wrong type, or on a bad address or index.
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#include <type_traits>
#include <utility>

#define __global__
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(threads)
#define __shared__ static __attribute__((section("block_memory")))
extern char __start_block_memory[], __stop_block_memory[];

static struct { unsigned x; } threadIdx, blockIdx, gridDim;

namespace shim {
const int FINISHED = -1;
static char stacks[32][1 << 16], message[200];
static void *lanes[32][5], *host[5];
static sigjmp_buf failure;
static bool started;
static int order[32], turn, sites[32], phase;
static unsigned long long values[2][32], state;
static void (*body)();
static void** arguments;

[[noreturn]] static void fail(const char* problem, int a = 0, int b = 0) {
    snprintf(message, sizeof message, problem, a, b);
    siglongjmp(failure, 1);
}

static unsigned below(unsigned limit) {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return (state >> 33) % limit;
}

// Unlike swapcontext, these jumps make no system call.
[[noreturn]] __attribute__((noinline)) static void jump(void** to) { __builtin_longjmp(to, 1); }

__attribute__((noinline)) static void transfer(void** from, void** to) {
    if (!__builtin_setjmp(from)) jump(to);
}

// Waits at the source line `site` until every lane has arrived.
static void meet(int site) {
    const int lane = threadIdx.x;
    sites[lane] = site;
    if (++turn == 32) {
        for (int other : sites) {
            if (other != site) fail("divergent collective: lanes wait at lines %d and %d", site, other);
        }
        turn = 0;
        phase ^= 1;
        if (site == FINISHED) return transfer(lanes[lane], host);
    }
    threadIdx.x = order[turn];
    transfer(lanes[lane], lanes[threadIdx.x]);
}

// Returns every lane's value.
__attribute__((noinline)) static const unsigned long long* exchange(
    unsigned mask, unsigned long long value, int site) {
    if (mask != 0xffffffffu) fail("line %d has a partial mask, which the shim lacks", site);
    unsigned long long* all = values[phase];
    all[threadIdx.x] = value;
    meet(site);
    return all;
}

template <typename T>
static T read_lane(unsigned mask, T value, int lane, int site) {
    if (lane < 0 || lane > 31) fail("line %d reads lane %d", site, lane);
    unsigned long long bits = 0;
    memcpy(&bits, &value, sizeof value);
    memcpy(&value, exchange(mask, bits, site) + lane, sizeof value);
    return value;
}

static void run_lane() {
    transfer(lanes[threadIdx.x], host);
    for (;;) {
        body();
        meet(FINISHED);
    }
}

__attribute__((noinline)) static void start_lane(int lane) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = stacks[lane];
    context.uc_stack.ss_size = sizeof stacks[lane];
    makecontext(&context, run_lane, 0);
    threadIdx.x = lane;
    if (!__builtin_setjmp(host)) setcontext(&context);
}

static void run_blocks(unsigned blocks) {
    for (int lane = 0; lane < 32 && !started; ++lane) start_lane(lane);
    started = true;
    gridDim.x = blocks;
    const unsigned first = below(blocks), step = below(2) ? 1 : blocks - 1;
    for (unsigned long long block = 0; block < blocks; ++block) {
        blockIdx.x = (first + block * step) % blocks;
        memset(__start_block_memory, 0xff, __stop_block_memory - __start_block_memory);
        for (int lane = 0; lane < 32; ++lane) {
            order[lane] = lane;
            std::swap(order[lane], order[below(lane + 1)]);
        }
        turn = 0;
        threadIdx.x = order[0];
        transfer(host, lanes[order[0]]);
    }
}

// Three characters for a parameter, such as "*f4" for a pointer to float and " i8" for a long long.
template <typename T>
static bool has_type(const char* code) {
    using U = std::remove_pointer_t<T>;
    const char kind = std::is_floating_point_v<U> ? 'f' : std::is_signed_v<U> ? 'i' : 'u';
    return (code[0] == '*') == std::is_pointer_v<T> && code[1] == kind && code[2] == '0' + sizeof(U);
}

template <auto kernel, typename... T, size_t... I>
static void prepare(void (*)(T...), std::index_sequence<I...>, const char* types) {
    if (strlen(types) != 3 * sizeof...(T)) fail("the kernel takes %d arguments", sizeof...(T));
    ((has_type<T>(types + 3 * I) ? void() : fail("argument %d has the wrong type", I)), ...);
    body = [] { kernel(*(T*)arguments[I]...); };
}

template <auto kernel, typename... T>
static void prepare(void (*function)(T...), const char* types) {
    prepare<kernel>(function, std::index_sequence_for<T...>(), types);
}

// Returns null, or what went wrong.
static const char* launch(
    void (*choose)(const char*), unsigned blocks, void** given, const char* types, unsigned seed) {
    struct sigaction handler = {}, earlier[3];
    const int signals[3] = {SIGSEGV, SIGILL, SIGTRAP};
    handler.sa_handler = [](int) { fail("illegal address or index in block %d", blockIdx.x); };
    for (int i = 0; i < 3; ++i) sigaction(signals[i], &handler, earlier + i);
    arguments = given;
    state = seed;
    message[0] = 0;
    if (sigsetjmp(failure, 1)) {
        started = false;
    } else {
        choose(types);
        run_blocks(blocks);
    }
    for (int i = 0; i < 3; ++i) sigaction(signals[i], earlier + i, nullptr);
    return message[0] ? message : nullptr;
}
}  // namespace shim

#define SHIM_EXPORT(kernel)                                                                       \
    extern "C" const char* launch_##kernel(unsigned n, void** given, const char* t, unsigned s) { \
        return shim::launch([](const char* t) { shim::prepare<kernel>(kernel, t); }, n, given, t, s); \
    }

#define SITE int site = __builtin_LINE()
static void __syncwarp(SITE) { shim::exchange(0xffffffffu, 0, site); }

template <typename T>
static T __shfl_sync(unsigned mask, T value, int lane, SITE) {
    return shim::read_lane(mask, value, lane, site);
}

template <typename T>
static T __shfl_xor_sync(unsigned mask, T value, int bits, SITE) {
    return shim::read_lane(mask, value, threadIdx.x ^ bits, site);
}

template <typename T>
static T __shfl_up_sync(unsigned mask, T value, unsigned step, SITE) {
    return shim::read_lane(mask, value, threadIdx.x - (threadIdx.x >= step ? step : 0), site);
}

static unsigned __ballot_sync(unsigned mask, bool vote, SITE) {
    const unsigned long long* votes = shim::exchange(mask, vote, site);
    unsigned bits = 0;
    for (int lane = 0; lane < 32; ++lane) bits |= (unsigned)votes[lane] << lane;
    return bits;
}

static inline int min(int a, int b) { return a < b ? a : b; }
static inline int max(int a, int b) { return a > b ? a : b; }
static inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
static inline int __ffs(int bits) { return __builtin_ffs(bits); }

// One lane runs at a time, so plain updates are atomic.
template <typename T>
static T atomicAdd(T* cell, T amount) { return std::exchange(*cell, *cell + amount); }
