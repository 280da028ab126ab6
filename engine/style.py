"""Repaints pictures with a style transfer model, from an ONNX file that the user names."""

from os import PathLike
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from kumite.engine.game import Picture
from kumite.errors import UsageError
from kumite.system.files import expanded
from kumite.system.inference import onnx_session

FORMAT_KEY, FORMAT = "kumite.style", "1"  # in the metadata of a model that Kumite made
_TYPES = {f"tensor({name})": name for name in ("float16", "uint8")} | {"tensor(float)": "float32"}
_MULTIPLE = 8  # a network that halves a picture and doubles it again needs even sides
_CONTRACT = "A style model takes one RGB picture, from 0 to 255, and gives one back."


class Style:
    """Call it with a picture, RGB or grey, for a new one of the same shape. For any thread."""

    def __init__(self, model: str | PathLike[str], threads: int = 1) -> None:
        self.path = path = expanded(model)
        if not path.is_file():
            raise UsageError(f"There is no style model at {path}. `kumite style` makes one.")
        try:
            session = onnx_session(path, threads)
        except Exception as error:  # the runtime's errors have no base class of their own
            raise self._refusal(f"it cannot be read as ONNX ({_brief(error)})") from error
        if session.get_modelmeta().custom_metadata_map.get(FORMAT_KEY, FORMAT) != FORMAT:
            raise UsageError(f"{path} is for a newer Kumite. Upgrade Kumite.")
        inputs = session.get_inputs()
        shape = inputs[0].shape if len(inputs) == 1 and inputs[0].type in _TYPES else []
        if len(shape) != 4:
            given = ", ".join(f"{each.name} {each.shape}" for each in inputs[:3])
            raise self._refusal(f"it takes {given or 'nothing'}")
        self._session, self._input = session, inputs[0]
        self._channels_last = shape[3] == 3 and shape[1] != 3
        sides = shape[1:3] if self._channels_last else shape[2:]
        self._sides = [side if isinstance(side, int) and side > 0 else 0 for side in sides]
        self._try_out()

    def __call__(self, picture: Picture) -> Picture:
        height, width, channels = picture.shape
        rgb = picture if channels == 3 else np.repeat(picture, 3, axis=2)
        painted: NDArray[Any] = (
            np.nan_to_num(self._paint(rgb)).clip(0, 255).round().astype(np.uint8)
        )
        if channels == 1:
            painted = cv2.cvtColor(np.ascontiguousarray(painted), cv2.COLOR_RGB2GRAY)
        return np.ascontiguousarray(painted).reshape(height, width, channels)

    def _paint(self, rgb: NDArray[Any]) -> NDArray[Any]:
        """A model of a fixed size gets the picture stretched, and any other gets it padded."""
        height, width = rgb.shape[:2]
        rgb = _resized(rgb, self._sides[0] or height, self._sides[1] or width)
        inner = rgb.shape[:2]
        pads = [0 if fixed else -n % _MULTIPLE for fixed, n in zip(self._sides, inner, strict=True)]
        if any(pads):
            rgb = np.pad(rgb, ((0, pads[0]), (0, pads[1]), (0, 0)), "edge")
        batch = (rgb if self._channels_last else rgb.transpose(2, 0, 1))[None]
        try:
            feed = {self._input.name: np.ascontiguousarray(batch, _TYPES[self._input.type])}
            output = np.asarray(self._session.run(None, feed)[0], np.float32)
        except Exception as error:
            raise self._refusal(f"it failed on a picture ({_brief(error)})") from error
        if (
            output.ndim != 4
            or output.shape[3 if self._channels_last else 1] != 3
            or not output.size
        ):
            raise self._refusal(f"it gives an array of shape {output.shape}")
        painted = output[0] if self._channels_last else output[0].transpose(1, 2, 0)
        painted = _resized(painted, *rgb.shape[:2])[: inner[0], : inner[1]]
        return _resized(painted, height, width)

    def _try_out(self) -> None:
        """So that a wrong model is refused at once, and does not just paint everything black."""
        card = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
        painted = self._paint(card.repeat(8, axis=0).repeat(8, axis=1))
        if not np.isfinite(painted).all():
            raise self._refusal("what it gives is not finite")
        if np.abs(painted).max() <= 2:
            raise self._refusal(f"it gives values from {painted.min():.2g} to {painted.max():.2g}")

    def _refusal(self, fault: str) -> UsageError:
        return UsageError(f"{self.path.name} will not do as a style: {fault}. {_CONTRACT}")


def _resized(picture: NDArray[Any], height: int, width: int) -> NDArray[Any]:
    if picture.shape[:2] == (height, width):
        return picture
    method = cv2.INTER_AREA if height * width < picture[..., 0].size else cv2.INTER_LINEAR
    return cv2.resize(np.ascontiguousarray(picture), (width, height), interpolation=method)


def _brief(error: Exception) -> str:
    return " ".join(str(error).split()).rpartition("failed:")[2].strip(" .")[:200]
