"""The attributor, and the wav2vec 2.0 model that it listens with."""
