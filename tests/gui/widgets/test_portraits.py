"""The faces of characters and agents."""

from dataclasses import replace

from kumite.games.dojo.spec import dojo_spec
from kumite.gui.widgets.portraits import portrait


def test_a_portrait_shows_its_character_and_any_game_has_one(app):
    spec = dojo_spec()
    faces = [portrait(spec, "bot", 48, name).toImage() for name in spec.character_names]
    assert all(faces.count(face) == 1 for face in faces)
    assert portrait(spec, "bot", 48).toImage() in faces
    bare = replace(spec, id="bare", characters=())
    assert portrait(bare, "a", 48).toImage() != portrait(bare, "b", 48).toImage()
    assert portrait(None, "a", 48).deviceIndependentSize().width() == 48
