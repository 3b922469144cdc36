target_sources(midspan_internal PRIVATE
  batch.c cdist.c distance_sample.c metric_names.c nearest.c pdist.c pdist_backward.c pdist_median.c
  cdist_backward.c rows.c within.c
  kthvalue.c mad.c median.c quantile.c selection.c sliding.c)
