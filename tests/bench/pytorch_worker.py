"""The benchmark's work in PyTorch's eager mode, on the same networks as mxnet_worker.py."""

import os
import random
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import nn
from worker import GPU_IMAGES, Work, serve

MakeBody = Callable[[int, int, int], nn.Module]


def mlp() -> nn.Module:
    return nn.Sequential(
        nn.Linear(784, 128),
        nn.ReLU(inplace=True),
        nn.Linear(128, 64),
        nn.ReLU(inplace=True),
        nn.Linear(64, 10),
    )


def lenet() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 20, 5),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(2),
        nn.Conv2d(20, 50, 5),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(50 * 4 * 4, 500),
        nn.ReLU(inplace=True),
        nn.Linear(500, 10),
    )


def normalized_convolution(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
    )


def plain_body(inputs: int, outputs: int, stride: int) -> nn.Module:
    return nn.Sequential(
        normalized_convolution(inputs, outputs, 3, stride),
        nn.ReLU(inplace=True),
        normalized_convolution(outputs, outputs, 3, stride=1),
    )


def bottleneck_body(inputs: int, outputs: int, stride: int) -> nn.Module:
    """The stride is in the first convolution, as in Gluon's ResNet v1."""
    return nn.Sequential(
        normalized_convolution(inputs, outputs // 4, 1, stride),
        nn.ReLU(inplace=True),
        normalized_convolution(outputs // 4, outputs // 4, 3, stride=1),
        nn.ReLU(inplace=True),
        normalized_convolution(outputs // 4, outputs, 1, stride=1),
    )


class ResidualBlock(nn.Module):
    def __init__(self, make_body: MakeBody, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 2 if outputs == 2 * inputs else 1
        self.body = make_body(inputs, outputs, stride)
        self.shortcut = (
            nn.Identity()
            if outputs == inputs
            else normalized_convolution(inputs, outputs, 1, stride)
        )

    def forward(self, data: torch.Tensor) -> torch.Tensor:
        return self.body(data).add_(self.shortcut(data)).relu_()


def resnet(make_body: MakeBody, widths: list[int]) -> nn.Module:
    return nn.Sequential(
        normalized_convolution(3, 64, 7, stride=2),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(3, stride=2, padding=1),
        *(ResidualBlock(make_body, *pair) for pair in pairwise([64, *widths])),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(widths[-1], 1000),
    )


def resnet18() -> nn.Module:
    return resnet(plain_body, [64, 64, 128, 128, 256, 256, 512, 512])


def resnet50() -> nn.Module:
    return resnet(bottleneck_body, [256] * 3 + [512] * 4 + [1024] * 6 + [2048] * 3)


def input_for(net: nn.Module, shape: tuple[int, ...]) -> torch.Tensor:
    """Makes random data. Images, and the network's weights with them, become channels-last."""
    data = torch.randn(shape)
    if len(shape) != 4:
        return data
    net.to(memory_format=torch.channels_last)
    return data.to(memory_format=torch.channels_last)


def training_step(
    net: nn.Module,
    shape: tuple[int, ...],
    classes: int,
    device: str = "cpu",
    dtype: torch.dtype = torch.float32,
) -> Work:
    data = input_for(net, shape).to(device, dtype)
    labels = torch.arange(shape[0], device=device) % classes
    net.to(device, dtype)
    optimizer = torch.optim.SGD(net.parameters(), lr=1e-5, momentum=0.9, fused=True)

    def step() -> None:
        optimizer.zero_grad()
        nn.functional.cross_entropy(net(data), labels).backward()
        optimizer.step()
        if device == "cuda":
            torch.cuda.synchronize()

    return step


def inference(net: nn.Module, shape: tuple[int, ...]) -> Work:
    data = input_for(net.eval(), shape)
    return torch.inference_mode()(lambda: net(data))


def small_add() -> Work:
    a = torch.ones(4)
    return lambda: a + a


class CroppedImages(torch.utils.data.Dataset):
    """Crops and flips the bytes that Pillow decodes, and converts only what is left."""

    def __init__(self) -> None:
        self.paths = sorted(Path(os.environ["BENCH_FILES"]).glob("*.jpg"))

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        from PIL import Image, ImageOps  # the other rows run without it

        with Image.open(self.paths[index]) as image:
            left, top = (random.randint(0, side - 224) for side in image.size)
            crop = image.crop((left, top, left + 224, top + 224))
        pixels = np.asarray(ImageOps.mirror(crop) if random.random() < 0.5 else crop)
        return torch.from_numpy(pixels.transpose(2, 0, 1).astype(np.float32, "C")), index % 10


def image_epoch() -> Work:
    workers = int(os.environ["OMP_NUM_THREADS"])
    loader = torch.utils.data.DataLoader(
        CroppedImages(), batch_size=32, shuffle=True, num_workers=workers, persistent_workers=True
    )
    return lambda: sum(1 for _ in loader)


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    serve(
        torch.__version__,
        {
            "mlp": lambda: training_step(mlp(), (64, 784), 10),
            "lenet": lambda: training_step(lenet(), (64, 1, 28, 28), 10),
            "resnet": lambda: training_step(resnet18(), (16, 3, 224, 224), 1000),
            "inference": lambda: inference(resnet18(), (1, 3, 224, 224)),
            "add": small_add,
            "gpu_resnet": lambda: training_step(resnet50(), GPU_IMAGES, 1000, "cuda"),
            "gpu_resnet_half": lambda: training_step(
                resnet50(), GPU_IMAGES, 1000, "cuda", torch.half
            ),
            "gpu_lenet": lambda: training_step(lenet(), (64, 1, 28, 28), 10, "cuda"),
            "inference_memory": lambda: inference(resnet50(), (16, 3, 224, 224)),
            "training_memory": lambda: training_step(resnet50(), (16, 3, 224, 224), 1000),
            "images": image_epoch,
        },
        wait=lambda: None,
    )
