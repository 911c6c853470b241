_target_: crc3d.SRC
lam: 0.001
