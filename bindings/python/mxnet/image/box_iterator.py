"""Batches of augmented images with the boxes of their objects."""

import importlib
import logging
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from _mxnet import _capi

from ..base import MXNetError
from ..io import DataDesc
from ..ndarray import NDArray
from .augmenters import IMAGENET_MEAN, IMAGENET_STD, ForceResizeAug, channel_statistic
from .box_augmenters import CORNERS, CreateDetAugmenter, DetBorrowAug, Labelled, has_extent
from .iterator import FilePath, ImageIter, as_numpy

_OBJECT_WIDTH = 5  # at least: the class and the corners


class ImageDetIter(ImageIter):
    """An `ImageIter` whose labels are (batch, objects, values), with rows of -1 to fill up.

    An image's labels are the width of their header, the width of an object, the rest of the header,
    and then the objects. Each is its class, its left, top, right and bottom from 0 to 1, and any
    other values. Boxes without an area are left out, and each image needs one with an area.

    The augmenters are `DetAugmenter`s, by default `CreateDetAugmenter(data_shape, **kwargs)`. All
    labels are read at the start, to find `label_shape`.
    """

    _create_augmenters = staticmethod(CreateDetAugmenter)

    def __init__(
        self,
        batch_size: int,
        data_shape: Sequence[int],
        path_imgrec: FilePath | None = None,
        path_imglist: FilePath | None = None,
        path_root: FilePath | None = None,
        path_imgidx: FilePath | None = None,
        shuffle: bool = False,
        part_index: int = 0,
        num_parts: int = 1,
        aug_list: Sequence[Any] | None = None,
        imglist: Sequence[Sequence[Any]] | None = None,
        data_name: str = "data",
        label_name: str = "label",
        last_batch_handle: str = "pad",
        **kwargs: Any,
    ) -> None:
        source = path_imgrec, path_imglist, path_root, path_imgidx, shuffle, part_index, num_parts
        rest = aug_list, imglist, data_name, label_name, "float32", last_batch_handle
        super().__init__(batch_size, data_shape, 1, *source, *rest, **kwargs)
        self._set_label_shape(self._estimate_label_shape())

    def _set_label_shape(self, label_shape: Sequence[int]) -> None:
        self.label_shape = tuple(label_shape)
        self.provide_label = [DataDesc(self.provide_label[0][0], (self.batch_size, *label_shape))]

    def _samples(self) -> Iterator[tuple[Any, bytes]]:
        return iter(self.next_sample, None)

    def _estimate_label_shape(self) -> tuple[int, int]:
        count, width = 0, None
        self.reset()
        for label, _ in self._samples():
            with self._blaming_sample():
                objects = self._parse_label(label)
                if width not in (None, objects.shape[1]):
                    raise MXNetError(f"its objects have {objects.shape[1]} values, not {width}")
            count, width = max(count, len(objects)), objects.shape[1]
        self.reset()
        return count, width or _OBJECT_WIDTH

    def _parse_label(self, label: Any) -> np.ndarray:
        """The objects that have an area, one in each row."""
        values = as_numpy(label).astype(np.float32).ravel()
        header, width = _capi.detection_layout(values.tobytes())
        objects = values[header:].reshape(-1, width)
        if not has_extent(objects).any():
            raise MXNetError("it has no object whose box has an area")
        return objects[has_extent(objects)]

    def augmentation_transform(self, data: NDArray, label: np.ndarray) -> Labelled:  # type: ignore[override]
        """Apply the augmenters to an image and its objects."""
        for augmenter in self.auglist:
            data, label = augmenter(data, label)
        return data, label

    def _augmented(self, image: NDArray, label: Any) -> Labelled:
        image, objects = self.augmentation_transform(image, self._parse_label(label))
        if len(objects) > self.label_shape[0] or objects.shape[1:] != self.label_shape[1:]:
            raise ValueError(f"its objects {objects.shape} do not fit in {self.label_shape}")
        padded = np.full(self.label_shape, -1, np.float32)
        padded[: len(objects)] = objects
        return image, padded

    def check_label_shape(self, label_shape: Sequence[int]) -> None:
        """Raise ValueError unless the shape has the present width, and no fewer objects."""
        count, width = self.label_shape
        if len(label_shape) != 2 or label_shape[0] < count or label_shape[1] != width:
            raise ValueError(f"label_shape must be (at least {count}, {width}), not {label_shape}")

    def reshape(
        self, data_shape: Sequence[int] | None = None, label_shape: Sequence[int] | None = None
    ) -> None:
        """Change the shape of the images, or make room for more objects.

        A `ForceResizeAug` to the old size follows. Samples that were rolled over are forgotten.
        """
        if data_shape is not None:
            self.check_data_shape(data_shape)
        if label_shape is not None:
            self.check_label_shape(label_shape)
            self._set_label_shape(label_shape)
        if data_shape is not None:
            self.auglist = [self._retargeted(step, data_shape) for step in self.auglist]
            self.data_shape = tuple(data_shape)
            self.provide_data = [DataDesc(self.provide_data[0][0], (self.batch_size, *data_shape))]
        self._left_over = []

    def _retargeted(self, step: Any, data_shape: Sequence[int]) -> Any:
        plain = getattr(step, "augmenter", None)
        if isinstance(plain, ForceResizeAug) and tuple(plain.size) == self.data_shape[:0:-1]:
            return DetBorrowAug(ForceResizeAug((data_shape[2], data_shape[1]), plain.interp))
        return step

    def sync_label_shape(self, it: "ImageDetIter", verbose: bool = False) -> "ImageDetIter":
        """Give this iterator and `it` the larger of their label shapes, and return `it`."""
        if not isinstance(it, ImageDetIter) or it.label_shape[1] != self.label_shape[1]:
            raise AssertionError("expected an ImageDetIter whose objects have the same width")
        common = max(self.label_shape, it.label_shape)
        for each in (self, it):
            if each.label_shape != common:
                each.reshape(label_shape=common)
                if verbose:
                    logging.info("The label shape is now %s", common)
        return it

    def draw_next(
        self,
        color: Sequence[float] | None = None,
        thickness: int = 2,
        mean: Any = None,
        std: Any = None,
        clip: bool = True,
        waitKey: int | None = None,
        window_name: str = "draw_next",
        id2labels: Mapping[int, str] | None = None,
    ) -> Iterator[np.ndarray]:
        """Yield each remaining image, augmented and with its boxes drawn, as uint8 BGR.

        Args:
            color: The RGB colour of the boxes; a random one for each by default.
            thickness: The width of their lines.
            mean: What the augmenters subtracted; True for ImageNet's.
            std: What they divided by; True for ImageNet's.
            clip: Limit the pixels to 0 to 255, rather than let them wrap around.
            waitKey: Also show each image, for so many milliseconds. Needs the package cv2.
            window_name: The title of the window that shows them.
            id2labels: Names of classes, to write in the boxes. Needs the package cv2.
        """
        cv2: Any = importlib.import_module("cv2") if id2labels or waitKey is not None else None
        mean, std = channel_statistic(mean, IMAGENET_MEAN), channel_statistic(std, IMAGENET_STD)
        for label, encoded in self._samples():
            with self._blaming_sample():
                objects = self._parse_label(label)
                image, objects = self.augmentation_transform(self.imdecode(encoded), objects)
            pixels = image.asnumpy() * (1 if std is None else std) + (0 if mean is None else mean)
            canvas = (pixels.clip(0, 255) if clip else pixels)[..., ::-1].astype(np.uint8, "C")
            boxes = (objects[:, CORNERS] * np.tile(canvas.shape[1::-1], 2)).astype(int).tolist()
            for kind, box in zip(objects[:, 0].astype(int), boxes, strict=True):
                ink = [random.randrange(256) for _ in "bgr"] if color is None else color[::-1]
                _outline(canvas, box, thickness, ink)
                if id2labels and kind in id2labels:
                    place = box[0] + thickness, box[1] + 16
                    cv2.putText(canvas, id2labels[kind], place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, ink)
            if waitKey is not None:
                cv2.imshow(window_name, canvas)
                cv2.waitKey(waitKey)
            yield canvas


def _outline(canvas: np.ndarray, box: Sequence[int], thickness: int, ink: Sequence[float]) -> None:
    """Paints the inner edge of (left, top, right, bottom); all of it if `thickness` is negative."""
    left, top, right, bottom = (max(edge, 0) for edge in box)
    inside = canvas[top:bottom, left:right]
    painted = np.ones(inside.shape[:2], bool)
    if thickness >= 0:
        painted[thickness : -thickness or None, thickness : -thickness or None] = False
    inside[painted] = ink
