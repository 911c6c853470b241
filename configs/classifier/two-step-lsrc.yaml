_target_: crc3d.TwoStepLSRC
mu: 0.01
keep: 0.1
