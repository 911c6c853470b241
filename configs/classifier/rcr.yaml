_target_: crc3d.RCR
mu: 0.0005
tau: 0.005
blocks: 4
