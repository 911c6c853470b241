_target_: crc3d.Eigenfaces
dimensions: null
energy: 1.0
