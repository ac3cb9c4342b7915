"""Print whole arrays of numbers at once, several times faster than one by one.

`Text` is an array of ASCII codes: `text[0]` holds the first character of every number, `text[1]`
the second, and so on. A zero is padding, so that numbers of different lengths fit in one array.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Text = NDArray[np.uint8]
_GAP_TO_LETTERS = np.uint8(ord("A") - ord("9") - 1)


def digits(numbers: NDArray[np.integer[Any]], least: int = 1, base: int = 10) -> Text:
    """Numbers from 0 up, with leading zeros up to `least` digits."""
    largest = int(numbers.max(initial=0))
    rest = numbers.astype(np.min_scalar_type(largest))  # Narrow integers divide faster.
    text = np.empty((max(least, len(np.base_repr(largest, base))), *rest.shape), np.uint8)
    for place in range(len(text)):
        higher = rest // base
        digit = (rest - higher * base).astype(np.uint8)
        digit += ord("0") + (digit > 9) * _GAP_TO_LETTERS
        text[-1 - place] = digit if place < least else digit * (rest > 0)
        rest = higher
    return text


def fixed_point(values: NDArray[np.float64], decimals: int) -> Text:
    """Finite numbers, rounded to that many decimals. Zero has no sign."""
    size, scale = np.abs(values), 10**decimals
    whole = np.floor(size)
    # Only the fraction is scaled as a float, since a date in microseconds has too many digits.
    steps = whole.astype(np.int64) * scale + np.rint((size - whole) * scale).astype(np.int64)
    sign: Text = ((values < 0) & (steps > 0)) * np.uint8(ord("-"))
    text = digits(steps, least=decimals + 1)
    return side_by_side(sign[None], text[:-decimals], ".", text[-decimals:])


def side_by_side(*parts: Text | str) -> Text:
    """Join texts of one shape, number by number. A string is the same for all numbers."""
    shape = next(part.shape[1:] for part in parts if not isinstance(part, str))
    texts: list[Text] = []
    for part in parts:
        if isinstance(part, str):
            texts += [np.full((1, *shape), code, np.uint8) for code in part.encode()]
        else:
            texts.append(part)
    return np.concatenate(texts)


def join_columns(table: Text) -> Text:
    """From the text of a table's cells to the text of its rows."""
    characters, rows, columns = table.shape
    return table.transpose(2, 0, 1).reshape(columns * characters, rows)


def to_string(lines: Text) -> str:
    return lines.T.tobytes().translate(None, b"\0").decode()
