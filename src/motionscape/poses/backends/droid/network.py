"""The two encoders and the update operator. Attributes are named as in the published checkpoint."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from motionscape.models.compute import Compute

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
CHANNELS = 128


def _conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2)


def _two_layers(inputs: int, kernel: int, outputs: int, activation: nn.Module) -> nn.Sequential:
    return nn.Sequential(
        _conv(inputs, CHANNELS, kernel), nn.ReLU(inplace=True), _conv(CHANNELS, outputs, 3), activation
    )


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, norm: type[nn.Module]) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.conv2, self.norm = _conv(inputs, outputs, 3, stride), _conv(outputs, outputs, 3), norm(outputs)
        self.downsample = nn.Sequential(_conv(inputs, outputs, 1, stride), self.norm) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        change = self.norm(self.conv2(self.norm(self.conv1(x)).relu())).relu()
        return (self.downsample(x) + change).relu()


class Encoder(nn.Module):
    def __init__(self, outputs: int, norm: type[nn.Module]) -> None:
        super().__init__()
        self.conv1, self.norm = _conv(3, 32, 7, 2), norm(32)
        self.layer1 = nn.Sequential(Block(32, 32, norm), Block(32, 32, norm))
        self.layer2 = nn.Sequential(Block(32, 64, norm), Block(64, 64, norm))
        self.layer3 = nn.Sequential(Block(64, 128, norm), Block(128, 128, norm))
        self.conv2 = _conv(128, outputs, 1)

    def forward(self, rgb: Tensor) -> Tensor:
        """From N,H,W,3 with values up to 255 to N,outputs,H/8,W/8."""
        mean, deviation = torch.tensor([IMAGENET_MEAN, IMAGENET_DEVIATION], device=rgb.device)
        x = ((rgb / 255 - mean) / deviation).permute(0, 3, 1, 2).to(self.conv1.weight.dtype)
        return self.conv2(self.layer3(self.layer2(self.layer1(self.norm(self.conv1(x)).relu()))))


class Gru(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.convz, self.convr, self.convq = (_conv(CHANNELS + inputs, CHANNELS, 3) for _ in range(3))
        self.w, self.convz_glo, self.convr_glo, self.convq_glo = (_conv(CHANNELS, CHANNELS, 1) for _ in range(4))

    def forward(self, hidden: Tensor, *inputs: Tensor) -> Tensor:
        overall = (self.w(hidden).sigmoid() * hidden).mean((2, 3), keepdim=True)
        both = torch.cat([hidden, *inputs], 1)
        renew = (self.convz(both) + self.convz_glo(overall)).sigmoid()
        recall = (self.convr(both) + self.convr_glo(overall)).sigmoid()
        proposal = (self.convq(torch.cat([recall * hidden, *inputs], 1)) + self.convq_glo(overall)).tanh()
        return hidden.lerp(proposal, renew)


class Damping(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.conv2 = _conv(CHANNELS, CHANNELS, 3), _conv(CHANNELS, CHANNELS, 3)
        self.eta = nn.Sequential(_conv(CHANNELS, 1, 3))

    def forward(self, hidden: Tensor, source: Tensor) -> Tensor:
        """S,h,w for the distinct sources of the edges, in rising order. `source` may stay on the host."""
        # A product instead of a scatter, whose order of additions on a GPU changes from run to run.
        owns = (source.unique()[:, None] == source).float()
        means = (owns / owns.sum(1, keepdim=True)).to(hidden)
        pooled = torch.tensordot(means, self.conv1(hidden).relu().permute(0, 2, 3, 1), 1).permute(0, 3, 1, 2)
        return 0.01 * functional.softplus(self.eta(self.conv2(pooled).relu()).float())[:, 0]


class Update(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.corr_encoder = _two_layers(196, 1, CHANNELS, nn.ReLU(inplace=True))
        self.flow_encoder = _two_layers(4, 7, 64, nn.ReLU(inplace=True))
        self.gru = Gru(2 * CHANNELS + 64)
        self.delta = _two_layers(CHANNELS, 3, 2, nn.Identity())
        self.weight = _two_layers(CHANNELS, 3, 2, nn.Sigmoid())
        self.agg = Damping()

    def forward(
        self, hidden: Tensor, context: Tensor, correlation: Tensor, motion: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For each edge: its next hidden state; and, as E,2,h,w, the correction of its flow and the confidence."""
        motion = motion.to(hidden.dtype, memory_format=torch.channels_last)
        hidden = self.gru(hidden, context, self.corr_encoder(correlation), self.flow_encoder(motion))
        return hidden, self.delta(hidden).float(), self.weight(hidden).float()


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fnet, self.cnet = Encoder(CHANNELS, nn.InstanceNorm2d), Encoder(2 * CHANNELS, nn.Identity)
        self.update = Update()

    def placed(self, compute: Compute) -> Self:
        self.to(compute.device, compute.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return self.requires_grad_(False)

    def hidden_and_context(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        hidden, context = self.cnet(rgb).chunk(2, 1)
        return hidden.tanh(), context.relu()
