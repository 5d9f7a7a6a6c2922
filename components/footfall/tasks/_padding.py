"""The few sizes that an accelerator's batches are padded to."""


def padded_size(size: int) -> int:
    """The next of 8, 12, 16, 24, 32, 48 and so on, so that at most a third is padding."""
    power = max(8, 1 << (size - 1).bit_length())
    return power * 3 // 4 if 8 < size <= power * 3 // 4 else power
