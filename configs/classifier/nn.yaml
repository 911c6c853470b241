_target_: crc3d.NearestNeighbour
