target_sources(midspan_internal PRIVATE
  distance_sample.c kthvalue.c median.c pdist_median.c selection.c)
