"""Makes a style transfer model from a picture. All but `pictures` need the `train` extra."""
