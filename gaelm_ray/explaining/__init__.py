"""`gaelm explain`: how each input, and each pair of inputs, acts on a model's predictions."""
