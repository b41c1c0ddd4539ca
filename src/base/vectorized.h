#pragma once

// Marks a function whose loops gain from wider vectors. On x86-64 it is compiled for AVX2 too, and
// the loader picks by what the processor has. ThreadSanitizer cannot run that early.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define EBB_VECTORIZED [[gnu::target_clones("avx2", "default")]]
#else
#define EBB_VECTORIZED
#endif
