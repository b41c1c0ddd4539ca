#pragma once

// Marks a function whose loops gain from the named vector extensions. On x86-64 it is compiled for
// each, and the loader picks the best that the processor has. ThreadSanitizer cannot run that
// early.
#if defined(__x86_64__) && defined(__clang__)
#if !__has_feature(thread_sanitizer)
#define EBB_VECTORIZED_FOR(...) [[gnu::target_clones(__VA_ARGS__, "default")]]
#endif
#endif

#ifndef EBB_VECTORIZED_FOR
#define EBB_VECTORIZED_FOR(...)
#endif

#define EBB_VECTORIZED EBB_VECTORIZED_FOR("avx2")
