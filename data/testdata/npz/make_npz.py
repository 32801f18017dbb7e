"""Writes the .npz fixtures beside this file. Needs NumPy."""
import pathlib

import numpy as np

here = pathlib.Path(__file__).parent
# Value i of the training images, channels last, is i; the test images follow on.
images = np.arange(6 * 2 * 5 * 3, dtype=np.uint8).reshape(6, 2, 5, 3)
labels = np.array([0, 1, 2, 1, 2, 1])


def keras(name, x=lambda a: a, y=lambda a: a, save=np.savez):
    save(here / name, x_train=x(images[:4]), y_train=y(labels[:4]), x_test=x(images[4:]), y_test=y(labels[4:]))


keras("keras")
keras("compressed", save=np.savez_compressed)
keras("fortran", x=np.asfortranarray)
keras("channels-first", x=lambda a: a.transpose(0, 3, 1, 2).copy())
keras("big-endian", x=lambda a: a.astype(">i4"), y=lambda a: a.astype(">f8"))
keras("half-one-hot", x=lambda a: a.astype(np.float16), y=lambda a: np.eye(3, dtype=bool)[a])
keras("unit-floats", x=lambda a: a / 255)
column = labels.astype(np.uint8)[:, None]
np.savez(here / "medmnist", train_images=images[:4], train_labels=column[:4], test_images=images[4:],
         test_labels=column[4:], val_images=images[:1], val_labels=column[:1])

keras("pickled", x=lambda a: a.astype(object))
keras("text-labels", y=lambda a: a.astype(str))
keras("multi-label", y=lambda a: np.ones((len(a), 3)))
keras("fraction-labels", y=lambda a: a / 2)
keras("short-labels", y=lambda a: a[1:])
keras("nan", x=lambda a: np.where(a == 31, np.nan, a))
np.savez(here / "unnamed", images, labels)
