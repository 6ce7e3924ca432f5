"""What every kernel stands on: compilation, its cache, threads, SIMD lanes, memory limits and progress."""
