"""PSNR and SSIM of each frame [..., height, width, channels], on a range of 255."""

from torch import Tensor
from torch.nn.functional import avg_pool2d

ROUNDING = 1 / 12  # The mean squared error of 8 bits. It keeps identical frames at 58.9 dB, not infinity.
WINDOW = 7


def psnr(a: Tensor, b: Tensor) -> Tensor:
    return 10 * (255**2 / (a - b).square().mean((-3, -2, -1)).clamp(min=ROUNDING)).log10()


def ssim(a: Tensor, b: Tensor) -> Tensor:
    """Wang et al.'s, with scikit-image's defaults: a uniform window, and sample covariances."""

    def local(values: Tensor) -> Tensor:
        return avg_pool2d(avg_pool2d(values, (WINDOW, 1), 1), (1, WINDOW), 1)

    # Centred, so that float32 suffices.
    x, y = (frames.flatten(0, -4).movedim(3, 1) - 128 for frames in (a, b))
    mean_x, mean_y, unbias = local(x), local(y), WINDOW**2 / (WINDOW**2 - 1)
    variances = unbias * (local(x * x + y * y) - mean_x**2 - mean_y**2)
    covariance = unbias * (local(x * y) - mean_x * mean_y)
    mean_x, mean_y, c1, c2 = mean_x + 128, mean_y + 128, (0.01 * 255) ** 2, (0.03 * 255) ** 2
    similar: Tensor = (
        (2 * mean_x * mean_y + c1) * (2 * covariance + c2) / ((mean_x**2 + mean_y**2 + c1) * (variances + c2))
    )
    return similar.mean((1, 2, 3)).view(a.shape[:-3])
