_target_: crc3d.features.histograms.Histograms
bins: 256
blocks: 1
lighting: 0.0
