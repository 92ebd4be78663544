"""Statistical shape models and their local components: arrays in, arrays out."""
