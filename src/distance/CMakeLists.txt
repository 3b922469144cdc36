target_sources(midspan_internal PRIVATE block.c chain.c engine.c exact.c few_rows.c gram.c
  metric.c output.c packing.c panels.c backward/gradient.c backward/plan.c
  sinks/condensed.c sinks/dense.c sinks/nearest.c sinks/stream.c sinks/within.c)
# A register tile that spans one more cache line of code is 10% slower on Zen 3.
set(distance_kernels_flags -falign-loops=64)
midspan_add_kernels(distance_kernels kernels/float32.c kernels/float64.c
  backward/kernels/float32.c backward/kernels/float64.c)
