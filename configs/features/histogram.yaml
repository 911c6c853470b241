_target_: crc3d.features.histograms.Histograms
bins: 256
blocks: 1
lighting: subtract
surround: 0.05
