_target_: crc3d.KernelCRC
gamma: 0.5
mu: null
