_target_: crc3d.ProCRC
mu: 0.01
gamma: 0.001
