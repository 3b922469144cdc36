target_sources(midspan_internal PRIVATE
  block.c box.c core.c engine.c gaps.c histograms.c networks.c plan.c program.c ranks.c sort.c
  squares.c steps.c)
midspan_add_kernels(window_kernels
  kernels/keys8.c kernels/keys16.c kernels/keys32.c kernels/keys64.c)
