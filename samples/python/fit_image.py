"""Fits a small network to a photograph, and shows what it has learnt at each step."""

import argparse
import math
from pathlib import Path

import torch

import texelink

ASSETS = Path(__file__).resolve().parents[2] / "assets"


class Painter(torch.nn.Module):
    """From a place in the picture to its colour. Sines of the place let it learn fine detail."""

    def __init__(self, waves: int = 48, width: int = 96) -> None:
        super().__init__()
        self.frequencies = torch.nn.Parameter(2 * math.pi * 4 * torch.randn(2, waves))
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(2 * waves, width),
            torch.nn.ReLU(),
            torch.nn.Linear(width, width),
            torch.nn.ReLU(),
            torch.nn.Linear(width, 3),
        )

    def forward(self, places: torch.Tensor) -> torch.Tensor:
        phases = places @ self.frequencies
        return torch.sigmoid(self.layers(torch.cat([phases.sin(), phases.cos()], dim=-1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", nargs="?", type=Path, default=ASSETS / "chelsea.png")
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--height", type=int, default=128, help="of the picture that is learnt")
    parser.add_argument("-o", "--output", type=Path, help="a file for the last prediction")
    options = parser.parse_args()

    context = texelink.Context()
    photo = context.load_image(options.image, format="rgba32_float")
    height = options.height
    width = round(height * photo.size[0] / photo.size[1])
    target = torch.from_dlpack(photo.tensor(size=(width, height), channels="rgb"))
    ys, xs = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
    places = (torch.stack([xs, ys], dim=-1) / height).to(context.device)

    torch.manual_seed(0)
    painter = Painter().to(context.device)
    optimizer = torch.optim.Adam(painter.parameters(), lr=5e-3)
    window = texelink.show(target, "target")
    for step in range(1, options.steps + 1):
        prediction = painter(places)
        loss = torch.nn.functional.mse_loss(prediction, target)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        window.update(prediction, "prediction")
        if step in (1, options.steps) or step % 50 == 0:
            print(f"step {step}: {-10 * math.log10(loss.item()):.1f} dB")

    if options.output:
        texelink.save_image(options.output, painter(places))


if __name__ == "__main__":
    main()
