_target_: crc3d.SumCRC
mu: 3.0
nearest: 12.0
