target_sources(midspan_internal PRIVATE
  bins.c engine.c excerpt.c hunt.c lanes.c layout.c plan.c ranks.c result.c rows.c search.c source.c
  stream.c stream_plan.c tally.c)
midspan_add_kernels(select_kernels
  kernels/digits.c kernels/keys8.c kernels/keys16.c kernels/keys32.c kernels/keys64.c)
