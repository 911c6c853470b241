_target_: crc3d.SumCRC
mu: 0.1
nearest: 0.0
