target_sources(midspan_internal PRIVATE
  distance_sample.c kthvalue.c mad.c median.c pdist.c pdist_backward.c pdist_median.c
  quantile.c rows.c selection.c)
