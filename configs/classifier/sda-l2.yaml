_target_: crc3d.SDAL2
lam: 0.01
iterations: 20
