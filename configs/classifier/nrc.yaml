_target_: crc3d.NRC
rho: 0.1
iterations: 5
