#pragma once

// Marks a function whose loops gain from wide vectors. On x86-64 it is compiled twice, and the
// loader picks the AVX2 form where the processor has it. ThreadSanitizer cannot run that early.
#if defined(__x86_64__) && defined(__clang__)
#if !__has_feature(thread_sanitizer)
#define EBB_VECTORIZED [[gnu::target_clones("avx2", "default")]]
#endif
#endif

#ifndef EBB_VECTORIZED
#define EBB_VECTORIZED
#endif
