_target_: crc3d.features.histograms.Histograms
bins: 8
blocks: 25
lighting: divide
surround: 0.025
