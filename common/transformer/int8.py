"""Linear layers with int8 weights (one scale a channel) and int8 activations (one scale a row)."""

from functools import cache
from typing import Literal

import torch
from torch import Tensor, nn

Kernel = Literal["matmul", "convolution"]

_UNIT, _NO_PADDING = [1, 1], [0, 0]


def quantize(weight: Tensor) -> tuple[Tensor, Tensor]:
    """[out, in] -> int8 weights and their scales [out].

    Without VNNI, x86 adds neighbouring products in 16 bits. Scaling so that no pair of neighbours sums past 128
    keeps 255 · (w₁ + w₂) in range, and costs half a bit where 7-bit weights would cost a whole one.
    """
    weight = weight.float()
    pair_sums = nn.functional.pad(weight, (0, weight.shape[1] % 2)).unflatten(1, (-1, 2)).sum(2)
    scale = torch.maximum(weight.abs().amax(1), pair_sums.abs().amax(1)).clamp_min(1e-12) / 127
    return (weight / scale[:, None]).round().to(torch.int8), scale


class Int8Linear(nn.Module):
    def __init__(self, weight: Tensor, scale: Tensor, bias: Tensor, kernel: Kernel) -> None:
        super().__init__()
        self.weight, self.scale, self.bias = weight, scale, bias
        self._kernel = kernel
        self._product_scale = scale / 127
        if kernel == "convolution":
            # oneDNN's matmul repacks its weights on every call on AVX2; its 1×1 convolution does not.
            outputs, inputs = weight.shape
            self._packed = torch.ops.onednn.qconv_prepack(
                weight[..., None, None], self._product_scale, 1.0, 0, _UNIT, _NO_PADDING, _UNIT, 1, [1, inputs, 1, 8]
            )
            self._zero_points = torch.zeros(outputs, dtype=torch.long)
            # It takes unsigned inputs, so they are shifted by 128 and the shift is taken off as a bias.
            self._shift = torch.tensor(128.5)
            self._unshift = torch.zeros(outputs)
            self._unshift = -self._convolve(torch.full((1, inputs), 128, dtype=torch.uint8))[0]

    def forward(self, state: Tensor) -> Tensor:
        rows = state.reshape(-1, state.shape[-1])
        peak = rows.abs().amax(1, keepdim=True).clamp_min_(1e-12)
        if self._kernel == "convolution":
            product = self._convolve(torch.addcdiv(self._shift, rows, peak, value=127).to(torch.uint8))
        else:
            product = torch._int_mm((rows * (127 / peak)).round_().to(torch.int8), self.weight.T) * self._product_scale
        return torch.addcmul(self.bias, product, peak, out=product).view(*state.shape[:-1], -1)

    def embed(self, ids: Tensor) -> Tensor:
        return self.weight[ids] * self.scale[ids, None]

    def _convolve(self, rows: Tensor) -> Tensor:
        image = rows.view(1, 1, *rows.shape).permute(0, 3, 1, 2)  # [1, in, 1, rows], channels last
        product = torch.ops.onednn.qconv_pointwise.default(
            image, 1.0, 0, self._packed, self._product_scale, self._zero_points, self._unshift,
            _UNIT, _NO_PADDING, _UNIT, 1, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        return product.permute(0, 2, 3, 1).reshape(len(rows), -1)


@cache
def best_kernel() -> Kernel | None:
    """The fast int8 kernel of this CPU, or None where float32 is the better choice."""
    if not torch.backends.mkldnn.is_available() or torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return None
    kernel: Kernel = "matmul" if torch.cpu._is_vnni_supported() else "convolution"
    return kernel if _is_accurate(kernel) else None


def _is_accurate(kernel: Kernel) -> bool:
    # Extreme values, on which a kernel that saturates goes wrong.
    generator = torch.Generator().manual_seed(0)
    weight = torch.randn(64, 64, generator=generator).sign()
    weight[:32, ::2] = 0
    try:
        product = Int8Linear(*quantize(weight), torch.zeros(64), kernel)(weight)
    except (AttributeError, RuntimeError):
        return False
    return torch.allclose(product, weight @ weight.T, rtol=0.02, atol=0.05)
