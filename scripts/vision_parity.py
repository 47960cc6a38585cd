"""Holds demur's image networks against PyTorch on the same weights, and times both.

    python scripts/vision_parity.py data/natural-scenes/images

Needs torch, torchvision, safetensors, pillow and huggingface_hub. Agreement is measured on the
first photographs of the folder, with seeded random labels of which some are missing. ResNet-18 has
its ImageNet weights, and VGG16 seeded random ones, unless files are given. The exit status is 1 if a
difference is over its limit.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

ENCODERS = ["resnet18", "vgg16"]
MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
DEVIATION = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)
LABELS, BATCH, RATE, MOMENTUM, STEPS = 5, 64, 0.001, 0.9, 5
MISSING = 2

Weights = dict[str, Tensor]


@dataclass
class Case:
    """One encoder with its weights, and where to run it."""

    encoder: str
    weights: Path
    device: str
    program: list[str]
    folder: Path

    def demur(self, paths: list[Path], labels: Tensor, **settings: object) -> dict[str, Any]:
        """Runs the example program, which leaves its tensors in the folder."""
        words = ["".join("01?"[value] for value in row) for row in labels.tolist()]
        listing = self.folder / "list.tsv"
        listing.write_text("".join(f"{p}\t{w}\n" for p, w in zip(paths, words, strict=True)))
        settings |= {"encoder": self.encoder, "weights": self.weights.absolute()}
        settings |= {"device": self.device, "learning_rate": RATE, "momentum": MOMENTUM}
        pairs = [f"{key}={value}" for key, value in settings.items()]
        command = [*self.program, str(listing), str(self.folder), *pairs]
        return dict(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))

    def written(self, name: str) -> Weights:
        tensors: Weights = load_file(self.folder / f"{name}.safetensors")
        return {key: tensor.to(self.device, copy=True) for key, tensor in tensors.items()}

    def features(self) -> Tensor:
        return self.written("prepared")["features"].permute(0, 3, 1, 2)

    def pytorch(self) -> tuple[nn.Sequential, nn.Sequential]:
        """torchvision's network as its frozen part and the rest, with the head that demur drew."""
        if self.encoder == "vgg16":
            whole = vgg16()
            frozen, width = whole.features[:24], 8192
            rest = OrderedDict(features=whole.features[24:], pool=ChannelsLastFlatten())
        else:
            whole = torchvision.models.resnet18()
            frozen, width = nn.Sequential(*list(whole.children())[:7]), 512
            rest = OrderedDict(layer4=whole.layer4, pool=whole.avgpool)
        missing, _ = whole.load_state_dict(load_file(self.weights), strict=False)
        assert all(name.startswith("fc.") for name in missing), missing
        rest.update(hidden=nn.Conv2d(width, 128, 1), relu=nn.ReLU())
        rest.update(output=nn.Conv2d(128, LABELS, 1), flatten=nn.Flatten())
        tuned = nn.Sequential(rest)
        head = {k: v for k, v in self.written("before").items() if k.startswith(("hid", "out"))}
        tuned.load_state_dict(head, strict=False)
        # `eval` keeps the normalisations' statistics; channels last is PyTorch's faster layout.
        for part in (frozen, tuned):
            part.eval().to(self.device, memory_format=torch.channels_last)
        return frozen, tuned

    def prepare(self, frozen: nn.Module, paths: list[Path]) -> Tensor:
        with ThreadPoolExecutor(torch.get_num_threads()) as pool, torch.no_grad():
            pixels = torch.from_numpy(np.stack(list(pool.map(square, paths)))).to(self.device)
            mean, deviation = MEAN.to(self.device), DEVIATION.to(self.device)
            batches = pixels.permute(0, 3, 1, 2).split(16)
            return torch.cat([frozen((batch / 255 - mean) / deviation) for batch in batches])

    def clock(self) -> float:
        if self.device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()


class ChannelsLastFlatten(nn.Module):  # type: ignore[misc, unused-ignore]
    """Keras's order of flattening, which is demur's."""

    def forward(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1).reshape(len(maps), -1, 1, 1)


def vgg16() -> nn.Sequential:
    """torchvision's encoder, without the classifier."""
    vgg = torchvision.models.vgg
    return nn.Sequential(OrderedDict(features=vgg.make_layers(vgg.cfgs["D"])))


def square(path: Path) -> Image.Image:
    return Image.open(path).convert("RGB").resize((128, 128), Image.Resampling.BILINEAR)


def draw_labels(rows: int) -> Tensor:
    generator = torch.Generator().manual_seed(0)
    return torch.randint(0, 7, (rows, LABELS), generator=generator).div(3).long()


def nesterov(network: nn.Module) -> torch.optim.SGD:
    return torch.optim.SGD(network.parameters(), RATE, MOMENTUM, nesterov=True, fused=True)


def step(network: nn.Module, descent: torch.optim.SGD, maps: Tensor, truth: Tensor) -> None:
    known = truth != MISSING
    logits = network(maps)[known]
    descent.zero_grad()
    nn.functional.binary_cross_entropy_with_logits(logits, truth[known].to(logits.dtype)).backward()
    descent.step()


def train(network: nn.Module, features: Tensor, labels: Tensor, epochs: int) -> None:
    descent, labels = nesterov(network), labels.to(features.device)
    for _ in range(epochs):
        for maps, truth in zip(features.split(BATCH), labels.split(BATCH), strict=True):
            step(network, descent, maps, truth)


def change_alone(network: nn.Module, features: Tensor, labels: Tensor, kind: torch.dtype) -> Weights:
    """How far a copy of the network moves in this precision."""
    copy = deepcopy(network).to(kind)
    train(copy, features.to(kind), labels, STEPS)
    return {name: copy.get_parameter(name) - start for name, start in network.named_parameters()}


def change_along(network: nn.Module, features: Tensor, labels: Tensor, starts: list[Weights]) -> Weights:
    """The sum of one step from each of `starts`, with PyTorch's own momentum running through them."""
    descent, change = nesterov(network), {name: torch.zeros_like(w) for name, w in starts[0].items()}
    for start in starts:
        network.load_state_dict(start, strict=False)
        step(network, descent, features, labels.to(features.device))
        for name, weight in network.named_parameters():
            change[name] += weight.detach() - start[name]
    return change


def within(what: str, difference: float, limit: float) -> bool:
    verdict = "ok" if difference <= limit else "FAILED"
    print(f"  {what:<58} {difference:8.1e}  (limit {limit:.0e})  {verdict}")
    return difference <= limit


def worst(ours: Weights, theirs: Weights) -> float:
    assert ours.keys() == theirs.keys()
    return max(relative(ours[name], theirs[name]) for name in ours)


def relative(ours: Tensor, theirs: Tensor) -> float:
    assert ours.shape == theirs.shape, (ours.shape, theirs.shape)
    return float(((ours - theirs).norm() / theirs.norm()).detach().nan_to_num(nan=torch.inf))


def agreement(case: Case, photographs: list[Path]) -> bool:
    # Both sides read the same pixels, and one batch holds every image, so that no order matters.
    paths = [case.folder / f"{number}.png" for number in range(len(photographs))]
    for photograph, path in zip(photographs, paths, strict=True):
        square(photograph).save(path)
    labels = draw_labels(len(paths))
    case.demur(paths, labels, head_only="true", epochs=1)
    output = case.features()
    case.demur(photographs, labels, epochs=1)
    from_photographs = case.features()
    course = [case.written("before")]
    for steps in range(1, STEPS + 1):
        result = case.demur(paths, labels, epochs=steps)
        course.append(case.written("after"))

    frozen, tuned = case.pytorch()
    trainable = sum(tensor.numel() for tensor in course[0].values())
    total = trainable + sum(tensor.numel() for tensor in frozen.parameters())
    print(f"{case.encoder}: {total:,} parameters, {trainable:,} trainable")
    features = case.prepare(frozen, paths)
    checks = [
        within("frozen part", relative(case.features(), features), 1e-4),
        within("whole encoder", relative(output, tuned[:2](features)), 1e-4),
        within("frozen part, each side decoding and resizing", relative(from_photographs, features), 5e-2),
    ]

    # Changes are compared, since the weights would agree with no training at all.
    ours = {name: course[-1][name] - start for name, start in course[0].items()}
    single, double = (change_alone(tuned, features, labels, kind) for kind in (torch.float32, torch.float64))
    # A last bit can tip a ReLU or a maximum, and two runs then drift apart, even two of PyTorch's. So the
    # limit is on steps that start from the same weights, and the drift is shown beside PyTorch's own.
    along = change_along(tuned, features, labels, course[:-1])
    checks.append(within(f"change in {STEPS} steps, each from the same weights", worst(ours, along), 1e-2))
    tuned.load_state_dict(course[-1], strict=False)
    final = torch.tensor(result["probabilities"], device=case.device).view(-1, LABELS)
    checks.append(
        within("probabilities of the final weights", relative(final, tuned(features).sigmoid()), 1e-4)
    )
    print(
        f"  change with each side on its own, against PyTorch in double precision: "
        f"demur {worst(ours, double):.1e}, PyTorch in single {worst(single, double):.1e}"
    )
    return all(checks)


def speed(case: Case, paths: list[Path], epochs: int) -> None:
    labels = draw_labels(len(paths))
    ours = case.demur(paths, labels, epochs=epochs, batch_size=BATCH)
    frozen, tuned = case.pytorch()
    # Only PyTorch gets a warm start, in which it chooses its kernels.
    train(tuned, case.prepare(frozen, paths[:BATCH]), labels[:BATCH], 1)
    start = case.clock()
    features = case.prepare(frozen, paths)
    middle = case.clock()
    train(tuned, features, labels, epochs)
    end = case.clock()
    for step, images, seconds in [
        ("prepare", len(paths), middle - start),
        ("train", len(paths) * epochs, end - middle),
    ]:
        print(
            f"  {step:<8} images/s: demur {images / ours[step]:.0f}, "
            f"PyTorch {images / seconds:.0f}, ratio {seconds / ours[step]:.2f}"
        )


def default_weights(encoder: str, folder: Path) -> Path:
    if encoder == "resnet18":
        from huggingface_hub import hf_hub_download  # type: ignore[import-not-found, unused-ignore]

        return Path(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    torch.manual_seed(0)
    tensors = vgg16().state_dict()
    for tensor in tensors.values():
        # This scale keeps the signal alive through thirteen layers.
        nn.init.normal_(tensor, std=(2 / tensor[0].numel()) ** 0.5 if tensor.dim() == 4 else 0.05)
    save_file(tensors, folder / "vgg16.safetensors")
    return folder / "vgg16.safetensors"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("images", type=Path, help="a folder of JPEG photographs")
    parser.add_argument("--encoder", choices=ENCODERS, help="only this one")
    for encoder in ENCODERS:
        parser.add_argument(f"--{encoder}", type=Path, metavar="FILE", help="its weights, as safetensors")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--program", help="the built example `parity`; by default cargo runs it")
    parser.add_argument("--timed-images", type=int, default=256, help="0 skips the timing")
    parser.add_argument("--timed-epochs", type=int, default=2)
    arguments = parser.parse_args()
    photographs = sorted(arguments.images.glob("*.jpg"))
    if not photographs:
        parser.error(f"{arguments.images} holds no .jpg file")
    feature = "cuda" if arguments.device == "cuda" else "vision"
    cargo = f"cargo run -q --release -p demur-vision --features {feature} --example parity --"
    program = [arguments.program] if arguments.program else cargo.split()
    # demur computes in full single precision.
    torch.backends.cudnn.allow_tf32 = False
    print(f"PyTorch {torch.__version__}, {arguments.device}, {torch.get_num_threads()} threads")

    agreed = True
    for encoder in [arguments.encoder] if arguments.encoder else ENCODERS:
        with tempfile.TemporaryDirectory() as folder:
            weights = getattr(arguments, encoder) or default_weights(encoder, Path(folder))
            case = Case(encoder, weights, arguments.device, program, Path(folder))
            agreed &= agreement(case, photographs[:8])
            if arguments.timed_images:
                speed(case, photographs[: arguments.timed_images], arguments.timed_epochs)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
