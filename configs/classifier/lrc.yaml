_target_: crc3d.LRC
