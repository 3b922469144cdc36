/* PyTorch's tensors, through DLPack or their attributes: NumPy has no bfloat16, Tensor.numpy()
 * forbids resizing the tensor ever after, and linking to PyTorch would tie the wheel to one
 * version. */
#ifndef BINDING_TENSORS_H
#define BINDING_TENSORS_H

#include "binding.h"

/* A converter for "O&" into an array_view, from a dense CPU tensor or a NumPy array. The view has
 * no type and no axes if the library cannot take it. */
int view_tensor(PyObject *tensor, void *result);

/* A new tensor of the shape in `view`, which gets the rest. It has the type of `like`, whose view
 * is `like_view`, or int64 if that is null. */
PyObject *new_tensor(PyObject *like, const array_view *like_view, int rank, array_view *view);

#endif
