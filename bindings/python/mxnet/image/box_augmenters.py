"""Augmenters of an image together with its objects.

A label is a NumPy array with a row for each object: its class, then its left, top, right and bottom
as shares of the image's size, then any other values. The label that is passed in stays as it is.
"""

import math
import random
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from .. import ndarray as nd
from ..ndarray import NDArray
from .augmenters import Augmenter, Described, ForceResizeAug, ResizeAug, color_augmenters
from .functions import Range, Size, copyMakeBorder, fixed_crop, size_of

__all__ = [
    "CreateDetAugmenter",
    "CreateMultiRandCropAugmenter",
    "DetAugmenter",
    "DetBorrowAug",
    "DetHorizontalFlipAug",
    "DetRandomCropAug",
    "DetRandomPadAug",
    "DetRandomSelectAug",
]

Labelled: TypeAlias = tuple[NDArray, np.ndarray]
CORNERS = slice(1, 5)
# An object of up to so many pixels has no say in where a crop goes.
_SPECK = 2


def has_extent(label: np.ndarray) -> np.ndarray:
    """For each object, whether its box has a width and a height."""
    return (label[:, 3:5] > label[:, 1:3]).all(axis=1)


def _areas(corners: np.ndarray) -> np.ndarray:
    return np.maximum(corners[:, 2:] - corners[:, :2], 0).prod(axis=1)


def _seen_from(label: np.ndarray, size: Size, corner: Size, window: Size) -> np.ndarray:
    """The label in the frame of a window, which is in pixels and may reach outside the image."""
    moved = label.astype(np.result_type(label, np.float32))
    moved[:, CORNERS] = (label[:, CORNERS] * np.tile(size, 2) - np.tile(corner, 2)) / np.tile(
        window, 2
    )
    return moved


class DetAugmenter(Described):
    """Base of augmenters for detection. A subclass defines `__call__`."""

    def __call__(self, src: NDArray, label: np.ndarray) -> Labelled:
        raise NotImplementedError(f"{type(self).__name__} does not define __call__")


class DetBorrowAug(DetAugmenter):
    """Applies a plain augmenter, which must leave the objects where they are."""

    def __init__(self, augmenter: Augmenter) -> None:
        if not isinstance(augmenter, Augmenter):
            raise TypeError(f"expected an Augmenter, not {type(augmenter).__name__}")
        super().__init__()
        self.augmenter = augmenter

    def dumps(self) -> Any:
        return [self._title(), self.augmenter.dumps()]

    def __call__(self, src: NDArray, label: np.ndarray) -> Labelled:
        return self.augmenter(src), label


class DetRandomSelectAug(DetAugmenter):
    """Applies one of `aug_list`, chosen at random, or with probability `skip_prob` none."""

    def __init__(
        self, aug_list: DetAugmenter | Iterable[DetAugmenter], skip_prob: float = 0
    ) -> None:
        super().__init__()
        self.aug_list = list(aug_list) if isinstance(aug_list, Iterable) else [aug_list]
        if not all(isinstance(each, DetAugmenter) for each in self.aug_list):
            raise ValueError("aug_list may hold only DetAugmenters")
        self.skip_prob = skip_prob if self.aug_list else 1

    def dumps(self) -> Any:
        return [self._title(), [each.dumps() for each in self.aug_list]]

    def __call__(self, src: NDArray, label: np.ndarray) -> Labelled:
        if random.random() < self.skip_prob:
            return src, label
        random.shuffle(self.aug_list)
        return self.aug_list[0](src, label)


class DetHorizontalFlipAug(DetAugmenter):
    """With probability `p`, mirrors the image and its boxes from left to right."""

    def __init__(self, p: float) -> None:
        super().__init__(p=p)
        self.p = p

    def __call__(self, src: NDArray, label: np.ndarray) -> Labelled:
        if random.random() >= self.p:
            return src, label
        mirrored = label.copy()
        mirrored[:, [1, 3]] = 1 - label[:, [3, 1]]
        return nd.flip(src, axis=1), mirrored


def _as_range(given: Any) -> Any:
    return given if isinstance(given, tuple | list) else (given, given)


class _RandomWindow(DetAugmenter):
    """Looks for a window with random proportions and a random area."""

    def __init__(self, area_floor: float, **settings: Any) -> None:
        self.aspect_ratio_range = settings["aspect_ratio_range"]
        self.area_range = settings["area_range"]
        self.max_attempts = settings["max_attempts"]
        super().__init__(**settings)
        (narrowest, widest), (least, most) = self.aspect_ratio_range, self.area_range
        self.enabled = 0 < narrowest <= widest and 0 <= least <= most and most > area_floor
        if not self.enabled:
            warnings.warn(
                f"{type(self).__name__} will do nothing: no window has a ratio in "
                f"{self.aspect_ratio_range} and an area in {self.area_range} above {area_floor}",
                stacklevel=3,
            )

    def _height_limits(self, size: Size, ratio: float) -> tuple[float, float]:
        """The heights at which a window of these proportions suits the image."""
        raise NotImplementedError

    def _windows(self, size: Size) -> Iterator[tuple[int, int]]:
        """The (width, height) of each attempt that is possible."""
        for _ in range(self.max_attempts if self.enabled else 0):
            ratio = random.uniform(*self.aspect_ratio_range)
            least, most = (math.sqrt(each * math.prod(size) / ratio) for each in self.area_range)
            floor, ceiling = self._height_limits(size, ratio)
            low, high = round(max(least, floor)), round(min(most, ceiling))
            if low <= high:
                height = random.randint(low, high)
                yield round(height * ratio), height


class DetRandomCropAug(_RandomWindow):
    """Cuts out a random window that shows enough of the objects; or, finding none, does nothing.

    Args:
        min_object_covered: The window must show more than this share of each object that it meets.
        aspect_ratio_range: The range of the window's width over its height.
        area_range: The range of its share of the image.
        min_eject_coverage: An object leaves the label unless more than this share of it shows.
        max_attempts: How many windows to try.
    """

    def __init__(
        self,
        min_object_covered: float = 0.1,
        aspect_ratio_range: float | Range = (0.75, 1.33),
        area_range: float | Range = (0.05, 1.0),
        min_eject_coverage: float = 0.3,
        max_attempts: int = 50,
    ) -> None:
        super().__init__(
            0,
            min_object_covered=min_object_covered,
            aspect_ratio_range=_as_range(aspect_ratio_range),
            area_range=_as_range(area_range),
            min_eject_coverage=min_eject_coverage,
            max_attempts=max_attempts,
        )
        self.min_object_covered = min_object_covered
        self.min_eject_coverage = min_eject_coverage

    def _height_limits(self, size: Size, ratio: float) -> tuple[float, float]:
        return 1, min(size[1], size[0] / ratio)

    def __call__(self, src: NDArray, label: np.ndarray) -> Labelled:
        size = width, height = size_of(src)
        pixels = _areas(label[:, CORNERS]) * (width * height)
        for window in self._windows(size):
            if not 0 < window[0] <= width:
                continue
            y, x = random.randint(0, height - window[1]), random.randint(0, width - window[0])
            moved = _seen_from(label, size, (x, y), window)
            moved[:, CORNERS] = moved[:, CORNERS].clip(0, 1)
            shown = _areas(moved[:, CORNERS]) * math.prod(window) / np.where(pixels, pixels, 1)
            met = shown[(shown > 0) & (pixels > _SPECK)]
            kept = has_extent(moved) & (shown > self.min_eject_coverage)
            if met.size and met.min() > self.min_object_covered and kept.any():
                return fixed_crop(src, x, y, *window), moved[kept]
        return src, label


class DetRandomPadAug(_RandomWindow):
    """Puts the image at a random place on a larger canvas; or, finding none, does nothing.

    Args:
        aspect_ratio_range: The range of the canvas's width over its height.
        area_range: The range of its area over the image's.
        max_attempts: How many canvases to try.
        pad_val: Its colour, or one value for all channels.
    """

    def __init__(
        self,
        aspect_ratio_range: float | Range = (0.75, 1.33),
        area_range: float | Range = (1.0, 3.0),
        max_attempts: int = 50,
        pad_val: float | Range = (128, 128, 128),
    ) -> None:
        super().__init__(
            1,
            aspect_ratio_range=_as_range(aspect_ratio_range),
            area_range=_as_range(area_range),
            max_attempts=max_attempts,
            pad_val=pad_val,
        )
        self.pad_val = pad_val

    def _height_limits(self, size: Size, ratio: float) -> tuple[float, float]:
        return max(size[1], size[0] / ratio), math.inf

    def __call__(self, src: NDArray, label: np.ndarray) -> Labelled:
        size = width, height = size_of(src)
        for canvas in self._windows(size):
            across, down = canvas[0] - width, canvas[1] - height
            if min(across, down) >= 2:
                top, left = random.randint(0, down), random.randint(0, across)
                color = np.broadcast_to(self.pad_val, src.shape[2]).tolist()
                padded = copyMakeBorder(src, top, down - top, left, across - left, values=color)
                return padded, _seen_from(label, size, (-left, -top), canvas)
        return src, label


def CreateMultiRandCropAugmenter(
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = (0.75, 1.33),
    area_range: Any = (0.05, 1.0),
    min_eject_coverage: Any = 0.3,
    max_attempts: Any = 50,
    skip_prob: float = 0,
) -> DetRandomSelectAug:
    """A random choice among `DetRandomCropAug`s, or with probability `skip_prob` none.

    Each of their arguments is a list with an item for each, or one value that they share.
    """
    given = (min_object_covered, aspect_ratio_range, area_range, min_eject_coverage, max_attempts)
    columns = [each if isinstance(each, list) else [each] for each in given]
    count = max(map(len, columns))
    if any(len(column) not in (1, count) for column in columns):
        raise AssertionError(f"the lists have the unequal lengths {list(map(len, columns))}")
    rows = zip(*(column * (count // len(column)) for column in columns), strict=True)
    return DetRandomSelectAug([DetRandomCropAug(*row) for row in rows], skip_prob)


def CreateDetAugmenter(
    data_shape: Size,
    resize: int = 0,
    rand_crop: float = 0,
    rand_pad: float = 0,
    rand_gray: float = 0,
    rand_mirror: bool = False,
    mean: Any = None,
    std: Any = None,
    brightness: float = 0,
    contrast: float = 0,
    saturation: float = 0,
    pca_noise: float = 0,
    hue: float = 0,
    inter_method: int = 2,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = (0.75, 1.33),
    area_range: Any = (0.05, 3.0),
    min_eject_coverage: Any = 0.3,
    max_attempts: Any = 50,
    pad_val: float | Range = (127, 127, 127),
) -> list[DetAugmenter]:
    """The usual augmenters for detection, which end by stretching the image to `data_shape`.

    `rand_crop` and `rand_pad` are the probabilities of a `CreateMultiRandCropAugmenter` and of a
    `DetRandomPadAug`, whose arguments come last. The others are those of `CreateAugmenter`.
    """
    steps: list[DetAugmenter] = []
    if resize > 0:
        steps.append(DetBorrowAug(ResizeAug(resize, inter_method)))
    if rand_crop > 0:
        limits = min_object_covered, aspect_ratio_range, area_range, min_eject_coverage
        steps.append(CreateMultiRandCropAugmenter(*limits, max_attempts, 1 - rand_crop))
    if rand_mirror:
        steps.append(DetHorizontalFlipAug(0.5))
    if rand_pad > 0:
        ratios = np.min(aspect_ratio_range).item(), np.max(aspect_ratio_range).item()
        areas = 1.0, np.max(area_range).item()
        pad = DetRandomPadAug(ratios, areas, np.max(max_attempts).item(), pad_val)
        steps.append(DetRandomSelectAug(pad, 1 - rand_pad))
    stretch = ForceResizeAug((data_shape[2], data_shape[1]), inter_method)
    jitters = (brightness, contrast, saturation)
    colors = color_augmenters(mean, std, jitters, hue, pca_noise, rand_gray)
    return steps + [DetBorrowAug(step) for step in (stretch, *colors)]
