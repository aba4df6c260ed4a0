"""Linear layers with int8 weights (one scale a channel) and int8 activations (one scale a row)."""

from functools import cache, partial
from typing import Literal

import torch
from torch import Tensor, nn

Kernel = Literal["linear", "convolution"]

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
        outputs, inputs = weight.shape
        self.bias, self._kernel, self._scale = bias, kernel, scale / 127
        if kernel == "linear":
            self._packed = torch.ops.onednn.qlinear_prepack(weight, None)
        else:
            self._packed = torch.ops.onednn.qconv_prepack(
                weight[..., None, None], self._scale, 1.0, 0, _UNIT, _NO_PADDING, _UNIT, 1, [1, inputs, 1, 8]
            )
        self._zero_points = torch.zeros(outputs, dtype=torch.long)
        # The kernels take unsigned inputs, so these are shifted by 128 and the shift is taken off as a bias.
        self._shift = torch.full((inputs,), 128.5)
        self._unshift = torch.zeros(outputs)
        self._unshift = -self._multiply(torch.full((1, inputs), 128, dtype=torch.uint8))[0]

    def forward(self, state: Tensor) -> Tensor:
        state = state.float()
        peak = state.abs().amax(-1, keepdim=True).clamp_min_(1e-12)
        shifted = torch.addcmul(self._shift, state, peak.reciprocal(), value=127)
        product = self._multiply(shifted.short().byte())  # torch vectorizes these two casts, but not the direct one
        return torch.addcmul(self.bias, product, peak, out=product)

    def _multiply(self, rows: Tensor) -> Tensor:
        operands = (1.0, 0, self._packed, self._scale, self._zero_points, self._unshift)
        if self._kernel == "linear":
            return torch.ops.onednn.qlinear_pointwise.default(rows, *operands, 1.0, 0, torch.float32, "none", [], "")
        image = rows.reshape(1, 1, -1, rows.shape[-1]).permute(0, 3, 1, 2)  # [1, in, 1, rows], channels last
        product = torch.ops.onednn.qconv_pointwise.default(
            image, *operands, _UNIT, _NO_PADDING, _UNIT, 1, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.permute(0, 2, 3, 1).reshape(*rows.shape[:-1], -1)


class Int8AttentionLinear(Int8Linear):
    def forward(self, state: Tensor) -> Tensor:
        product = super().forward(state)
        return product.bfloat16() if has_bfloat16() else product


class Int8TokenTable(nn.Module):
    """Packs its weights on first use, which never comes where decoding has a shortlist."""

    def __init__(self, weight: Tensor, scale: Tensor, bias: Tensor, kernel: Kernel) -> None:
        super().__init__()
        self.weight, self.scale, self.bias = weight, scale, bias
        self._layer = cache(partial(Int8Linear, weight, scale, bias, kernel))

    def forward(self, state: Tensor) -> Tensor:
        return self._layer()(state)

    def embed(self, ids: Tensor) -> Tensor:
        return self.weight[ids] * self.scale[ids, None]


@cache
def has_bfloat16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@cache
def best_kernel() -> Kernel | None:
    """The fast int8 kernel of this CPU, or None where float32 is the better choice."""
    capability = torch.backends.cpu.get_cpu_capability()
    if not torch.backends.mkldnn.is_available() or capability not in ("AVX2", "AVX512"):
        return None
    # On plain AVX2, oneDNN's 1×1 convolution is twice as fast as its matmul. Elsewhere it can be far slower.
    features = torch.cpu.get_capabilities()
    kernel: Kernel = "linear" if features.get("avx512_f") or features.get("avx_vnni") else "convolution"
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
