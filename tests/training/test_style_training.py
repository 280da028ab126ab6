from importlib.util import find_spec

import cv2
import numpy as np
import pytest
from support import require

from kumite.cli.main import main
from kumite.engine.style import Style
from kumite.training.style.pictures import game_frames, read_style_picture, write_picture

RED, YELLOW = (190, 20, 20), (250, 230, 60)


@pytest.fixture
def stripes(tmp_path):
    band = np.add.outer(np.arange(128), np.arange(128)) // 6 % 2
    write_picture(path := tmp_path / "Zoë's stripes.PNG", np.array([RED, YELLOW], np.uint8)[band])
    return path


def style(capsys, *arguments):
    require(find_spec("torch"), "torch")
    with pytest.raises(SystemExit) as stopped:
        main(["style", *map(str, arguments)])
    return stopped.value.code, capsys.readouterr().err


@pytest.mark.medium
def test_a_short_run_takes_the_picture_s_colours_and_keeps_the_game(stripes, tmp_path, capsys):
    assert style(capsys, stripes, tmp_path / "hot", "--steps", 100) == (0, "")
    assert sorted(path.name for path in tmp_path.glob("*hot*")) == ["hot.onnx", "hot.preview.png"]
    frames = game_frames("dojo", seed=99)[4::16]
    painted = list(map(Style(tmp_path / "hot.onnx"), frames))

    def from_palette(pictures):
        apart = [np.abs(np.array(pictures, int) - each).mean(axis=-1) for each in (RED, YELLOW)]
        return np.minimum(*apart).mean()

    def likeness(one, other):
        greys = (np.float32(each).mean(axis=2) for each in (one, other))
        return np.corrcoef([(grey - cv2.blur(grey, (15, 15))).ravel() for grey in greys])[0, 1]

    assert from_palette(painted) < from_palette(frames) / 2
    assert min(map(likeness, painted, frames)) > 0.3


def test_the_model_on_disk_is_the_network(tmp_path):
    require(find_spec("torch"), "torch")
    import torch

    from kumite.training.style.network import StyleNetwork, as_onnx

    torch.manual_seed(0)
    picture = np.random.default_rng(0).integers(0, 256, (40, 296, 3), np.uint8)
    painter = StyleNetwork(picture[10:, :100]).eval()
    (model := tmp_path / "m.onnx").write_bytes(as_onnx(painter))
    with torch.no_grad():
        output = painter(torch.from_numpy(picture).permute(2, 0, 1)[None] / 127.5 - 1)
    expected = ((output[0].permute(1, 2, 0).numpy() + 1) * 127.5).clip(0, 255)
    assert np.abs(Style(model)(picture) - expected).max() < 0.51


def test_faults_are_found_before_training_and_nothing_is_overwritten(stripes, tmp_path, capsys):
    (tmp_path / "old.onnx").write_text("mine")
    (tmp_path / "empty.jpg").touch()
    before = sorted(tmp_path.iterdir())
    for arguments, words in (
        ((stripes, tmp_path / "old.onnx"), "is there already"),
        ((tmp_path / "gone.png", tmp_path / "a"), "Cannot read"),
        ((tmp_path / "empty.jpg", tmp_path / "a"), "Save it as PNG or JPEG"),
        ((stripes, tmp_path / "no" / "a"), "Cannot write"),
        ((stripes, tmp_path / "a", "--strength", "nan"), "from 0.01 to 100"),
        ((stripes, tmp_path / "a", "--game", "chess"), "Unknown game"),
    ):
        code, said = style(capsys, *arguments)
        assert code and words in said
    assert [path for path in sorted(tmp_path.iterdir()) if path.is_file()] == before
    assert (tmp_path / "old.onnx").read_text() == "mine"


@pytest.mark.parametrize(
    ("picture", "colour"),
    [
        (np.full((1, 1), 9, np.uint8), 9),
        (np.full((2, 5000, 3), 9 * 257, np.uint16), 9),
        (np.zeros((900, 700, 4), np.uint8), 255),
    ],
    ids=["a grey dot", "a 16-bit strip", "transparent"],
)
def test_any_picture_becomes_rgb_of_a_useful_size(tmp_path, picture, colour):
    (path := tmp_path / "p.png").write_bytes(cv2.imencode(".png", picture)[1].tobytes())
    read = read_style_picture(path)
    assert read.shape[2] == 3 and min(read.shape[:2]) >= 96 and read.size < 550_000
    assert (read == colour).all()
